#!/bin/bash
# What the autoscaler does when providers refuse or fail, machines never join, and sets change.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
trap '"$SLUICE" down --dir "$work/c" >/dev/null; cp all.conf slurm.conf
	"$SLUICE" provider --dir "$work/c" delete full spare dud kept fixed >/dev/null; clean_up' EXIT
export PATIENCE=60

small='Provider=local CPUs=1 Memory=500 IdleTime=1'
cat >all.conf <<END
TaskPlugin=task/none
NodeSet=full $small MaxDynamic=2 Option=quota=0
NodeSet=spare $small MaxDynamic=2 Weight=5000
NodeSet=dud $small MaxDynamic=1 JoinTimeout=2 StartupScript=hang
NodeSet=kept $small MaxDynamic=1 OnIdle=deallocate
NodeSet=fixed $small Static=1 MaxDynamic=0
NodeSet=own Provider=own CPUs=1 Memory=500 MaxDynamic=1 JoinAddress=127.0.0.1:1
PartitionName=mixed Nodes=full,spare Default=yes
PartitionName=others Nodes=ALL
END
printf '#!/bin/sh\nexec sleep 1000\n' >hang
cat >provider_own.lua <<END
return { list = function() return {} end, delete = function() end, create = function()
	sluice.run({ "sh", "-c", "cd $work; echo began >>orders; flock -s gate echo ended >>orders" })
	os.exit(3)
end }
END
cp all.conf slurm.conf
"$SLUICE" up --dir c --conf slurm.conf >/dev/null
export PATH=$work/c/bin:$PATH
machines() { sluice provider list "$@" | awk '{ print $1, $4 }' | paste -sd,; }
state() { sinfo -h -p others -n "$1" -o '%t %E'; }

soon "a static node comes up by itself" "idle none" state fixed-1
check "srun goes on to the next set when one refuses" spare-1 "$(srun -Q printenv SLURMD_NODENAME 2>&1)"
check "the node says why" "idle~ local made no machine: the quota of 0 machines is used up" "$(state full-1)"

job=$(submit -p others -w dud-1 -o /dev/null --wrap true)
soon "a machine that never joins is removed" "down~ its machine did not join within 2 seconds" state dud-1
check "and its job waits again" "PENDING " "$(squeue -h -j "$job" -o %T) $(machines dud)"
scancel "$job"

srun -Q -p others -w kept-1 touch c/machines/kept-1/disk
soon "an idle machine can be deallocated" "idle~ none" state kept-1
check "which stops it" "kept-1 stopped" "$(machines kept)"
crash c/controller.pid
sluice up --dir c >/dev/null
check "it comes back with its disk" c/machines/kept-1/disk "$(srun -Q -p others -w kept-1 ls c/machines/kept-1/disk 2>&1)"

exec 5>gate
flock 5
scontrol power up own-1
eventually began cat orders
crash c/controller.pid
sluice up --dir c >/dev/null
eventually 2 grep -c 'asking own to create' c/log/controller.log
flock -u 5
soon "a provider that dies is named" "idle~ own made no machine: the provider's process ended with status 3" state own-1
check "an order is given again after a crash, behind the old one" "began ended began ended" "$(xargs <orders)"

# As if an order had been carried out after a crash, and another cluster shared the provider.
mkdir c/machines/spare-{2,9}
sed 's/fixed/spare/' c/machines/fixed-1/machine.json | tee c/machines/spare-2/machine.json |
	sed 's/sluice-/other-/' >c/machines/spare-9/machine.json
sed -i '/^NodeSet=\(fixed\|kept\)/d' slurm.conf
eventually '' squeue -h
scontrol reconfigure
soon "strays and the machines of removed sets go, and another cluster's stay" spare-9 ls c/machines
