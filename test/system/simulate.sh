#!/bin/bash
# sluice simulate, on traces whose outcome is known, and on damaged ones.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch

# row SUBMIT RUN CPUS ESTIMATE [GROUP]
row() { echo "1 $1 -1 $2 $3 -1 -1 $3 $4 -1 1 ${5:-1} ${5:-1} -1 -1 -1 -1 -1"; }
figure() { "$SLUICE" simulate --json "${@:2}" | jq -c "$1"; }

# The wide job starts at 100. The third fits before that, and the fourth misses by a second.
{
	echo '; MaxProcs: 4'
	row 0 100 2 100
	row 0 50 4 50 2
	row 0 100 1 100
	row 0 10 1 101
	row 0 0 1 10
} >small.swf
check "FCFS keeps the order" '[4,100,150,1]' "$(figure '[.jobs, .mean_wait_s, .max_wait_s, .dropped]' --swf small.swf --policy fcfs)"
check "EASY backfills to the second" 62.5 "$(figure .mean_wait_s --swf small.swf --policy easy)"
check "utilisation and slowdown" '[0.797,5.25]' "$(figure '[(.utilisation * 1000 | round / 1000), .mean_bounded_slowdown]' --swf small.swf --policy easy)"
check "accounts are told apart" '[50,100]' "$(figure '[.accounts[].mean_wait_s]' --swf small.swf --policy easy --by-account)"
check "a job that is too wide is counted" '[3,1]' "$(figure '[.jobs, .refused]' --swf small.swf --cpus 3 2>/dev/null)"

{ printf '\xef\xbb\xbf'; sed 's/ /\t /g; s/$/\r/' small.swf; echo; } | gzip >saved.swf.gz
check "gzip, tabs, CRLF and a byte order mark" 62.5 "$(figure .mean_wait_s --swf saved.swf.gz --policy easy)"

for nodes in 2 4; do
	printf 'NodeName=n[1-%d] CPUs=2\nPartitionName=all Nodes=ALL Default=YES\nProlog=/bin/false\n' $nodes >$nodes.conf
done
# In whole minutes, as limits are there, the fourth job fits too.
check "more nodes shorten the wait" '["2.conf",25,"4.conf",0]' \
	"$(figure '[., .others[] | .name, .mean_wait_s]' --swf small.swf --conf 2.conf,4.conf)"

# A second EASY, which shares nothing with the first, on a seeded workload.
python3 - >wanted <<'END'
import random

random.seed(1)
jobs, now = [], 0
for _ in range(1500):
    now += random.randrange(400)
    run = random.randrange(1, 2000)
    jobs.append((now, run, random.choice([1, 1, 2, 3, 8, 20]), run + random.randrange(3000)))
with open("random.swf", "w") as out:
    for submit, run, cpus, limit in jobs:
        print(1, submit, -1, run, cpus, -1, -1, cpus, limit, *[-1] * 9, file=out)

coming, queue, running, waited = jobs[::-1], [], [], 0
while coming or running:
    now = min([end for end, _, _ in running] + [job[0] for job in coming[-1:]])
    running = [job for job in running if job[0] > now]
    while coming and coming[-1][0] == now:
        queue.append(coming.pop())
    shadow = None
    for job in queue[:]:
        submit, run, cpus, limit = job
        free = 32 - sum(held for _, _, held in running)
        if cpus <= free and (shadow is None or now + limit <= shadow or cpus <= spare):
            if shadow is not None and now + limit > shadow:
                spare -= cpus
            queue.remove(job)
            running.append((now + run, now + limit, cpus))
            waited += now - submit
        elif shadow is None:
            free_at = lambda at: 32 - sum(held for _, due, held in running if due > at)
            shadow = min(due for _, due, _ in running if free_at(due) >= cpus)
            spare = free_at(shadow) - cpus
print(waited)
END
check "EASY agrees with a second implementation" "$(cat wanted)" \
	"$(figure '.mean_wait_s * .jobs | round' --swf random.swf --cpus 32 --policy easy)"
check "the default policy has less slowdown than EASY" true \
	"$(figure '.mean_bounded_slowdown < .others[0].mean_bounded_slowdown' --swf random.swf --cpus 32 --policy default,easy)"

{ row 0 1 1 1; row 5 1 many 1; } >word.swf
rejects "a word is named by line" 'word.swf:2: field 5, "many", is not a number' "$SLUICE" simulate --swf word.swf --cpus 4
{ echo '; header'; echo 1 2 3; } >short.swf
rejects "so is a short row" 'short.swf:2: a row has 18 fields, and this one has 3' "$SLUICE" simulate --swf short.swf --cpus 4
row 0 1e30 1 1 >huge.swf
rejects "and a number out of range" 'huge.swf:1: field 4 is past the limit' "$SLUICE" simulate --swf huge.swf --cpus 4
gzip <random.swf | head -c 5000 >cut.swf.gz
rejects "a file that was cut off is refused" 'unexpected end of file' "$SLUICE" simulate --swf cut.swf.gz --cpus 32
rejects "a missing file is named" 'cannot open nowhere' "$SLUICE" simulate --swf nowhere --cpus 4
rejects "the size must be known" 'no MaxProcs line' "$SLUICE" simulate --swf random.swf
rejects "policies are listed" 'there are fcfs, easy' "$SLUICE" simulate --swf small.swf --policy best
