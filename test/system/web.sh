#!/bin/bash
# sluice web: what the API does, and that each reply is as described.
# shellcheck source=test/system/web.bash
. "$(dirname "$0")/web.bash"
in_lab

# fits METHOD ROUTE [ID [OPTION...]]: makes the request, and gives its status if the reply has
# just the members and types that are described.
fits() {
	local code
	code=$(api "${2/'{id}'/${3:-}}" -X "${1^^}" "${@:4}" -o reply -w '%{http_code}')
	[[ $code == 200 ]] && echo "$1 /api/v1/$2" >>tried
	matches ".paths[\"/api/v1/$2\"].$1.responses | (.[\"$code\"] // .default).content[\"application/json\"].schema" <reply &&
		echo "$code"
}
matches() {
	jq -e --slurpfile doc described '
		def fits($s):
			if $s["$ref"] then fits($doc[0].components.schemas[$s["$ref"] | split("/")[-1]])
			elif $s.type == "object" then keys == ($s.properties | keys) and
				all(to_entries[]; .key as $key | .value | fits($s.properties[$key]))
			elif $s.type == "array" then type == "array" and all(.[]; fits($s.items))
			elif $s.type == "integer" then type == "number" and . == floor
			else type == $s.type end;
		fits($doc[0] | '"$1"')' >/dev/null
}

serve alice
api openapi.json >described
api events -N >stream &
eventually 1 grep -cm1 tick stream

name='<img src=x onerror=alert(1)>'
text=$'#!/bin/sh\necho "one é"\necho oops >&2\nuntil [ -e go ]; do sleep 0.1; done\necho two\nsleep 600'
body=$(jq -n --arg script "$text" --arg name "$name" '{$script, "job-name": $name, ntasks: 1, mem: null, error: "errors", output: "on-%N", profile: "task"}')
check "a job in JSON" 200 "$(fits post jobs '' --json "$body" -H 'Idempotency-Key: k')"
job=$(jq .job reply)
check "one key, one job" "$job 1" "$(send "$text" -H 'Idempotency-Key: k' | jq .job) $(squeue -h | wc -l)"
check "it is alice's, with its name intact" "alice $name" "$(get jobs '.jobs[] | "\(.user) \(.name)"')"
soon "output arrives" 'one é' get "jobs/$job/output" .text
soon "and so do errors" oops get "jobs/$job/output?stream=stderr" .text
get "jobs/$job/output?offset=7&wait=30" .text >later &
waiter=$!
touch go
wait "$waiter"
check "a reader can wait for more" two "$(<later)"
check "its script" "$text" "$(get "jobs/$job/script" .text)"
soon "its samples" true get "jobs/$job/usage" '.cpus == 1 and .memory_mb == 100 and any(.samples[]; .memory_mb > 0)'
check "a mistake names its field" "time partition script uid nodes" "$({
	send "$text" -d time=soon
	send "$text" -d partition=none
	send 'echo no first line'
	send "$text" -d uid=0
	api jobs --json '{"script": "#!/bin/sh", "nodes": [1]}'
} | jq -r .field | xargs)"
check "and so does asking for more than there is" "mem cpus-per-task nodes gpus ntasks begin" \
	"$(for option in mem=9T cpus-per-task=99 nodes=99 gpus=99 ntasks=99 begin=never; do send "$text" -d "$option"; done | jq -r .field | xargs)"
check "broken JSON" true "$(api jobs --json '{"script": ' | jq '.error | test("not JSON: line 1")')"
check "a chunked body with a byte order mark" time "$(printf '\xef\xbb\xbf{"script": "#!/bin/sh", "time": "soon"}' | api jobs -X POST -T - | jq -r .field)"
check "refusals are as described" "404 400 403 404" \
	"$(fits get 'jobs/{id}' 999) $(fits post 'jobs/{id}/cancel' x) $(fits post 'nodes/{id}/drain' n1 -d reason=x) $(status api nothing)"
check "a wrong method" 405 "$(status api cluster -X DELETE)"

