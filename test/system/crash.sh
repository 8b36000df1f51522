#!/bin/bash
# Daemons are killed while jobs are submitted and run: each job that was
# acknowledged runs exactly once, and running ones keep their true exit codes.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

revive() { sluice up >/dev/null 2>&1; }
at_least() { (($(wc -l <"$2") >= $1)) && echo yes; }
# Waits until that many more jobs have been acknowledged.
progress() { eventually yes at_least $(($(wc -l <acknowledged) + $1)) acknowledged; }

for node in 1 2 3 4; do
	long[node]=$(submit -w "n$node" -o /dev/null --wrap "touch up.$node
		until [ -e go.$node ]; do sleep 0.05; done; touch over.$node; exit $((node + 10))")
done
srun -Q -N4 sh -c 'touch task.$SLURM_PROCID; i=0; until [ -e go.step ]; do echo $SLURM_PROCID $((i += 1)); sleep 0.01; done
	exit 5' >stream 2>/dev/null &
step=$!
eventually 8 sh -c 'ls up.* task.* | wc -l'

touch acknowledged ran
for _ in 1 2 3; do
	until [[ -e enough ]]; do
		submit -o /dev/null --wrap 'echo $SLURM_JOB_ID >>ran' >>acknowledged || echo failed >>errors
	done &
	submitters+=($!)
done

for victim in controller.pid nodes/n1/agent.pid controller.pid nodes/n2/agent.pid; do
	progress 40
	crash "$SLUICE_DIR/$victim"
	if [[ $victim == nodes/n1/* ]]; then
		touch go.1 # this job ends while its agent is away
		eventually over.1 ls over.1
	fi
	revive
done
progress 40
touch enough
wait "${submitters[@]}"

crash "$SLUICE_DIR/controller.pid"
touch go.2 # and this one while the controller is
eventually over.2 ls over.2
revive
touch go.3 go.4 go.step
wait $step
check "srun rides through it all, and has its tasks' status" 5 $?
PATIENCE=100 soon "the queue empties" '' squeue -h

check "no submission failed" '' "$(cat errors 2>/dev/null)"
check "no id was given twice" '' "$(sort acknowledged | uniq -d)"
check "every acknowledged job ran exactly once, and no other" '' "$(diff <(sort acknowledged) <(sort ran))"
check "all of them are recorded as completed" "$(wc -l <acknowledged)" "$(sacct -nXP -o State | grep -c COMPLETED)"
check "running jobs have their true exit codes" '11:0 12:0 13:0 14:0' \
	"$(sacct -nXP -j "$(IFS=,; echo "${long[*]}")" -o ExitCode | xargs)"
check "the step's output has no gap and no repeat" '4 0' \
	"$(awk '$2 != ++last[$1] { bad++ } END { for (rank in last) n++; print n, bad + 0 }' stream)"
soon "no claim is left behind" '' find "$SLUICE_DIR/nodes" -path '*/spool/[0-9]*'

# A dying daemon still holds its lock, and `up` must not take that for life.
for signal in KILL TERM KILL TERM; do
	for victim in controller.pid nodes/n4/agent.pid; do
		kill -$signal "$(<"$SLUICE_DIR/$victim")"
		{ sluice up && sluice status; } >/dev/null 2>>unrevived || echo "$signal $victim" >>unrevived
	done
done
check "up starts a daemon that was signalled a moment before" '' "$(<unrevived)"

job=$(submit -w n3 -o /dev/null --wrap 'echo $PPID >shepherd; echo "${SLURM_RESTART_COUNT:-0}" >>runs
	 [ -n "$SLURM_RESTART_COUNT" ] || exec sleep 100')
eventually 0 cat runs
crash "$SLUICE_DIR/nodes/n3/agent.pid"
kill -KILL "$(cat shepherd)"
rm "$SLUICE_DIR/nodes/n3/spool/boot"
revive
soon "a reboot is a counted requeue" $'NODE_FAIL\nCOMPLETED' sacct -nXPD -j "$job" -o State
check "and the second run knows it" '0 1' "$(xargs <runs)"
