#!/bin/bash
# A twin that takes over has its cluster's trust and federation, and the other member finds it.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

for host in one two; do add_host $host; done
# In memory, since a leader whose disk stalls is rightly taken for dead.
mkdir shared
mount -t tmpfs none shared
nodes=('NodeName=n1 NodeAddr=127.0.0.1 CPUs=1 RealMemory=100' 'PartitionName=all Nodes=ALL Default=YES')
printf '%s\n' ClusterName=solo "${nodes[@]}" >solo.conf
printf '%s\n' ClusterName=pair SlurmctldHost=one SlurmctldHost=two "StateSaveLocation=$PWD/shared" \
	"${nodes[0]/127.0.0.1/10.77.0.9}" "${nodes[1]}" >pair.conf
sluice up --conf solo.conf --listen head >/dev/null
for host in one two; do on $host sluice up --conf pair.conf --listen $host >/dev/null; done

check "a cluster with a twin gives both addresses" one:6817,two:6817 "$(on one sluice trust | cut -d' ' -f4)"
sh -c "$(on one sluice trust --admins)" >/dev/null 2>&1
on one sh -c "$(sluice trust --admins)" >/dev/null
sacctmgr -iQ add federation farm clusters=solo,pair
far=$(submit -M pair --hold -J far --wrap true | cut -d';' -f1)
near=$(on two sbatch --parsable -M solo --hold -J near --wrap true | cut -d';' -f1)
check "the host that stands by reaches the other cluster" 1 $((near >> 26))

leader() { scontrol -M pair ping | awk '{ print $3 }'; }
kill -STOP "$(on one cat /var/lib/sluice/controller.pid)"
soon "the twin is found once the leader is frozen" two leader
check "with its jobs" far "$(squeue -h -o %j -j "$far")"
soon "and it reaches the other member in turn" near on two squeue -h -o %j -j "$near"
check "its ids are still the federation's" 2 $(($(submit -M pair --hold --wrap true | cut -d';' -f1) >> 26))
