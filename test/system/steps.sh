#!/bin/bash
# Steps and interactive jobs, where the recorded cases do not reach.
# shellcheck disable=SC2016 # the tasks' shells expand these
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

jobs_left() { squeue -h -o %i; }
exists() { ls "$1" 2>/dev/null; }
restart_controller() {
	crash "$SLUICE_DIR/controller.pid"
	sluice up >/dev/null
}

# The reader takes one line, and then nothing until it is killed.
mkfifo stuck
{ read -r && echo started >reading && exec sleep 100; } <stuck &
reader=$!
srun bash -c 'trap "touch usr1" USR1; yes & while :; do wait; done' >stuck 2>/dev/null &
srun=$!
eventually reading exists reading
eventually pipe_write sh -c 'ps -o wchan= -C yes | grep -o pipe_write'
kill -USR1 $srun
soon 'a signal reaches the tasks past a reader that is stuck' usr1 exists usr1
kill -TERM $srun
wait $srun
check 'TERM ends srun although its reader is stuck' 143 $?
kill $reader

check 'a reader that goes ends the tasks' 'y 141' "$(srun -n2 yes | head -1 | tr '\n' ' '; echo "${PIPESTATUS[0]}")"
rejects 'a full disk is an error' 'No space left on device' srun -o /dev/full echo lost
rejects 'a missing input file is named' 'absent.0: No such file' srun -i absent.%t cat
mkdir -m 700 private
rejects "files are opened with the user's rights" 'Permission denied' as alice srun -o private/out.%t true
(umask 027 && as alice srun -n2 -o made/out.%t true)
check 'and belong to the user' 'alice 640' "$(stat -c '%U %a' made/out.1)"
echo zero >in.0 && echo one >in.1
check 'each task can have its own input' $'0: zero\n1: one' "$(srun -l -n2 -i in.%t cat | sort)"
check 'output can be that of one rank' 2 "$(srun -n3 -o 2 printenv SLURM_PROCID)"

eventually '' jobs_left
srun sh -c 'touch held; sleep 100' &
eventually held exists held
{ kill -KILL $! && wait $!; } 2>/dev/null
soon 'a killed srun gives its job back' '' jobs_left
salloc -Q sh -c 'trap "touch orphaned; exit" TERM; touch granted; while :; do sleep 0.05; done' &
eventually granted exists granted
{ kill -KILL $! && wait $!; } 2>/dev/null
soon 'so does a killed salloc' '' jobs_left
soon 'whose command is stopped' orphaned exists orphaned

srun bash -c 'trap "touch warned" TERM; echo $SLURM_JOB_ID >id; mv id stubborn; while :; do sleep 0.05; done' 2>/dev/null &
eventually stubborn exists stubborn
scancel "$(cat stubborn)"
wait $!
check "a cancelled job's tasks get TERM and then KILL, and its srun fails" '137 warned' "$? $(exists warned)"
srun -Q --hold true 2>/dev/null &
eventually PENDING squeue -h -o %T
scancel "$(jobs_left)"
wait $!
check 'so does one that is cancelled while it waits' 1 $?
srun -Q --hold true &
eventually PENDING squeue -h -o %T
{ kill -TERM $! && wait $!; } 2>/dev/null
soon 'an srun that is stopped while it waits leaves the queue' '' jobs_left

salloc sh -c 'echo $SLURM_JOB_ID >id; mv id job; sleep 100' 2>messages &
salloc=$!
eventually job exists job
restart_controller
scancel "$(cat job)"
wait $salloc
check 'salloc hears of a cancellation after a restart, and stops its command' 143 $?
check 'and says why' 1 "$(grep -c 'has been revoked' messages)"

salloc -Q -w n1 : -w n2 sh -c 'touch waiting; until [ -e go ]; do sleep 0.05; done; srun --het-group=1 printenv SLURMD_NODENAME' >late &
eventually waiting exists waiting
restart_controller
touch go
wait $!
check 'a heterogeneous job outlives a restart' n2 "$(cat late)"
soon 'and is given back whole' '' jobs_left
rejects 'components that cannot run together are refused' 'beside each other' sbatch -N1 -w n1 -n3 : -N1 -w n1 -n2 --wrap true
soon 'and leave nothing in the queue' '' jobs_left
eventually '' jobs_left
blocker=$(submit -w n2 --exclusive --wrap 'sleep 100')
pair=$(submit -w n1 --exclusive : -w n2 --wrap 'touch began.$SLURM_RESTART_COUNT; sleep 100')
later=$(submit -w n1 -t 60 --wrap true)
finished "$(submit -w n3 --wrap true)"
check 'a waiting component keeps its turn' PENDING "$(squeue -h -j "$later" -o %T)"
scancel "$blocker"
eventually began. exists began.
scontrol requeue "$pair"
soon 'a requeue starts all components again' began.1 exists began.1
scancel "$pair+1"
soon 'a running component can be cancelled alone' "$pair+0" squeue -h -j "$pair" -o %i
scancel "$pair"
eventually '' jobs_left
check 'like components can share a node' $'0 n1\n1 n1' "$(srun -Q -n1 : -n1 sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME' | sort)"

mkfifo keys
srun -n2 sh -c 'echo $SLURM_JOB_ID >"job.$SLURM_PROCID"; read -r word; echo "$SLURM_PROCID $word"' <keys >typed &
exec 3>keys
eventually job.1 exists job.1
echo other | sattach --input-filter=1 "$(cat job.1).0" >seen &
soon "sattach's input reaches one task" '1 other' cat typed
echo own >&3
wait
check 'and it sees what every task writes' $'0 own\n1 other' "$(sort seen)"

head -c 1000000 /dev/urandom >data
check 'sbcast reaches each node, and takes no step number' 0 \
	"$(salloc -Q -N3 sh -c 'sbcast data copy.%N && srun -n1 printenv SLURM_STEP_ID')"
check 'its copies are whole' 1 "$(cksum data copy.n[123] | cut -d' ' -f1,2 | sort -u | wc -l)"
