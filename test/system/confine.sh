#!/bin/bash
# Jobs stay inside what they asked for. It runs with whatever cgroups the host
# has, and `make test-vm` runs it again with pure cgroup v2.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch

# cluster NAME [SETTING...]: one node with two CPUs, as the current cluster.
cluster() {
	mkdir -p "$1"
	printf '%s\n' "${@:2}" KillWait=1 DefMemPerCPU=100 SlurmdParameters=config_overrides \
		"NodeName=n1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000 ${gres:-}" \
		'PartitionName=all Nodes=n1 Default=YES' >"$1/slurm.conf"
	"$SLUICE" up --dir "$1/dir" --conf "$1/slurm.conf" >/dev/null
	export SLUICE_DIR=$PWD/$1/dir PATH=$PWD/$1/dir/bin:$PATH
}

# hold MEGABYTES: keeps that much memory until the file `go` exists.
cat >hold <<'END'
#!/bin/sh
dd if=/dev/zero bs="$1M" count=1 2>/dev/null | { until [ -e go ] || [ ! -e hold ]; do sleep 0.1; done; cat >/dev/null; }
END
# hog MEGABYTES: keeps that much for up to a minute.
cat >hog <<'END'
#!/bin/bash
exec timeout 60 dd if=/dev/zero bs="$1M" count=1 1<>"$(mkfifo "pipe.$$"; echo "pipe.$$")"
END
# escape FILE: leaves a daemon behind, whose id is in the file.
cat >escape <<'END'
#!/bin/sh
(setsid sh -c 'trap "" TERM HUP; echo $$ >"$0.new"; mv "$0.new" "$0"; while :; do sleep 1; done' "$1" </dev/null >/dev/null 2>&1 &)
until [ -e "$1" ]; do sleep 0.05; done
END
chmod +x hold hog escape

outcome() { recorded "$1" && sacct -nP -j "$1" -o State,ExitCode | paste -sd' '; }
alive() { grep -qs '^State:.[^Z]' "/proc/$(cat "$1")/status" && echo alive || echo gone; }
our_cgroups() { find /sys/fs/cgroup -type d -name "sluice-n1-*.job_$1*"; }
cpus='sed -n "s/^Cpus_allowed_list:.//p" /proc/self/status'

# What holds with cgroups and without them.
basics() {
	local job first second size
	rm -f go daemon cpus.*
	job=$(submit --mem=50M -o hog.out --wrap 'exec ./hog 200')
	check "$1: a memory hog is stopped" 'OUT_OF_MEMORY|0:125 OUT_OF_MEMORY|0:125' "$(outcome "$job")"
	check "$1: it is told the limit, the peak and what to try" 1 \
		"$(grep -cE "the job's limit was 50M and the peak [0-9]+M; try --mem=[1-3][0-9][0-9]M" hog.out)"
	job=$(submit --mem=400M -o step.out --wrap 'srun --mem=40M ./hog 200')
	check "$1: a step has its own limit, and fails its job" \
		'OUT_OF_MEMORY|0:125 OUT_OF_MEMORY|0:125 1' \
		"$(outcome "$job" | cut -d' ' -f1,3) $(grep -c "the step's limit was 40M" step.out)"
	job=$(submit --mem=100M -o /dev/null --wrap 'dd if=/dev/zero of=/dev/null bs=60M count=2')
	check "$1: a job within its limit is left alone" 'COMPLETED|0:0 COMPLETED|0:0' "$(outcome "$job")"

	srun ./escape daemon
	check "$1: an escaped daemon ends with its job" gone "$(alive daemon)"

	(($(nproc) >= 2)) || { echo "skip $suite: $1: binding needs two CPUs"; return; }
	first=$(submit -o cpus.1 --wrap "$cpus; ./hold 1")
	second=$(submit -o cpus.2 --wrap "$cpus; ./hold 1")
	soon "$1: two jobs have disjoint cores" 2 sh -c 'cat cpus.* | tr , "\n" | sort | uniq -u | cut -d- -f1 | head -2 | wc -l'
	touch go
	finished "$first,$second"
	check "$1: so have two tasks" 2 "$(srun -n2 sh -c "$cpus" | sort -u | wc -l)"

	rm -f turns
	first=$(submit -H -o /dev/null --wrap true)
	job=$first
	for size in {,,}{'-c2 --mem=300M','-c1 --mem=50M'}; do
		# shellcheck disable=SC2086 # two options
		job=$(submit $size -d "afterany:$job" -o /dev/null --wrap 'echo $PPID $(nproc) $SLURM_CPUS_PER_TASK >>turns
			[ $SLURM_MEM_PER_NODE = 50 ] || dd if=/dev/zero of=/dev/null bs=100M count=1')
	done
	scontrol release "$first"
	recorded "$job"
	check "$1: jobs that share a shepherd each have their own CPUs and memory" '1 1,2 2 shared COMPLETED' \
		"$(cut -d' ' -f2- turns | sort -u | paste -sd,) $(cut -d' ' -f1 turns | uniq -d | sed -n '1s/.*/shared/p') $(
			sacct -nPX -j "$(seq -s, "$first" "$job")" -o State | sort -u)"
}

mkdir plain
printf '\357\273\277# no cgroups\r\nCgroupPlugin=disabled\r\n' >plain/cgroup.conf
cluster plain
basics 'no cgroups'
check 'no cgroups: none is made' 0 "$(srun grep -c job_ /proc/self/cgroup 2>/dev/null)"

