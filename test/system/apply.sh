#!/bin/bash
# sluice apply.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
mkdir etc
cat >etc/slurm.conf <<END
KillWait=20
NodeName=n[1-2] NodeAddr=127.0.0.1
NodeName=far[1-4] State=FUTURE CPUs=2
Include partitions.conf
END
echo 'PartitionName=a Nodes=ALL Default=yes MaxTime=60' >etc/partitions.conf
"$SLUICE" up --dir c --conf etc/slurm.conf >/dev/null
PATH=$work/c/bin:$PATH

printf '# Another way to say it.\r\nnodename=far[1-4] cpus=2 state=future\r\nNodeName=n2,n1 NodeAddr=127.0.0.1\r\nkillwait = 20\r\nInclude partitions.conf' >same.conf
check "only the meaning counts" "No setting, node or partition changes." "$(sluice apply -n same.conf)"

sed -i 's/=20/=25/; s/far\[1-4\].*/far[1-3] State=FUTURE CPUs=2 Features=ib/' etc/slurm.conf
echo 'NodeSet=burst Provider=local MaxDynamic=2 RealMemory=500 Spot=yes' >>etc/slurm.conf
echo 'PartitionName=a Nodes=ALL Default=yes' >etc/partitions.conf
changes="~ settings
    KillWait: 20 -> 25
+ node set burst
    Nodes=burst-[1-2]
    Provider=local
    MaxDynamic=2
    Prefix=burst-
    Spot=YES
    CPUs=1
    Sockets=1
    ThreadsPerCore=1
    RealMemory=500
~ node far[1-3]
    Features: (default) -> ib
~ partition a
    Nodes: far[1-4],n[1-2] -> burst-[1-2],far[1-3],n[1-2]
    MaxTime: 01:00:00 -> (default)
- node far4"
check "an edit in place is compared with what runs" "$changes" "$(sluice apply --dry-run)"
check "and is not yet in force" 1:00:00 "$(sinfo -h -o %l)"
check "on a terminal it asks" "1 1:00:00" "$(echo n | script -qec 'sluice apply' /dev/null | grep -c 'nothing was applied') $(sinfo -h -o %l)"
check "it shows the changes" "$changes"$'\nThe file is in force.' "$(sluice apply)"
check "and makes them" "infinite" "$(sinfo -h -o %l)"
check "after which there are none" "No setting, node or partition changes." "$(sluice apply -n)"

cp etc/slurm.conf good.conf
sed 's/Spot=yes/Spot=perhaps/' good.conf >bad.conf
rejects "a wrong file is refused" "(bad.conf):5: Spot" sluice apply bad.conf
sed 's/Provider=local/& Option=x=1/' good.conf >bad.conf
rejects "so is one that the provider refuses" "has no Option=x" sluice apply bad.conf
sbatch -Q -w n2 -o /dev/null --wrap 'sleep 600'
soon "a job runs" RUNNING squeue -h -o %T
sed 's/n\[1-2\]/n1/' good.conf >bad.conf
rejects "so is one that drops a busy node" "still has job 1" sluice apply bad.conf
check "and the cluster's file is as it was" "" "$(diff good.conf etc/slurm.conf)"

sed 's/MaxDynamic=2/MaxDynamic=3/' good.conf >new.conf
check "another file is applied" "    MaxDynamic: 2 -> 3" "$(sluice apply new.conf | grep MaxD)"
check "it takes the old one's place, which is kept" "" "$(diff new.conf etc/slurm.conf; diff good.conf etc/slurm.conf.old)"
check "the job goes on" RUNNING "$(squeue -h -o %T)"
scancel 1
soon "until it is cancelled" "" squeue -h
