#!/bin/bash
# A cluster with no root at all; and up, down and status as the README has them.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"

if ((EUID == 0)); then
	scratch
	mkdir -p system compat
	install -m 755 "$SLUICE" "$script" "$tests/system/lib.bash" system
	install -m 644 "$tests/compat/lib.sh" compat
	SLUICE=$work/system/${SLUICE##*/} HOME=/nonexistent \
		setpriv --reuid nobody --regid nogroup --clear-groups "system/${script##*/}"
	exit
fi

scratch
long=$work/$(printf 'a-long-folder-name/%.0s' {1..12})cluster
check "up makes a cluster in a long folder" 0 "$("$SLUICE" up --dir "$long" --nodes 2 >/dev/null; echo $?)"
pid=$(cat "$long/controller.pid")
"$SLUICE" up --dir "$long" >/dev/null
check "a second up leaves it alone" "0 $pid" "$? $(cat "$long/controller.pid")"
"$SLUICE" up --dir other >/dev/null
check "a second cluster shares the host" 1 "$(other/bin/sinfo -h -o %D)"

PATH=$long/bin:$PATH
check "commands find their cluster by their folder" 'n[1-2]' "$(sinfo -h -o %N)"
check "SLUICE_DIR comes first" 1 "$(SLUICE_DIR=$work/other sinfo -h -o %D)"
check "a subcommand is the same as its link" "$(sinfo)" "$(sluice sinfo)"
check "srun runs across nodes" $'0: n1\n1: n2' "$(srun -l -N2 printenv SLURMD_NODENAME | sort)"
job=$(submit --wait -o out --wrap 'srun id -un')
check "a batch job runs as its owner" "$(id -un)" "$(cat out)"
check "status says that all runs" '0 3' "$(sluice status >said; echo "$? $(grep -c 'running as' said)")"

held=$(submit --hold --wrap true)
running=$(submit --wrap 'touch started; until [ -e go ]; do sleep 0.05; done; exit 3')
eventually started ls started
sluice down >/dev/null
check "status says that it is down" '1 3' "$(sluice status >said; echo "$? $(grep -c 'not running' said)")"
rejects "commands say so at once" 'no cluster is running' squeue
touch go
sluice up >/dev/null
check "the queue outlasts down" "$held" "$(squeue -h -t PD -o %i)"
check "so does history" COMPLETED "$(sacct -nXP -j "$job" -o State)"
soon "and so does a running job" 'FAILED|3:0' sacct -nXP -j "$running" -o State,ExitCode
check "job ids go on" $((running + 1)) "$(submit --hold --wrap true)"
