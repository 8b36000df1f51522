#!/bin/bash
# A set of `local` machines goes from none to 50 and back under a burst of jobs, through a full
# zone, an eviction and three crashes of the controller.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
trap '"$SLUICE" down --dir "$work/c" >/dev/null; "$SLUICE" provider --dir "$work/c" delete burst >/dev/null; clean_up' EXIT
export PATIENCE=180

cat >slurm.conf <<END
TaskPlugin=task/none
NodeSet=burst Provider=local MaxDynamic=50 CPUs=1 Memory=500 Spot=yes IdleTime=1 Cost=3600 \\
	Zones=a,b Option=capacity.a=20
PartitionName=p Nodes=burst Default=yes
END
up() { "$SLUICE" up --dir c --conf slurm.conf >/dev/null; }
up
export PATH=$work/c/bin:$PATH
states() { sinfo -h -o '%D %t' | sort | paste -sd,; }
machines() { sluice provider list | awk '{ print $3, $4 }' | sort | uniq -c | xargs; }
some() { compgen -G "$1" >/dev/null && echo yes; }
count() { find "$1" -type f | wc -l; }

check "it starts with no machine" "50 idle~ " "$(states) $(machines)"

# Jobs wait at the gate, and then leave a line.
mkdir began
exec 5>gate
flock 5
# shellcheck disable=SC2016 # it is for the job
sbatch -Q -a 1-80 -o /dev/null --wrap ': >began/$SLURM_ARRAY_TASK_ID.${SLURM_RESTART_COUNT:-0}
	flock -s gate echo $SLURM_ARRAY_TASK_ID >>done'
eventually yes some 'c/machines/burst-*'
crash c/controller.pid
up
soon "the burst runs on 50 nodes, despite a crash while they were made" 50 count began
check "a full zone sent the rest to the next" "20 a running 30 b running" "$(machines)"
check "and no more were made" "50 alloc" "$(states)"

task=$(squeue -h -w burst-7 -o %K)
sluice provider delete burst-7 >/dev/null
soon "an evicted node is replaced" 51 count began
check "and its job is requeued" "NODE_FAIL|burst-7" "$(sacct -nPXD -j "1_$task" -o State,NodeList | head -1)"

crash c/controller.pid
flock -u 5
up
soon "the queue empties" '' squeue -h
crash c/controller.pid
up
soon "every node is powered down" "50 idle~" states
check "no machine is left" '' "$(machines)$(ls c/machines)"
check "every job was done once" "$(seq 80)" "$(sort -n "done")"
check "as the records say" "80 COMPLETED 1 NODE_FAIL" "$(sacct -nPXD -o State | sort | uniq -c | xargs)"

off() { sreport -nP -t seconds cluster Utilization start=now-2hours end=now+1hour format=PlannedDown | awk '{ print ($1 >= 50) }'; }
soon "nodes that are off count as planned down" 1 off

# At this price a second costs one unit.
IFS='|' read -r set hours cost < <(sreport -nP cluster NodeSetUtilization start=now-2hours end=now+1hour format=NodeSet,NodeHours,Cost)
check "sreport gives the set's hours and their cost" "burst $hours 1" \
	"$set $(awk -v cost="$cost" 'BEGIN { printf "%.2f %d", cost / 3600, (cost >= 50) }')"
