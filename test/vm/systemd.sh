#!/bin/bash
# Under systemd, jobs are confined and outlive a restart of the unit that `sluice install` writes.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
scratch
printf '%s\n' DefMemPerCPU=50 'NodeName=n1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=500' 'PartitionName=all Nodes=n1 Default=YES' >slurm.conf
export SLUICE_DIR=$PWD/dir PATH=/usr/local/bin:$PATH
"$SLUICE" up --conf "$PWD/slurm.conf" >/dev/null
"$SLUICE" install >/dev/null
daemons() { cat dir/controller.pid dir/nodes/n1/agent.pid; }
check 'install enables a unit' 'enabled active' "$(systemctl is-enabled sluice) $(systemctl is-active sluice)"
check 'into which the daemons move' 2 "$(daemons | xargs -I{} cat /proc/{}/cgroup | grep -c '/sluice\.service$')"

job=$(submit -o out --wrap 'cat /proc/self/cgroup; until [ -e go ]; do sleep 0.2; done; srun cat /proc/self/cgroup')
soon 'a job is in a scope of its own' 1 grep -c '/sluice-n1-[0-9a-f]*\.scope/.*job_[0-9]*/step_batch$' out
before=$(daemons)
systemctl restart sluice
check 'restarting the unit replaces both daemons' 2 "$(daemons | grep -cvxF "$before")"
touch go
recorded "$job"
check 'and spares the job' COMPLETED "$(sacct -XnP -j "$job" -o State)"
check 'whose later steps join its cgroup' '2 1' "$(wc -l <out) $(sed 's|/step_.*||' out | uniq | wc -l)"
job=$(submit -o /dev/null --wrap 'dd if=/dev/zero of=/dev/null bs=200M count=1')
recorded "$job"
check 'memory is limited' OUT_OF_MEMORY "$(sacct -XnP -j "$job" -o State)"
