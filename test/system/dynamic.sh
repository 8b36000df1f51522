#!/bin/bash
# slurmd -Z and -b, and power saving through a crash of the controller.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch

cat >slurm.conf <<END
TaskPlugin=task/none
ResumeProgram=$work/resume
SuspendProgram=/bin/true
SuspendTimeout=600
SuspendExcNodes = (null)
ResumeTimeout=600
MaxNodeCount=2
NodeName=c1 State=CLOUD
PartitionName=p Nodes=ALL Default=yes
END
cat >resume <<END
#!/bin/sh
echo "\$1" >>$work/calls
flock -s $work/gate true
exec slurmd -N "\$1"
END
chmod +x resume
"$SLUICE" up --dir c --conf slurm.conf >/dev/null
export PATH=$work/c/bin:$PATH

exec 5>gate
flock 5
job=$(submit -o out --wrap 'printenv SLURMD_NODENAME')
eventually c1 cat calls
crash c/controller.pid
sluice up --dir c >/dev/null
scontrol reconfigure
check "a job waits for its node through a crash and a reconfigure" CONFIGURING "$(squeue -h -j "$job" -o %T)"
check "why says what it waits for" 1 "$(sluice why "$job" | grep -c 'power up')"
flock -u 5
await COMPLETED "$job"
check "and then runs, with ResumeProgram called once" "c1 c1" "$(cat out) $(cat calls)"

scontrol power down asap c1 Reason=spare
soon "scontrol power switches a node" POWERING_DOWN sh -c 'scontrol show node c1 | grep -o POWERING_DOWN'

rejects "--conf needs -Z" "with -Z" slurmd -N z1 --conf CPUs=1
rejects "a wrong key is named" Colour slurmd -N z1 -Z --conf Colour=red
slurmd -N z1 -Z --conf 'CPUs=1 RealMemory=100 State=DRAIN Reason="not yet"'
soon "a dynamic node can start drained" "drain 1 100 not yet" sinfo -h -n z1 -o '%t %c %m %E'
rejects "MaxNodeCount bounds them" MaxNodeCount slurmd -N z2 -Z

scontrol update NodeName=z1 State=RESUME
# shellcheck disable=SC2016 # it is for the job
job=$(submit -w z1 -o /dev/null --no-requeue --wrap 'echo $$ >pid; exec sleep 600')
eventually yes sh -c '[ -s pid ] && echo yes'
crash c/nodes/z1/agent.pid
slurmd -N z1 -b
soon "-b reports a reboot" NODE_FAIL sacct -nXP -j "$job" -o State
soon "and what ran before it is stopped" '' sh -c "ps -o stat= -p $(cat pid) | grep -v Z"
