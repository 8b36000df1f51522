#!/bin/bash
# Under systemd, jobs are confined and outlive their agent's unit.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
scratch
printf '%s\n' DefMemPerCPU=50 'NodeName=n1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=500' 'PartitionName=all Nodes=n1 Default=YES' >slurm.conf
export SLUICE_DIR=$PWD/dir PATH=$PWD/dir/bin:$PATH
systemd-run --quiet --unit=sluice --property DefaultDependencies=no --property Type=oneshot --remain-after-exit \
	"$SLUICE" up --dir "$SLUICE_DIR" --conf "$PWD/slurm.conf"

job=$(submit -o out --wrap 'cat /proc/self/cgroup; until [ -e go ]; do sleep 0.2; done; srun cat /proc/self/cgroup')
soon 'a job is in a scope of its own' 1 grep -c '/sluice-n1-[0-9a-f]*\.scope/.*job_[0-9]*/step_batch$' out
agent=$(cat dir/nodes/n1/agent.pid)
systemctl restart sluice
check 'restarting the unit replaces the agent' 1 "$(grep -cvx "$agent" dir/nodes/n1/agent.pid)"
touch go
recorded "$job"
check 'and spares the job' COMPLETED "$(sacct -XnP -j "$job" -o State)"
check 'whose later steps join its cgroup' '2 1' "$(wc -l <out) $(sed 's|/step_.*||' out | uniq | wc -l)"
cat out dir/log/n1* | sed "s/^/     /"
job=$(submit -o /dev/null --wrap 'dd if=/dev/zero of=/dev/null bs=200M count=1')
recorded "$job"
check 'memory is limited' OUT_OF_MEMORY "$(sacct -XnP -j "$job" -o State)"
