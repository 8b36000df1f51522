#!/bin/bash
# What squeue, sinfo, sacct and scancel do beyond the recorded cases.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

odd=$'a\e[2J\x9b\xc2\x9b\xff"b'
job=$(submit -H -J "$odd" --comment="$odd" --wrap true)
runs=$(submit -J runs -w n1 -n2 -t 7 -C intel --wckey=w --wrap 'srun sleep 300')
soon "a step starts" "$runs.0" squeue -h -s "$runs.0" -o %i
scontrol update nodename=n4 state=drain reason="$odd"
for command in 'squeue -o %all' 'squeue -s -o %all' 'scontrol -d show job' 'scontrol show step' \
	'scontrol show node' 'sinfo -o %all' "sacct -j $job,$runs -o all" "sacct -l -j $job,$runs"; do
	$command >out
	check "$command works, with no control character" '0 0' "$? $(grep -acP '[\x00-\x1f\x7f-\x9f]' out)"
done
for command in squeue 'squeue -s' "sacct -j $job,$runs" sinfo 'scontrol show '{job,step,node,partition}; do
	check "$command --json is UTF-8 and JSON" lab "$($command --json | iconv -f UTF-8 -t UTF-8 | jq -r .meta.slurm.cluster)"
done
check "JSON keeps a name's text" '"a\u001b[2J\ufffd\u009b\ufffd\"b"' "$(squeue -j "$job" --json | jq -a '.jobs[].name')"

names() { sacct -nPX -o JobName "$@" | xargs; }
check "sacct finds by size, limit, feature, group and wckey" runs "$(names -i 1 -I 2-4 -k 5 -K 9 -C intel -g root -W w)"
for other in '-i 2' '-I 1' '-k 5' '-C intel,amd' '-C inte' '-g alice' '-W x' '-R Priority'; do
	# shellcheck disable=SC2086 # an option and its value
	check "sacct $other leaves it out" '' "$(names $other)"
done
check "sacct -B prints the script" 'srun sleep 300' "$(sacct -B -j "$runs" | grep srun)"
check "sacct -T cuts the start" "$((start = $(date +%s)))" \
	"$(SLURM_TIME_FORMAT=%s sacct -nPXT -j "$runs" -S "$(date -d "@$start" +%FT%T)" -o Start)"

both=$(submit -H -p debug,gpu --wrap true)
check "squeue -P has a line for each partition" 'debug gpu' "$(squeue -hP -j "$both" -o %P | xargs)"
check "squeue -i lists again" "$both $both" "$(squeue -h -i 1 -j "$both" -o %i | grep -m2 . | xargs)"
rejects "another cluster is refused by name" "this one is 'lab'" sinfo -M other
check "sinfo keeps a line for a partition with no such node" 'debug 1 mix,gpu 0 n/a' "$(sinfo -h -t mix -o '%R %D %t' | paste -sd,)"
printf '\xef\xbb\xbfn1\r\nn2\r\n' >hosts
check "a file of hosts from Windows reads as a clean one" 'n[1-2] runs' "$(scontrol show hostlist ./hosts) $(squeue -h -w ./hosts -o %j)"

for empty in --name= --partition= --state= --nodelist= --user=; do
	rejects "scancel $empty does not mean all" empty scancel --me "$empty"
done
array=$(submit -H --array=1-4 --wrap true)
printf 'n\ny\n' | scancel -i "$both" "${array}_[2-3]" >/dev/null
check "scancel -i cancels what was agreed to" "$both ${array}_[1,4]" "$(squeue -h -j "$both,$array" -S i -o %i | xargs)"
SCANCEL_NAME=runs scancel --me
soon "SCANCEL_NAME narrows" "$job $both $array" sh -c 'squeue -h -S i -o %F | xargs'

# A long history is copies of one row, written beside the idle controller.
soon "the cancelled job is recorded" 'CANCELLED by 0' sacct -nPX -j "$runs" -o State
python3 - "$SLUICE_DIR/state/sluice.db" "$runs" <<'END'
import sqlite3, sys
with sqlite3.connect(sys.argv[1], timeout=30) as db:
    body, = db.execute("SELECT body FROM jobs WHERE id = ?", sys.argv[2:]).fetchone()
    db.executemany("INSERT INTO jobs VALUES (?, ?, 0, 0, ?, ?, ?)",
                   ((10**6 + i, 10**6 + i, 10**9 + i, 10**9 + i, body) for i in range(25000)))
END
count() { sacct -nPX -o JobName -S "$(date -d @1000000000 +%FT%T)" -E "$(date -d "@$((1000000000 + $1 - 1))" +%FT%T)" "${@:2}" | wc -l; }
check "sacct pages through a window, by each index" '1 9000 9000 25000 25000' \
	"$(count 1) $(count 9000) $(count 9000 -u root) $(count 25000) $(count 25000 -u root,alice,root)"
