#!/bin/bash
# What slurm.conf changes about srun and salloc.
# shellcheck disable=SC2016 # the job's shells expand these
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab interactive

echo 'echo $SLURM_JOB_ID >id; echo $SLURMD_NODENAME; srun -l printenv SLURMD_NODENAME </dev/null | sort' >typed
check "salloc's shell is on the first node, and its steps get the whole job" $'n2\n0: n2\n1: n2\n2: n3\n3: n3' \
	"$(SHELL=/bin/sh salloc -Q -w n2,n3 --ntasks-per-node=2 <typed 2>/dev/null)"
recorded "$(cat id)"
check 'the shell takes no step number' 'JOB JOB.0 JOB.interactive' "$(sacct -nP -j "$(cat id)" -o JobID | mask "$(cat id)" | sort | xargs)"

srun -n2 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 100; exit 3' 2>/dev/null
check 'KillOnBadExit is the default of --kill-on-bad-exit' 137 $?
