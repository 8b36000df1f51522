#!/bin/bash
# What sbatch does beyond the recorded cases.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab sbatch

# prints ARG...: runs a batch job, and shows its output.
prints() {
	rm -f log
	sbatch -Q --wait -o log "$@"
	cat log
}

printf '#!/bin/sh\n#SBATCH -t 5\nset -e\n#SBATCH -N2\ntrue\n' >late.sh
check "a hint stays off a pipe" '' "$(sbatch -Q --hold late.sh 2>&1)"
check "and reaches a terminal" "sbatch: hint: line 4 is ignored" \
	"$(script -qc 'sbatch -Q --hold late.sh' /dev/null </dev/null | grep -o 'sbatch: hint: line 4 is ignored')"
check "as does a variable that overrides a directive" 1 \
	"$(SBATCH_TIMELIMIT=9 script -qc 'sbatch -Q --hold late.sh' /dev/null </dev/null | grep -c 'because --time=9 in the environment')"
check "why repeats the hint" 1 "$(sluice why "$(submit --hold late.sh)" | grep -c 'line 4 is ignored')"
check "an idle option is named" "sbatch: warning: --cpu-freq has no effect here" "$(sbatch -Q --hold --cpu-freq high --wrap true 2>&1)"
rejects "a pasted dash on the command line" 'write: --time=5' sbatch $'\xe2\x80\x93time=5' late.sh

mkdir -m 755 closed
job=$(as alice sbatch --parsable -o closed/out --wrap true)
recorded "$job"
check "an output file that cannot be opened is recorded" 1 "$(sluice why "$job" | grep -c "$PWD/closed/out: Permission denied")"
job=$(submit -o "$PWD/out" -D /no/such/dir --wrap true)
recorded "$job"
check "and so is a missing directory" 1 "$(sluice why "$job" | grep -c '/no/such/dir: No such file')"

# shellcheck disable=SC2016 # the job expands them
{
	check "--export=NONE starts from a login" "alice unset" "$(A=1 as alice sbatch -Q -W -o login --export=NONE --wrap 'echo $LOGNAME ${A-unset}'; cat login)"
	check "--get-user-env takes a timeout and a mode" alice "$(as alice sbatch -Q -W -o su --export=A --get-user-env=10L --wrap 'echo $LOGNAME'; cat su)"
	rejects "and nothing else" "is not [SECONDS][S|L]" sbatch --get-user-env=X --wrap true
	printf 'A=x y\0B=1,2\0' >vars
	check "--export-file" "x y 1,2 unset" "$(C=1 prints --export-file=vars --wrap 'echo $A $B ${C-unset}')"
	check "a parent's request stays behind" "unset 200" \
		"$(SLURM_JOB_ID=1 SLURM_MEM_PER_CPU=50 prints --mem=200 --wrap 'srun sh -c "echo \${SLURM_MEM_PER_CPU-unset} \$SLURM_MEM_PER_NODE"')"
}
check "the site keeps a limit back" 333 "$(ulimit -S -n 333 -s 4000; prints --wrap 'ulimit -Ss; ulimit -Sn' | grep -xE '333|4000')"
check "unless it is asked for" 4000 "$(ulimit -S -s 4000; prints --propagate=STACK --wrap 'ulimit -Ss')"
echo old >kept
sbatch -Q -W -o kept --wrap 'echo new'
check "JobFileAppend" $'old\nnew' "$(cat kept)"

printf '\xef\xbb\xbfn4 # fast\r\n\r\nn2\r\n' >hosts
check "a node file from Windows" 'n[2,4]' "$(prints -F hosts --wrap 'printenv SLURM_JOB_NODELIST')"
check "-M names the cluster" 'JOB;lab' "$(submit --hold -M other,lab --wrap true 2>/dev/null | sed -E 's/^[0-9]+/JOB/')"
rejects "and no other" "this one is 'lab'" sbatch -M other --wrap true
check "root submits for a user" alice "$(prints --uid=alice --wrap 'id -un')"
rejects "nobody else does" "only for root" as alice sbatch --uid=bob --wrap true
rejects "nor sets a priority" "only an operator may give --priority" as alice sbatch --priority=TOP --wrap true

job=$(submit --hold --array=0-999999%5 --wrap true)
check "a million tasks are one line" "${job}_[0-999999%5]" "$(squeue -h -j "$job" -o %i)"
rejects "an index past the limit" "below MaxArraySize" sbatch --array=0-1000001 --wrap true
for _ in {1..45}; do printf 'V%s=%100000s\0' "$RANDOM$RANDOM" x; done >huge
rejects "an environment past the limit" "limit of 4194304 bytes" sbatch --export-file=huge --wrap true

job=$(submit --hold -J $'a\e[2Jb' --comment=$'c\e]0;d\a' --wrap true)
check "control characters reach no terminal" 0 \
	"$({ squeue -j "$job" -o '%j %k'; scontrol show job "$job"; sacct -j "$job" -o JobName,Comment; sluice why "$job"; } | grep -c $'[\e\a]')"
