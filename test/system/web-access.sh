#!/bin/bash
# sluice web: who gets in, what each of them can see and do, and its limits. PrivateData is set.
# shellcheck source=test/system/web.bash
. "$(dirname "$0")/web.bash"
in_lab web-access

# connect: opens a connection as the descriptor in `fd`.
connect() { exec {fd}<>"/dev/tcp/127.0.0.1/${url##*:}"; }

serve alice --connections 3
connect
# It is never silent for long, and never finishes.
(printf 'GET / HTTP/1.1\r\n' && while printf 'X: y\r\n'; do sleep 0.5; done) 1>&"$fd" 2>/dev/null &
head -c 12 <&"$fd" >slow &
check "a slow client holds up nobody" 200 "$(status api cluster)"
serve alice --connections 2
connect && first=$fd && connect
check "a connection past the limit is told so" 503 "$(status api cluster)"
exec {first}>&- {fd}>&-
once "until others have gone" 200 status api cluster

# Only this test is in the lab's network.
serve root --port 8642 --connections 32 --origin https://cluster.example:443/
check "an origin is spelt as a browser spells it" https://cluster.example "$url"
url=http://127.0.0.1:8642 token=$(token_of bob)
check "and is let in" 200 "$(token=$(token_of alice) status api cluster -H 'Origin: https://cluster.example')"
for _ in {1..8}; do
	connect
	printf 'GET /api/v1/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n' "$token" >&"$fd"
	head -1 <&"$fd" >>followers
done
check "one user gets a share of the connections" "8 429 200" \
	"$(grep -c 200 followers) $(status api cluster) $(token=$(token_of alice) status api cluster)"
exec {fd}>&-
once "and one back when a follower leaves" 200 status api cluster

ulimit -Sn 333
SERVERS_SECRET=hers serve alice
check "the token is private" 600 "$(stat -c %a alice.1.token)"
check "a stranger can neither read, follow nor submit" "401 401 401" "$(status bare jobs) $(status bare events) $(status bare jobs -d script=x)"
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
check "it listens on loopback" "127.0.0.1:${url##*:}" "$(ss -Hltn "sport = ${url##*:}" | awk '{ print $4 }')"
head -c 2000000 /dev/zero | tr '\0' x >big
check "a large body, whole or in chunks" "413 413" "$(status api jobs --data-binary @big) $(status api jobs -X POST -T - <big)"
check "large headers" 431 "$(status api cluster -H "X: $(head -c 20000 big)")"

job=$(send $'#!/bin/sh\necho mine\nsleep 600' | jq .job)
soon "she sees her job's output" mine get "jobs/$job/output" .text
hers=$token

check "scontrol token prints a JWT" 1 "$(as bob scontrol token | grep -cE '^SLURM_JWT=[-_[:alnum:]]+(\.[-_[:alnum:]]+){2}$')"
token=$(token_of bob lifespan=700)
check "with Slurm's claims" '["bob",700]' "$(jq -Rc 'split(".")[1] | gsub("-"; "+") | gsub("_"; "/") | @base64d | fromjson | [.sun, .exp - .iat]' <<<"$token")"
rejects "a user makes none for another" "only root" as bob scontrol token username=alice
rejects "nor does anyone on a compute node" "tokens are made only" as alice env SLUICE_DIR="$SLUICE_DIR/nodes/$(squeue -h -j "$job" -o %N)" scontrol token
rejects "a bad lifespan" "lifespan is in seconds" scontrol token lifespan=-1
rejects "an unknown user" "Invalid user" scontrol token username=nobody-here
check "bob's token is bob at her server" bob "$(get cluster .user)"
check "in Slurm's headers too" "200 401" "$(for user in bob alice; do
	status bare cluster -H "X-SLURM-USER-TOKEN: $token" -H "X-SLURM-USER-NAME: $user" && echo
done | xargs)"
check "an altered token" 401 "$(token=${token/./.x} status api cluster)"
brief=$(token_of bob lifespan=1)
token=$brief soon "a token expires" 401 status api cluster

