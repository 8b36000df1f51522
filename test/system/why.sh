#!/bin/bash
# sluice why names the real cause, and its advice starts the job.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab why

sleeper() { submit -o /dev/null "$@" --wrap 'exec sleep 300'; }
said() { sluice why "$1" | grep -oF -- "$2" | head -1; }
# says WHAT JOB TEXT
says() { soon "$1" "$3" said "$2" "$3"; }
# follow WHAT JOB KEY: runs the first advice, which must change that key and start the job.
follow() {
	local -a advice
	read -ra advice < <(sluice why "$2" | grep -m1 '^    scontrol update')
	check "$1: the advice changes $3" "$3" "${advice[3]%%=*}"
	"${advice[@]}"
	soon "$1: following it starts the job" RUNNING squeue -h -j "$2" -o %T
}
clear() {
	scancel -u root,alice
	eventually '' squeue -h -o %i
}

running=$(sleeper -w 'n[1-3]' --exclusive -t 30)
await RUNNING "$running"
wide=$(sleeper -N4 --exclusive -t 60)
says "whole nodes are counted" "$wide" "it needs 4, and 1 of the 4 that it could use are idle"
says "the jobs in the way are named" "$wide" "running jobs to end: $running (root)"
says "the start is given" "$wide" "it starts at $(squeue -h -j "$running" -o %e), in"
long=$(sleeper -t 45)
says "the job that backfill protects is named" "$long" "it would delay job $wide (root)"
follow "too long" "$long" TimeLimit
check "and keeps most of the time there is" yes "$([[ $(squeue -h -j "$long" -o %l) == 2[78]:00 ]] && echo yes)"
clear

await RUNNING "$(sleeper -N4 --mem=5000 -t 60)"
job=$(sleeper --mem=4000)
says "memory is named" "$job" "short of memory: it needs 4000M on 1 node, and the nodes that it could use have 12000M free, at most 3000M on one"
check "and CPUs are not" '' "$(said "$job" 'short of CPUs')"
follow "too large" "$job" MinMemoryNode
check "by as little as will do" 3000M "$(squeue -h -j "$job" -o %m)"
clear

holder=$(sleeper -p gpu -N2 --gres=gpu:2 -L matlab:2)
await RUNNING "$holder"
says "GPUs are named" "$(sleeper --gres=gpu:1)" "short of gpu: it needs 1 on 1 node"
says "licences are counted" "$(sleeper -L matlab)" "licence matlab, and 0 of 2 are free for it; the jobs that hold them: $holder"
says "a dependency is followed" "$(sleeper -d "afterok:$holder")" "waits for job $holder to succeed; that job is RUNNING"
job=$(sleeper -H)
says "a hold is explained" "$job" "scontrol release $job"
job=$(sleeper -t 120)
says "a partition's limit is given" "$job" "allows a time limit of 01:00:00, and the job asks for 02:00:00"
says "and advised to the minute" "$job" TimeLimit=60
follow "past MaxTime" "$job" Partition
scontrol update NodeName=n1 State=DRAIN Reason='bad fan'
job=$(sleeper -w n1)
says "a node's reason is passed on" "$job" "out of service: n1 (n1: bad fan)"
follow "a drained node" "$job" ReqNodeList
scontrol update NodeName=n1 State=RESUME
clear

{
	sacctmgr -i add account physics GrpTRES=cpu=3
	sacctmgr -i add user alice account=physics
} >/dev/null
first=$(as alice sbatch --parsable -o /dev/null -c2 --wrap 'exec sleep 300')
job=$(as alice sbatch --parsable -o /dev/null -c2 --wrap 'exec sleep 300')
says "a limit is named" "$job" AssocGrpCpuLimit
says "with the jobs that use it" "$job" "count towards it: $first (alice)"
follow "past a limit" "$job" CPUsPerTask
as alice scancel "$first"
says "who cancelled is named" "$first" "it was cancelled by alice"
clear

sacctmgr -i add qos brief MaxWall=30 >/dev/null
sacctmgr -i modify user alice set qos+=brief >/dev/null
job=$(as alice sbatch --parsable -o /dev/null -q brief -t40 --wrap 'exec sleep 300')
follow "past MaxWall" "$job" TimeLimit
check "with all the time that the QOS allows" 30:00 "$(squeue -h -j "$job" -o %l)"
clear

scontrol create reservation Name=works StartTime=now+20minutes Duration=60 Nodes=ALL Users=root Flags=maint >/dev/null
over=$(scontrol show reservation works | grep -oP 'EndTime=\K\S+')
job=$(as alice sbatch --parsable -o /dev/null -N3 -t50 --wrap 'exec sleep 300')
soon "a job behind a reservation is expected at its end" "$over" squeue -h --start -j "$job" -o %S
says "why gives that time" "$job" "time limits, it starts at $over"
check "and so does --test-only" "$over" "$(as alice sbatch --test-only -t50 --wrap true 2>&1 | grep -oF "$over")"
soon "it holds back nobody" RUNNING squeue -h -j "$(sleeper -N4 --exclusive -t10)" -o %T
clear
scontrol delete ReservationName=works

job=$(submit -J $'odd\e[2J' --wait -o /dev/null --wrap 'srun sh -c "exit 3"; no-such-command')
says "an exit code is put in words" "$job" "exited with code 127, by which a shell says that a command was not found"
says "a step that failed is named" "$job" "Step 0 (sh) exited with code 3"
says "a name cannot drive the terminal" "$job" "(odd?[2J)"
rejects "an unknown job is an error" "there is no job 5" sluice why 5

check "history is replayed beside what happened" 'default recorded' \
	"$(sluice simulate --history --json | jq -r '.name, .others[0].name' | xargs)"
check "with the jobs that ran, by account" 3 \
	"$(sluice simulate --history --by-account --json | jq '.accounts[] | select(.account == "physics") | .jobs')"

# Each takes all four GPUs or all the memory, so the second of a pair waits an hour.
printf '%s\n' 'JobID|User|Account|Partition|Start|End|AllocTRES' \
	{11,12}'|root|root|gpu|2021-03-01T00:00:00|2021-03-01T01:00:00|cpu=2,node=2,gres/gpu=4,gres/gpu:a100=4' \
	{13,14}'|root|root|gpu|2021-03-02T00:00:00|2021-03-02T01:00:00|cpu=2,node=2,mem=16000M' |
	sluice import - >/dev/null
check "imported jobs are replayed at their size" '[4,0,1800]' \
	"$(sluice simulate --history -S 2021-01-01 -E 2022-01-01 --json | jq -c '[.jobs, .refused, .mean_wait_s]')"
check "seff does not judge them" "Efficiency not available" "$(seff 11 | grep -oE 'Advice|Efficiency( not available)?')"
