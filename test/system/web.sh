#!/bin/bash
# sluice web: who gets in, what the API does, and that it is as described. Also sluice wait.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

# serve USER: starts that user's server, and sets `link`, `url` and `token`.
servers=()
trap 'kill "${servers[@]}"' EXIT
serve() {
	setpriv --reuid "$1" --regid "$1" --init-groups sluice web --token-file "$1.token" >"$1.link" &
	servers+=($!)
	eventually 1 grep -c code= "$1.link"
	link=$(<"$1.link") token=$(<"$1.token")
	url=${link%/#*}
}
bare() { curl -s --noproxy '*' "${@:2}" "$url/api/v1/$1"; }
api() { bare "$@" -H "Authorization: Bearer $token"; }
status() { "$@" -o /dev/null -w '%{http_code}'; }
get() { api "$1" | jq -rc "$2"; }
send() { api jobs --data-urlencode "script=$1" "${@:2}"; }

serve alice
check "the token is private" 600 "$(stat -c %a alice.token)"
check "a stranger can neither read nor submit" "401 401" "$(status bare jobs) $(status bare jobs -d script=x)"
check "a wrong code" 401 "$(status bare session -d code=0)"
proof=$(bare session -d "code=${link#*=}" -c jar -D headers | jq -r .proof)
check "the cookie is guarded" 1 "$(grep -c 'HttpOnly; SameSite=Strict' headers)"
check "the link logs in" alice "$(bare cluster -b jar -H "Sluice-Proof: $proof" | jq -r .user)"
check "but only once" 401 "$(status bare session -d "code=${link#*=}")"
check "half a session is none" "401 401" "$(status bare cluster -b jar) $(status bare cluster -H "Sluice-Proof: $proof")"
check "another host name" "403 403" "$(status api cluster -H 'Host: other.example') $(status api cluster -H 'Host: localhost.example')"
check "another origin" "403 403" "$(status api cluster -H 'Origin: http://other.example') $(status api cluster -H 'Origin: http://127.0.0.1:1')"
check "a tunnel's port" 200 "$(status api cluster -H 'Host: localhost:1' -H 'Origin: http://localhost:1')"
check "the page has a content policy" 1 "$(curl -si --noproxy '*' "$url/" | grep -c "^Content-Security-Policy: default-src 'none'")"
head -c 2000000 /dev/zero >big
check "a large body" 413 "$(status api jobs --data-binary @big)"

name='<img src=x onerror=alert(1)>'
text=$'#!/bin/sh\necho "one é"\nuntil [ -e go ]; do sleep 0.1; done\necho two\nsleep 600'
job=$(send "$text" --data-urlencode "job-name=$name" -H 'Idempotency-Key: k' | jq .job)
check "one key, one job" "$job 1" "$(send "$text" -H 'Idempotency-Key: k' | jq .job) $(squeue -h | wc -l)"
check "it is alice's, with its name intact" "alice $name" "$(get jobs '.jobs[] | "\(.user) \(.name)"')"
soon "output arrives" 'one é' get "jobs/$job/output" .text
touch go
soon "and goes on from an offset" two get "jobs/$job/output?offset=7" .text
check "its script" "$text" "$(get "jobs/$job/script" .text)"
check "a mistake names its field" time "$(send "$text" -d time=soon | jq -r .field)"
check "an unknown parameter" uid "$(send "$text" -d uid=0 | jq -r .field)"
check "sbatch's refusal is passed on" true "$(send "$text" -d partition=none | jq '.error | test("partition")')"
check "no such job" "404 400" "$(status api jobs/999) $(status api jobs/x/cancel -d '')"
check "a user cannot drain" 403 "$(status api nodes/n1/drain -d reason=x)"

array=$(send $'#!/bin/sh\nexit $SLURM_ARRAY_TASK_ID' -d array=0-2 -d "dependency=afterany:$job" | jq .job)
check "an array is one row" "[[\"$array\",3]]" "$(get 'jobs?state=pending' '[.jobs[] | [.id, .waiting]]')"
check "sorted and paged" "[2,[$array]]" "$(get 'jobs?sort=number&offset=1&limit=1' '[.total, [.jobs[].number]]')"
check "searched" "[$job]" "$(get 'jobs?search=IMG' '[.jobs[].number]')"
check "why it waits" true "$(get "jobs/$array/why" '.text | test("Dependency")')"
api "jobs/$array/hold" -d '' >/dev/null
check "hold" JobHeldUser "$(get "jobs/$array" .job.reason)"
api "jobs/$array/release" -d '' >/dev/null
check "release" Dependency "$(get "jobs/$array" .job.reason)"
check "the plan" "[$job]" "$(get plan '[.spans[] | select(.kind == "running").job]')"
check "metrics" "sluice_jobs_running 1" "$(curl -s --noproxy '*' -H "Authorization: Bearer $token" "$url/metrics" | grep ^sluice_jobs_run)"

# fits ROUTE: whether the reply has just the members and types that are described.
api openapi.json >described
fits() {
	api "${1/'{id}'/$job}" | jq --slurpfile doc described --arg path "/api/v1/$1" '
		def fits($s):
			if $s["$ref"] then fits($doc[0].components.schemas[$s["$ref"] | split("/")[-1]])
			elif $s.type == "object" then keys == ($s.properties | keys) and
				all(to_entries[]; .key as $key | .value | fits($s.properties[$key]))
			elif $s.type == "array" then type == "array" and all(.[]; fits($s.items))
			elif $s.type == "integer" then type == "number" and . == floor
			else type == $s.type end;
		fits($doc[0].paths[$path].get.responses["200"].content["application/json"].schema)'
}

alices=("$url" "$token")
serve bob
check "another user cannot cancel it or read its script" "403 403" \
	"$(status api "jobs/$job/cancel" -d '') $(status api "jobs/$job/script")"
url=${alices[0]}
check "nor use alice's server" 401 "$(status api jobs)"
token=${alices[1]}
for route in cluster nodes jobs plan 'jobs/{id}'{,/why,/script,/output}; do
	check "$route is as described" true "$(fits "$route")"
done

as alice sluice wait "$array" >ends &
waiter=$!
check "cancel" 200 "$(status api "jobs/$job/cancel" -d '')"
wait "$waiter"
check "wait gives the worst exit code, and each task's end" "2 COMPLETED FAILED FAILED" "$? $(sort ends | cut -d' ' -f2 | xargs)"
check "wait on a job that has ended" "$job CANCELLED exit 1" "$(try sluice wait "$job" | xargs)"
rejects "wait on no job" "there is no job 999" sluice wait 999
check "history" '[["CANCELLED",1],["FAILED",3]]' "$(get 'history?sort=number' '[.jobs[] | [.state, .tasks]]')"

serve root
api nodes/n1/drain -d 'reason=a new disk' >/dev/null
check "drain" "drained a new disk" "$(sinfo -h -n n1 -o '%T %E' | sort -u)"
api nodes/n1/resume -d '' >/dev/null
soon "resume" true get nodes '.nodes[0].usable'

sacctmgr -i add account name=@lab >/dev/null && sacctmgr -i add user root account=@lab >/dev/null
sbatch -Q -W -A @lab --wrap 'sleep 1'
check "a formula stays text in CSV" "\"'@lab\",\"root\",1" "$(api usage.csv | grep lab | cut -d, -f1-3)"
sacctmgr -i modify account name=@lab set GrpTRESMins=cpu=90 &>/dev/null
check "a grant" 1.5 "$(get shares '.rows[] | select(.limited).cpu_hours_granted')"
job=$(submit -p gpu --gpus 1 --wrap 'sleep 600')
await RUNNING "$job"
check "GPUs in use" "[1,4]" "$(get nodes '.nodes | [(map(.gpus_used) | add), (map(.gpus) | add)]')"
api "jobs/$job/requeue" -d '' >/dev/null
soon "requeue" 1 squeue -h -j "$job" -O 'RestartCnt:1'
for route in history usage shares; do
	check "$route is as described" true "$(fits "$route")"
done