api events -N >stream &
eventually 1 grep -cm1 tick stream
as alice sbatch -Q -H -J hidden --wrap true
his=$(send $'#!/bin/sh\necho "$USER $PWD ${SERVERS_SECRET:-clean} $(($(ulimit -n) == 333)) $(env | grep -c ^SBATCH_) $(srun id -un)"\nsleep 600' -H 'Idempotency-Key: k' | jq .job)
soon "his job is his, in his home, with nothing of hers" "bob $LAB/home/bob clean 0 0 bob" get "jobs/$his/output" .text
check "a key is each user's own" 1 "$(($(token=$hers send $'#!/bin/sh\n#SBATCH -H' -H 'Idempotency-Key: k' | jq .job) - his))"
for option in --export-file=/etc/passwd --nodefile=/etc/passwd --nodelist=/etc/passwd --exclude=/etc/passwd; do
	check "her server reads no file for him: $option" true "$(send $'#!/bin/sh\n#SBATCH '"$option" | jq '.error | test("reads no files")')"
done
check "he sees only his own jobs" "[$his] [$his]" "$(get jobs '[.jobs[].number]') $(token=$(token_of root) get 'jobs?user=bob' '[.jobs[].number]')"
check "and nothing of hers" "404 404 404 404 404" "$(for part in '' /why /script /output /usage; do status api "jobs/$job$part" && echo; done | xargs)"
check "nor can he cancel it, or drain" "RUNNING 403" "$(api "jobs/$job/cancel" -d '' >/dev/null && squeue -h -j "$job" -o %T) $(status api nodes/n1/drain -d reason=x)"
check "nodes are private, also in the gauges" "403 403 403" "$(status api nodes) $(status api map) $(status api ../../metrics)"
check "the plan has only his" "[$his]" "$(get plan '[.spans[].job]')"
check "root's token for him is the same" bob "$(token=$(token_of root username=bob) get cluster .user)"
check "root's own drains" 200 "$(token=$(token_of root) status api nodes/n4/drain -d reason=x)"
scancel "$job"
finished "$job"
api "jobs/$his/cancel" -d '' >/dev/null
streamed() { sed -n 's/^data: //p' stream | jq -r 'select(.type != "tick") | .user + ":" + .state' | xargs; }
soon "his stream has only his jobs" "bob:PENDING bob:RUNNING bob:COMPLETING bob:CANCELLED" streamed
check "as have his history and usage" '["bob"] []' "$(get history '[.jobs[].user]') $(get usage '[.rows[].user] - ["bob"]')"
check "he may ask for shares" 200 "$(status api shares)"

his_link=$(as bob sluice web --link "$url/")
proof=$(bare session -d "code=${his_link#*=}" -c jar | jq -r .proof)
check "his link to her server is his session, once" "bob 401" \
	"$(bare cluster -b jar -H "Sluice-Proof: $proof" | jq -r .user) $(status bare session -d "code=${his_link#*=}")"
check "half of it is none" "401 401" "$(status bare cluster -b jar) $(status bare cluster -H "Sluice-Proof: $proof")"

chmod 700 "$LAB/home/bob"
check "output is read on the node, as its owner" true "$(get "jobs/$his/output" '.text | startswith("bob")')"
ln -sf /etc/shadow "$LAB/home/bob/slurm-$his.out"
check "so a link leads to nothing more, even for root" "403 403" "$(status api "jobs/$his/output") $(token=$(token_of root) status api "jobs/$his/output")"

serve bob --listen 127.0.0.2
check "--listen" "http://127.0.0.2 200 403" "${url%:*} $(status api cluster) $(status api cluster -H 'Host: other.example')"
check "one server's own token is nothing to another" 401 "$(token=$hers status api cluster)"
soon "the slow client was cut off" "HTTP/1.1 408" cat slow
