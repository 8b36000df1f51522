#!/bin/bash
# With no --mpi and no MpiDefault, every MPI finds its world.
# shellcheck disable=SC2016 # tasks expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab mpi
# shellcheck source=/dev/null
# shellcheck source=/dev/null
. "$tests/compat/mpi/common.sh"
for flavour in mpich openmpi; do
	"mpicc.$flavour" -o $flavour "$tests/compat/mpi/probe.c"
done
cc -o pmi2 "$LAB/etc/pmi2.c" -lpmi2
last() { timeout 60 "$@" 2>&1 | tail -1; }

for flavour in mpich openmpi; do
	check "$flavour: srun" 'size 3, sum of ranks 3, ring 123' "$(last srun -N2 -n3 ./$flavour)"
	check "$flavour: one task" 'size 1, sum of ranks 0, ring 1' "$(last srun ./$flavour)"
	check "$flavour: a heterogeneous step" 'size 3, sum of ranks 3, ring 123' "$(last srun -Q -n1 ./$flavour : -n2 ./$flavour)"
	check "$flavour: mpirun" 'size 2, sum of ranks 1, ring 12' "$(last salloc -Q -N2 -n2 mpirun.$flavour ./$flavour)"
	check "$flavour: MPI_Abort gives its code" 7 "$(timeout 60 srun -N2 ./$flavour abort 7 &>/dev/null; echo $?)"
done
check 'Open MPI without a collective exchange' 'size 2, sum of ranks 1, ring 12' \
	"$(OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0 last srun -N2 ./openmpi)"
rejects 'a task that never joins ends the step' 'task 1 ended without joining' \
	timeout 60 srun -n2 sh -c '[ $SLURM_PROCID = 1 ] || exec ./mpich'
check 'a client of libpmi2' \
	'0/4 a;b=1 (vector,(0,2,2)) card2
1/4 a;b=2 (vector,(0,2,2)) card2
2/4 a;b=3 (vector,(0,2,2)) card0
3/4 a;b=0 (vector,(0,2,2)) card0' "$(timeout 60 srun -N2 --ntasks-per-node=2 ./pmi2 2>&1 | sort)"
rejects 'a request that is not PMI' '"nonsense" is not a request' timeout 60 srun -n2 bash -c 'echo cmd=nonsense >&$PMI_FD; read -ru $PMI_FD'
check '--mpi=none offers nothing' 0 "$(srun -n2 --mpi=none env | grep -c ^PMI)"
