#!/bin/bash
# sluice events and sluice wait.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

told() { jq -r "select($1) | \"\(.job)\(.node):\(.state)\"" heard | xargs; }

as bob sluice events --json >heard 2>heard.log &
eventually 1 grep -c tick heard
start=$(jq -r .id heard)
job=$(submit -H -J $'two\e[2Jwords' --wrap 'exit 3')
scontrol release "$job"
check "wait gives the state and the exit code" "$job FAILED exit 3" "$(try sluice wait "$job" | xargs)"
soon "each change is told" "$job:PENDING $job:PENDING $job:RUNNING $job:FAILED" told '.type == "job"'
check "as safe text, from an earlier position" "job $job PENDING user=root reason=JobHeldUser name=two?[2Jwords" \
	"$(sluice events --after "$start" -n 1 "$job" | cut -d' ' -f2-)"
scontrol update nodename=n4 state=drain reason=disk
soon "nodes too" "n4:IDLE+DRAIN" told '.type == "node"'
rejects "wait on no job" "there is no job 999" sluice wait 999
rejects "a bad position" "--after takes" sluice events --after soon

# Each task ends when its file is there. The last, which has the array's id, ends before the third.
array=$(submit -a 0-3%2 --wrap 'until [ -e "go$SLURM_ARRAY_TASK_ID" ]; do sleep 0.1; done; exit $SLURM_ARRAY_TASK_ID')
for task in "${array}_2" "${array}_3" "$array"; do
	try as bob sluice wait "$task" >"end.$task" &
done
touch go0 go1 go3
soon "wait for the last task, while another runs" "${array}_3 FAILED exit 3" xargs -a "end.${array}_3"
check "the others wait on" '' "$(cat "end.${array}_2" "end.$array")"
crash "$SLUICE_DIR/controller.pid"
touch go2
sluice up >/dev/null
soon "wait for one that had not started, through a restart" "${array}_2 FAILED exit 2" xargs -a "end.${array}_2"
soon "and for all of them" "exit 3" tail -1 "end.$array"
sluice events --json --after "$start" >late 2>late.log &
soon "a follower hears of the gap" missed jq -r 'select(.type == "missed").type' late

array=$(submit -H -a 0-9 --wrap true)
try sluice wait "${array}_4" >end &
scancel "${array}_4"
soon "a task that is cancelled while the others wait" "${array}_4 CANCELLED exit 1" xargs -a end
soon "and the follower has gone on" "${array}_4:CANCELLED" told ".job == \"${array}_4\" and .done"
