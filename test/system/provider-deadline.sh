#!/bin/bash
# A provider that hangs holds up nothing else, and is killed at its deadline with all it started.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
export PATIENCE=120

cat >slurm.conf <<END
TaskPlugin=task/none
NodeName=n1 NodeAddr=127.0.0.1
NodeSet=own Provider=own CPUs=1 Memory=500 MaxDynamic=1 JoinTimeout=1 JoinAddress=127.0.0.1:1
PartitionName=p Nodes=ALL Default=yes
END
cat >provider_own.lua <<END
return { list = function() return {} end, delete = function() end, create = function()
	sluice.run({ "sh", "-c", "sleep 300 & echo \$! >$work/pid; wait" })
end }
END
"$SLUICE" up --dir c --conf slurm.conf >/dev/null
export PATH=$work/c/bin:$PATH

scontrol power up own-1
soon "the provider is at work" 1 grep -c . pid
check "jobs run meanwhile" n1 "$(srun -Q -w n1 printenv SLURMD_NODENAME)"
while [[ $(running "$(cat pid)") ]] && ((SECONDS < PATIENCE)); do sleep 1; done
check "what it started is killed" '' "$(running "$(cat pid)")"
soon "and its machine, which may exist, is deleted" 1 grep -c 'asking own to delete own-1' c/log/controller.log
