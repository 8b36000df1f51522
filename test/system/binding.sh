#!/bin/bash
# Binding on a made-up machine: two sockets, each a NUMA node of two cores with
# two threads. CPUs 0 and 1 are the first core, and 4 to 7 the second socket.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
printf '%s\n' SlurmdParameters=config_overrides DefMemPerCPU=100 \
	'NodeName=n1 NodeAddr=127.0.0.1 Sockets=2 CoresPerSocket=2 ThreadsPerCore=2 RealMemory=1000' \
	'PartitionName=all Nodes=n1 Default=YES' >slurm.conf
HWLOC_SYNTHETIC='pack:2 numa:1 core:2 pu:2' "$SLUICE" up --dir dir --conf slurm.conf >/dev/null
export SLUICE_DIR=$PWD/dir PATH=$PWD/dir/bin:$PATH

while read -r kind wanted options; do
	# shellcheck disable=SC2086 # several options
	check "$options" "$wanted" "$(srun --exclusive $options printenv "SLURM_${kind}_BIND_LIST" </dev/null 2>&1 | sort -u)"
done <<'END'
CPU 0x0F,0xF0 -n2
CPU 0x03,0x30,0x0C,0xC0 -n4
CPU 0x03,0x0C,0x30,0xC0 -n4 -m block:block
CPU 0x01,0x10,0x04,0x40 -n4 --hint=nomultithread
CPU 0x0F,0xF0 -n2 -c4
CPU 0x03,0x30 -n2 --cpu-bind=cores
CPU 0x01,0x10,0x02 -n3 --cpu-bind=threads
CPU 0x0F,0xF0,0x0F -n3 --cpu-bind=ldoms
CPU 0x80,0x80,0x02 -n3 --cpu-bind=map_cpu:7*2,1
CPU 0x05,0xA0 -n2 --cpu-bind=mask_cpu:5,0xa0
MEM 0x1,0x2 -n2 --mem-bind=local
MEM 0x2,0x1 -n2 --mem-bind=map_mem:1,0
END
rejects 'a CPU outside the step' 'cannot bind a task to CPUs 7: the step has 0-1' srun -n1 --cpu-bind=map_cpu:7 true
rejects 'a NUMA node that is not there' 'NUMA nodes 5' srun --mem-bind=map_mem:5 true
rejects 'an unknown binding' '"crores" is none of' srun --cpu-bind=crores true
rejects 'an empty mask' 'not a hexadecimal mask' srun --cpu-bind=mask_cpu:0 true