cluster off TaskPlugin=task/none
check 'TaskPlugin=task/none limits nothing' "$(sh -c "$cpus")" \
	"$(srun --mem=30M sh -c "dd if=/dev/zero of=/dev/null bs=100M count=1 2>/dev/null && $cpus")"

echo ConstrainRamSpaec=yes >off/cgroup.conf
rejects 'a mistake in cgroup.conf is named' 'cgroup.conf:1: unknown key ConstrainRamSpaec; did you mean ConstrainRAMSpace' \
	"$SLUICE" config check off/slurm.conf

if ((EUID != 0)) || [[ ! -w /sys/fs/cgroup/cgroup.procs && ! -w /sys/fs/cgroup/memory/tasks ]]; then
	echo "skip $suite: the rest needs root and writable cgroups"
	exit 0
fi
version=v1
[[ ! -e /sys/fs/cgroup/cgroup.controllers ]] || version=v2

cluster full FirstJobId=4100
basics $version
check "$version: a task cannot widen its CPUs" "$(srun sh -c "$cpus")" "$(srun taskset ffff sh -c "$cpus")"

rm -f go daemon
job=$(submit --mem=100M -n2 -o both.out --wrap 'srun --overlap -n1 ./hog 60 & srun --overlap -n1 ./hog 60; wait')
eventually 1 grep -c -m1 'out of memory' both.out
scancel "$job"
check "$version: steps together stay within their job's memory" 1 "$(grep -c -m1 "the job's limit was 100M" both.out)"

job=$(submit -o /dev/null --no-requeue --wrap 'echo $PPID >shepherd; ./escape daemon; ./hold 1')
eventually alive alive daemon
kill -KILL "$(cat shepherd)"
soon "$version: a daemon does not outlive a killed shepherd" gone alive daemon
finished "$job"
soon "$version: no cgroup is left" '' our_cgroups 41
job=$(submit -n2 -o /dev/null --wrap 'srun -n1 true; srun -n1 sh -c "touch begun; sleep 100" & until [ -e begun ]; do sleep 0.05; done')
finished "$job"
soon "$version: nor by a step that outlives its script" '' our_cgroups 41
job=$(submit --mem=100M -o later.out --wrap 'srun true; exec ./hog 200')
check "$version: a script is limited after its steps have ended" 'OUT_OF_MEMORY|0:125 OUT_OF_MEMORY|0:125 COMPLETED|0:0' "$(outcome "$job")"

mkdir late
echo ConstrainRAMSpace=no >late/cgroup.conf
cluster late FirstJobId=4200
rm -f go begun
job=$(submit -o late.out --wrap 'touch begun; ./hold 1; srun cat /proc/self/cgroup')
eventually begun ls begun
echo ConstrainRAMSpace=yes >late/cgroup.conf
scontrol reconfigure
eventually 1 srun grep -cE '(memory|^0:):.*job_' /proc/self/cgroup
touch go
finished "$job"
soon "$version: a step removes a job's cgroup that its script never had" '' our_cgroups 42
check "$version: and did have one" 1 "$(grep -cE '(memory|^0:):.*job_' late.out)"

# Two harmless devices stand in for cards.
mkdir cards
mknod cards/0 c 1 7
mknod cards/1 c 1 8
echo "Name=gpu File=$PWD/cards/[0-1]" >cards/gres.conf
gres=Gres=gpu:2 cluster cards GresTypes=gpu UnkillableStepTimeout=1
readable='for card in 0 1; do head -c1 cards/$card >/dev/null 2>&1 && printf yes || printf no; done'
rm -f go
job=$(submit --gres=gpu:1 -o card.out --wrap "$readable; ./hold 1")
soon "$version: a job opens its own device" yesno cat card.out
check "$version: another job is refused that one" noyes "$(srun --gres=gpu:1 sh -c "$readable")"
check "$version: a job without any is refused both" nono "$(srun sh -c "$readable")"
touch go
finished "$job"

# A process that the freezer of version 1 holds does not even die of SIGKILL.
freezer=/sys/fs/cgroup/freezer$(sed -n 's/^[0-9]*:freezer://p' /proc/self/cgroup)/sluice-test-$$
mkdir "$freezer" 2>/dev/null || exit 0
trap 'echo THAWED >"$freezer/freezer.state"; eventually "" cat "$freezer/tasks"; rmdir "$freezer"; clean_up' EXIT
rm -f go daemon
job=$(submit -o stuck.out --wrap './escape daemon; ./hold 1')
eventually alive alive daemon
cat daemon >"$freezer/cgroup.procs"
echo FROZEN >"$freezer/freezer.state"
eventually FROZEN cat "$freezer/freezer.state"
touch go
check 'a job ends without its unkillable process' 'COMPLETED|0:0 COMPLETED|0:0 1' \
	"$(outcome "$job") $(grep -c 'cannot be killed' stuck.out)"
check 'which keeps only its own CPU' 1/1/0/2 "$(sinfo -h -o %C)"
"$SLUICE" down >/dev/null
"$SLUICE" up >/dev/null
check 'also after the daemons restart' 1/1/0/2 "$(sinfo -h -o %C)"
echo THAWED >"$freezer/freezer.state"
soon 'and gives that back when it goes' 0/2/0/2 sinfo -h -o %C
