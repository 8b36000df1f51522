#!/bin/bash
# Commands that reach the controller through a compute node's agent.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

on_n2() { SLUICE_DIR=$SLUICE_DIR/nodes/n2 as "$@"; }

check "anyone may read" 'n[1-4]' "$(on_n2 bob sinfo -h -p debug -o %N)"
rejects "a user with no job there may not submit" 'compute node n2 acts only' on_n2 alice sbatch --wrap true

job=$(as alice sbatch --parsable -w n2 --wrap 'sleep 100')
other=$(as bob sbatch --parsable --hold --wrap true)
roots=$(submit -w n2 --wrap 'sleep 100')
await RUNNING "$job"
await RUNNING "$roots"
child=$(on_n2 alice sbatch --parsable --wait -o out --wrap 'id -un')
check "the owner of a job there may, as herself" 'alice alice' "$(cat out) $(sacct -nXP -j "$child" -o User)"
check "her srun carries input and output" $'0: HI\n1: HI' "$(echo hi | on_n2 alice srun -Q -l -N2 tr a-z A-Z | sort)"
rejects "root there is no operator" 'permission denied' on_n2 root scancel "$other"
check "and the other job is untouched" PENDING "$(squeue -h -j "$other" -o %T)"
on_n2 alice scancel "$job"
soon "she may cancel her own" 'CANCELLED by 4201' sacct -nXP -j "$job" -o State
