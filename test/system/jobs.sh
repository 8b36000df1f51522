#!/bin/bash
# What the recorded cases do not reach of running a job.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

echo 'physics:x:4300:alice' >>/etc/group # the lab's own copy
check "a job has its user's groups" 'alice physics' "$(as alice srun -Q id -Gn)"

salloc -Q --no-shell -N2 -J parked
job=$(squeue -h -n parked -o %i)
check "--jobid runs in a parked allocation" 'n1 n2' "$(srun --jobid "$job" printenv SLURMD_NODENAME | sort | xargs)"
rejects "but not for another user" 'belongs to root' as bob srun --jobid "$job" true
rejects "nor beyond what it holds" 'More processors' srun --jobid "$job" -n9 true
scancel "$job"
finished "$job"

job=$(submit --mem=5000 -w n1 --wrap 'sleep 100')
await RUNNING "$job"
second=$(submit --mem=5000 -w n1 --wrap true)
soon "memory makes a job wait though cores are free" Resources squeue -h -j "$second" -o %r
scancel "$job"
soon "until it is given back" COMPLETED sacct -nXP -j "$second" -o State

submit --wait --wrap "(setsid sleep 100 & echo \$! >escaped)" >/dev/null
check "nothing outlives its job" '' "$(ps -o pid= -p "$(cat escaped)")"

srun -Q sh -c 'echo $SLURM_JOB_ID >id; exec sleep 100' &
eventually 1 grep -c . id
{ kill -KILL $!; wait $!; } 2>/dev/null
soon "a killed srun gives its nodes back" '' squeue -h -j "$(cat id)"

head -c 20000000 /dev/urandom >random
check "a large stream goes there and back" "$(cksum <random)" "$(srun -Q cat <random | cksum)"

mkdir -m 700 closed
ln -s "$PWD/closed/target" link
job=$(as alice sbatch --parsable --wait -o link --wrap true)
check "output is opened as the user" '' "$(ls closed)"
check "and the job records why it failed" "n1: cannot open the output file $PWD/link: Permission denied" \
	"$(sacct -nXP -j "$job" -o SystemComment)"

submit --hold -J $'a\e[2Jb' --wrap true >/dev/null
check "a name cannot drive a terminal" 'a?[2Jb' "$(squeue -h -o %j)"