array=$(send $'#!/bin/sh\nexit $SLURM_ARRAY_TASK_ID' -d array=0-2 -d "dependency=afterany:$job" | jq .job)
check "an array is one row" "[[\"$array\",3]]" "$(get 'jobs?state=pending' '[.jobs[] | [.id, .waiting]]')"
check "sorted and paged" "[2,[$array]]" "$(get 'jobs?sort=number&offset=1&limit=1' '[.total, [.jobs[].number]]')"
check "searched" "[$job]" "$(get 'jobs?search=IMG' '[.jobs[].number]')"
check "by node" "1 0" "$(get 'jobs?nodes=n1' .total) $(get 'jobs?nodes=n2,n3' .total)"
check "why it waits" true "$(get "jobs/$array/why" '.text | test("Dependency")')"
check "and for what" "afterany:$job(unfulfilled)" "$(get "jobs/$array" .waits_for)"
check "hold" "200 JobHeldUser" "$(fits post 'jobs/{id}/hold' "$array") $(get "jobs/$array" .job.reason)"
check "release" "200 Dependency" "$(fits post 'jobs/{id}/release' "$array") $(get "jobs/$array" .job.reason)"
check "the plan" "[$job] []" "$(get plan '[.spans[] | select(.kind == "running").job]') $(get 'plan?nodes=n4' .spans)"
check "the trend" "[1,1]" "$(get trend '[(.points | map(.started) | add), .points[-1].running]')"
check "the map" '["n1",25,"MIXED"]' "$(get map '[.names[0], .loads[0], .states[.state_of[0]]]')"
check "a page of nodes" '[4,["n2"]]' "$(get 'nodes?offset=1&limit=1' '[.total, [.nodes[].name]]')"
curl -s --noproxy '*' -H "Authorization: Bearer $token" "$url/metrics" >gauges
check "metrics" "sluice_jobs_running 1" "$(grep ^sluice_jobs_run gauges)"
[[ -z ${PROMTOOL:-} ]] || check "promtool accepts them" "exit 0" "$(try "$PROMTOOL" check metrics <gauges)"
for route in cluster trend map nodes jobs plan 'jobs/{id}'{,/why,/script,/output,/usage}; do
	check "$route is as described" 200 "$(fits get "$route" "$job")"
done

check "cancel" 200 "$(fits post 'jobs/{id}/cancel' "$job")"
soon "history" '[["CANCELLED",1],["FAILED",3]]' get 'history?sort=number' '[.jobs[] | [.state, .tasks]]'
check "one array's history" "[0,1,2]" "$(get "history?array=$array&sort=id&user=alice" '[.jobs[].exit_code]')"
states() { sed -n 's/^data: //p' | jq -r "select(.job == \"$job\").state" | xargs; }
streamed() { states <stream; }
soon "the stream told of it" "PENDING RUNNING COMPLETING CANCELLED" streamed
check "an event is as described" "exit 0" "$(sed -n 's/^data: //p' stream | grep -m1 RUNNING | try matches .components.schemas.Event)"
api events -N -H "Last-Event-ID: $(grep -m1 RUNNING stream | cut -d'"' -f4)" >stream.again &
resumed() { states <stream.again; }
soon "it can be resumed" "COMPLETING CANCELLED" resumed

serve root
check "drain" "200 drained a new disk" "$(fits post 'nodes/{id}/drain' n1 --json '{"reason": "a new disk"}') $(sinfo -h -n n1 -o '%T %E' | sort -u)"
check "nodes by state" '["n1"] state' "$(get 'nodes?state=drain' '[.nodes[].name]') $(get 'nodes?state=tired' .field)"
check "resume" 200 "$(fits post 'nodes/{id}/resume' n1)"
soon "which puts it back" true get nodes '.nodes[0].usable'

sacctmgr -i add account name=@lab >/dev/null && sacctmgr -i add user root account=@lab >/dev/null
sbatch -Q -W -A @lab --wrap 'sleep 1'
check "a formula stays text in CSV" "\"'@lab\",\"root\",1" "$(api usage.csv | grep lab | cut -d, -f1-3)"
sacctmgr -i modify account name=@lab set GrpTRESMins=cpu=90 &>/dev/null
check "a grant" 1.5 "$(get shares '.rows[] | select(.limited).cpu_hours_granted')"
job=$(submit -p gpu --gpus 1 --wrap 'sleep 600')
await RUNNING "$job"
check "GPUs in use" "[1,4]" "$(get nodes '.nodes | [(map(.gpus_used) | add), (map(.gpus) | add)]')"
check "requeue" 200 "$(fits post 'jobs/{id}/requeue' "$job")"
soon "runs it again" 1 get "jobs/$job" .restarts
for route in history usage shares; do
	check "$route is as described" 200 "$(fits get "$route")"
done

# The reader is at the end of the file, and the node that it waits for goes away.
job=$(as bob sbatch --parsable -w n2 --wrap 'echo last; sleep 600')
bobs=$(token_of bob)
soon "output before a node goes" last get "jobs/$job/output" .text
token=$bobs get "jobs/$job/output?offset=5&wait=30" .error >ended &
agent=$SLUICE_DIR/nodes/n2/agent.pid
eventually 1 pgrep -cf -P "$(<"$agent")" output-reader
crash "$agent"
soon "its reader is told at once" "the output is on n2, which is not connected" cat ended
check "the server's own user reads it here, and nobody else" "last 404" \
	"$(get "jobs/$job/output" .text) $(token=$bobs status api "jobs/$job/output")"
check "the rest of the job's page is still there" "200 200" "$(status api "jobs/$job/why") $(status api "jobs/$job/usage")"

check "logging in and out are as described" "200 200" "$(fits post session '' -d "code=${link#*=}") $(fits post logout)"
check "no route with a described reply was left out" '' "$(jq -r '.paths | to_entries[] | .key as $path | .value | to_entries[] |
	select(.value.responses["200"].content["application/json"].schema) | "\(.key) \($path)"' described | grep -vxFf tried)"
