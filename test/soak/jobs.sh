#!/bin/bash
# JOBS real jobs, while a daemon is killed after every few hundred of them.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
in_lab ../soak/conf
jobs=${JOBS:-50000} submitters=()
RANDOM=${SEED:-1}
export PATIENCE=600

daemons=("$SLUICE_DIR/controller.pid" "$SLUICE_DIR"/nodes/*/agent.pid)
descriptors() { for file in "${daemons[@]}"; do find "/proc/$(<"$file")/fd" -mindepth 1 | wc -l; done | xargs; }
kilobytes() { for file; do awk '/^RssAnon/ { print $2 }' "/proc/$(<"$file")/status"; done | sort -n | tail -1; }
at_least() { (($(wc -l <acknowledged) >= $1)) && echo yes; }

# The names of a node's cgroups start with a label that no other cluster has.
srun -Q -N4 grep -oh 'sluice-n[0-9]-[0-9a-f]*\.job_' /proc/self/cgroup | sort -u >labels
cgroups() { find /sys/fs/cgroup -type d 2>/dev/null | grep -Ff labels; }
check "each node puts jobs in cgroups" 4 "$(wc -l <labels)"

submit_some() {
	for ((i = 0; i < $1; i++)); do
		submit -o /dev/null --wrap 'echo $SLURM_JOB_ID >>ran' >>acknowledged || echo failed >>errors
	done
}

# The first query of the history opens a connection to the database, which stays.
drain() { eventually '' squeue -h >/dev/null; sacct -j 1 >/dev/null; }
# An ended job stays in memory for two minutes, in case its submission is repeated.
forget() { drain; sleep 125; }

touch acknowledged ran
submit_some 100
drain
held=$(descriptors) kills=0

for _ in 1 2 3 4; do
	submit_some $((jobs / 4)) &
	submitters+=($!)
done
for ((goal = 200; goal < jobs; goal += 50 + RANDOM % 400, kills++)); do
	eventually yes at_least $goal >/dev/null
	kill -KILL "$(<"${daemons[RANDOM % 2 ? 0 : RANDOM % ${#daemons[@]}]}")"
	sluice up >up.log 2>&1 || { check "it starts again" '' "$(<up.log)"; exit 1; }
done
wait "${submitters[@]}"
forget

# A killed daemon takes its leaks with it, so the last jobs meet no kill. New daemons get two
# equal rounds of them, and the second must fit in the memory that the first left free.
sluice restart >/dev/null
round=$((jobs / 10 > 3000 ? jobs / 10 : 3000))
submit_some $round
forget
controller=$(kilobytes "${daemons[0]}") agent=$(kilobytes "${daemons[@]:1}")
submit_some $round
drain
grown=($(($(kilobytes "${daemons[0]}") - controller)) $(($(kilobytes "${daemons[@]:1}") - agent)))

echo "$(wc -l <acknowledged) jobs, $kills kills; in the last $round the controller grew from $controller kB by ${grown[0]}," \
	"and the largest agent from $agent kB by ${grown[1]}"
check "no submission failed" '' "$(cat errors 2>/dev/null)"
check "every acknowledged job ran exactly once, and no other" '' "$(diff <(sort acknowledged) <(sort ran))"
check "all of them are recorded as completed" "$(wc -l <acknowledged)" \
	"$(sacct -nXP -S 2000-01-01 --name wrap -o State | grep -c COMPLETED)"
PATIENCE=20
soon "no claim is left behind" '' find "$SLUICE_DIR/nodes" -path '*/spool/[0-9]*'
soon "no descriptor has leaked" "$held" descriptors
soon "no cgroup has leaked" '' cgroups
check "the controller has not grown by 1 MB" 1 $((grown[0] < 1024))
check "nor an agent by 256 kB" 1 $((grown[1] < 256))
