#!/bin/bash
# An edited slurm.conf, and hooks that meet restarts and their time limits.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

conf=$LAB/etc/slurm.conf
cp "$conf" original
configure() {
	{ cat original; printf '%s\n' "$@"; } >"$conf"
	scontrol reconfigure
}
script() {
	printf '#!/bin/sh\ncd "%s"\n%s\n' "$PWD" "$2" >"$1"
	chmod +x "$1"
}
state() { squeue -h -t all -j "$1" -o %T; }

srun -Q -w n4 sh -c 'touch started; until [ -e go ]; do sleep 0.05; done; echo still here' >said &
eventually started ls started
scontrol create PartitionName=passing Nodes=n1
rejects "a broken file is refused by its line" "unknown key KilWait" configure MinJobAge=77 KilWait=1
check "and none of it is applied" "MinJobAge               = 300 sec" "$(scontrol show config | grep ^MinJobAge)"
sed 's/n\[3-4\]/n3/; s/n\[1-4\]/n[1-3]/' original >"$conf"
mv "$LAB/etc/gres.conf" gres.conf
rejects "a node that has a job is not dropped" "still has job" scontrol reconfigure
mv gres.conf "$LAB/etc/gres.conf"
rejects "nor deleted by command" "edit its NodeName line" scontrol delete NodeName=n4
rejects "only an administrator may reconfigure" "permission denied" as alice scontrol reconfigure

configure 'NodeName=a1 NodeAddr=127.0.0.20' 'PartitionName=added Nodes=a1'
check "the file's partitions are in force" "added debug gpu" "$(sinfo -h -o %R | sort | paste -sd' ')"
"$SLUICE" up >/dev/null
check "a new node takes jobs" a1 "$(srun -Q -p added --mem=1 printenv SLURMD_NODENAME)"
touch go
wait $!
check "a step runs on through it" "still here" "$(cat said)"
check "commands come from standard input, past a mistake" $'n1\nn2\nexit 1' \
	"$(printf 'bogus\r\nshow hostnames "n[1-2]"\nquit\nping\n' | try scontrol | grep -v bogus)"

script prolog 'echo run >>runs; until [ -e proceed ]; do sleep 0.05; done'
configure "Prolog=$PWD/prolog"
job=$(submit -w n1 --wrap true)
eventually run cat runs
crash "$SLUICE_DIR/nodes/n1/agent.pid"
crash "$SLUICE_DIR/controller.pid"
"$SLUICE" up >/dev/null
touch proceed
soon "a prolog outlives both daemons" COMPLETED state "$job"
check "and is not run again" run "$(cat runs)"

mkdir parts
script parts/1 'echo 1 >>order; exec sleep 100'
script parts/2 'echo 2 >>order'
configure "Epilog=$PWD/parts/*" EpilogTimeout=1
job=$(submit -w n2 --wrap true)
soon "an epilog that hangs drains its node" "drained Epilog error" sinfo -h -n n2 -p debug -o '%T %E'
soon "and the job's result stands" COMPLETED state "$job"
check "a pattern's matches run in reverse order" "2 1" "$(paste -sd' ' order)"
check "the log says why" 1 "$(grep -c 'Epilog failed on n2: .*limit of 1 seconds' "$SLUICE_DIR/log/controller.log")"

for name in srun-prolog srun-epilog own; do script $name "echo $name \$SLURM_SCRIPT_CONTEXT >>seen"; done
script set 'echo export GIVEN=yes'
configure "SrunProlog=$PWD/srun-prolog" "SrunEpilog=$PWD/srun-epilog"
srun -Q -w n1 --task-prolog=./set --task-epilog=./own sh -c 'echo "task $GIVEN" >>seen'
check "srun's hooks run around its tasks" "srun-prolog prolog_srun,task yes,own epilog_task,srun-epilog epilog_srun" "$(paste -sd, seen)"

script stuck 'exec sleep 100'
configure "SrunProlog=$PWD/stuck" "SrunEpilog=$PWD/stuck" PrologEpilogTimeout=1
check "and have a time limit" 2 "$(srun -Q -w n1 true 2>&1 | grep -c 'stuck was killed after its limit of 1 seconds')"

echo '# nothing' >"$conf"
rejects "an empty file is refused" "has no settings" scontrol reconfigure
{ cat original; printf '%s\n' MinJobAge=77 'PartitionName=far Nodes=n1 AllocNodes=login[1-2]'; } >"$conf"
kill -HUP "$(cat "$SLUICE_DIR/controller.pid")"
soon "SIGHUP reads the file" 'login[1-2]' sinfo -h -p far -o %S
rejects "AllocNodes keeps other hosts out" "only from the hosts login[1-2]" sbatch -p far --wrap true
scontrol update PartitionName=far AllocNodes="login1,$(uname -n)"
check "and lets its own in" n1 "$(srun -Q -p far printenv SLURMD_NODENAME)"

script first 'echo >began; until [ -e down ]; do sleep 0.05; done; echo first; echo >ended'
job=$(submit -w n1 -o steps --wrap 'srun ./first && srun echo second')
eventually began ls began
scontrol update StepId="$job.0" TimeLimit=5
check "a step's limit changes" 5:00 "$(squeue -h --steps="$job.0" -o %l)"
scontrol shutdown >/dev/null
rejects "shutdown stops the controller" "no cluster is running" squeue
touch down
eventually ended ls ended
"$SLUICE" up >/dev/null
soon "a job's steps go on through it" COMPLETED state "$job"
check "with all their output" "first second" "$(paste -sd' ' steps)"
