#!/bin/bash
# JOBS real jobs, while a daemon is killed after every few hundred of them.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
in_lab
jobs=${JOBS:-50000} submitters=()
RANDOM=${SEED:-1}
export PATIENCE=600

daemons=("$SLUICE_DIR/controller.pid" "$SLUICE_DIR"/nodes/*/agent.pid)
descriptors() { for file in "${daemons[@]}"; do find "/proc/$(<"$file")/fd" -mindepth 1 | wc -l; done | xargs; }
cgroups() { find /sys/fs/cgroup -type d -path '*sluice*' 2>/dev/null | wc -l; }
kilobytes() { for file in "${daemons[@]:1}"; do ps -o rss= -p "$(<"$file")"; done | sort -n | tail -1; }
at_least() { (($(wc -l <acknowledged) >= $1)) && echo yes; }

submit_some() {
	for ((i = 0; i < $1; i++)); do
		submit -o /dev/null --wrap 'echo $SLURM_JOB_ID >>ran' >>acknowledged || echo failed >>errors
	done
}

# The first query of the history opens a connection to the database, which stays.
drain() { eventually '' squeue -h >/dev/null; sacct -j 1 >/dev/null; }

touch acknowledged ran
submit_some 100
drain
held=$(descriptors) groups=$(cgroups) kills=0

for _ in 1 2 3 4; do
	submit_some $((jobs / 4)) &
	submitters+=($!)
done
for ((goal = 200; goal < jobs; goal += 50 + RANDOM % 400, kills++)); do
	eventually yes at_least $goal >/dev/null
	crash "${daemons[RANDOM % 2 ? 0 : RANDOM % ${#daemons[@]}]}"
	sluice up >up.log 2>&1 || { check "it starts again" '' "$(<up.log)"; exit 1; }
done
wait "${submitters[@]}"
drain

# A killed daemon takes its leaks with it, so these last jobs meet no kill.
submit_some 500
drain
before=$(kilobytes)
submit_some $((jobs / 10))
drain

echo "$(wc -l <acknowledged) jobs, $kills kills; the largest agent went from $before to $(kilobytes) kB"
check "no submission failed" '' "$(cat errors 2>/dev/null)"
check "every acknowledged job ran exactly once, and no other" '' "$(diff <(sort acknowledged) <(sort ran))"
check "all of them are recorded as completed" "$(wc -l <acknowledged)" "$(sacct -nXP -S 2000-01-01 -o State | grep -c COMPLETED)"
PATIENCE=20
soon "no claim is left behind" '' find "$SLUICE_DIR/nodes" -path '*/spool/[0-9]*'
soon "no descriptor has leaked" "$held" descriptors
soon "no cgroup has leaked" "$groups" cgroups
check "no agent has grown by 512 kB" 1 $(($(kilobytes) < before + 512))
