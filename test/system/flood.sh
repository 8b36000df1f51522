#!/bin/bash
# A client that disregards a stream's window fills no daemon, and loses nothing.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
SPOUT=$(readlink -f "${SPOUT:-${BUILD:-$tests/../build}/test/system/spout}")
export SPOUT
in_lab
PATIENCE=${PATIENCE:-120}

install -m 755 "$SPOUT" spout
controller=$(cat "$SLUICE_DIR/controller.pid")
agent() { cat "$SLUICE_DIR/nodes/$1/agent.pid"; }
# The lab has a process namespace, so names match nothing outside it.
shepherds() { pgrep -x -r D,R,S,T sluice-shepherd; }
# modest WHAT PID...: checks their peaks since this was last asked.
modest() {
	local pid large=
	for pid in "${@:2}"; do
		large+=$(awk '/^VmHWM/ && $2 > 100 * 1024 { print int($2 / 1024) " MB" }' "/proc/$pid/status" 2>&1)
		echo 5 >"/proc/$pid/clear_refs"
	done
	check "$1 stays under 100 MB" '' "$large"
}
# begin NODES COMMAND: starts a step of alice's, whose srun then stands still.
begin() {
	rm -f started.* go said
	as alice srun -Q -J flood -w "$1" sh -c "touch started.\$SLURM_PROCID; $2" <&4 >/dev/null 2>&1 &
	eventually "$(scontrol show hostnames "$1" | wc -l)" sh -c 'ls started.* | wc -l'
	job=$(squeue -h -n flood -o %i)
	pkill -STOP -x srun
}
# attach MODE COUNT: the client takes srun's place, and floods once it is told to proceed.
attach() {
	as alice ./spout "$1" "$job" 0 "$2" <&3 >said 2>&1 &
	eventually attached last_word
}
proceed() { echo >&3; }
last_word() { tail -1 said; }
held_back() { grep -m1 -c 'uid 4201 sends faster' "$SLUICE_DIR/log/$1.log"; }
signal_agents() { for n in "${@:2}"; do kill "-$1" "$(agent "$n")"; done; }
end() {
	scancel "$job"
	pkill -KILL -x 'srun|spout'
	wait 2>/dev/null
	finished "$job"
	eventually '' shepherds
}
# srun must send nothing, not even the end of its input, as the client starts at offset 0.
mkfifo cue silence
exec 3<>cue 4<>silence

begin n1 'sleep 300'
attach stream 300
signal_agents STOP n1
proceed
soon 'the controller reads 150 MB for an agent that stands still' sent last_word
check 'and says whom it holds back' 1 "$(held_back controller)"
other=$(as bob sbatch --parsable -w n1 -o /dev/null --wrap true)
signal_agents CONT n1
soon "another user's job runs there" COMPLETED sacct -nXP -j "$other" -o State
soon 'what was dropped arrives in the end' arrived last_word
modest 'the controller' "$controller"
end

begin 'n[1-4]' 'sleep 300'
attach broadcast 80
signal_agents STOP n{1..4}
proceed
soon 'the controller reads a broadcast of 40 MB for four such agents' sent last_word
signal_agents CONT n{1..4}
soon 'that arrives in the end' arrived last_word
modest 'the controller' "$controller"
end

begin n2 'sleep 300'
attach stream 300
kill -STOP "$(shepherds)"
proceed
soon 'an agent holds back what a shepherd does not read' 1 held_back node-n2
eventually sent last_word
kill -CONT "$(shepherds)"
soon 'that arrives in the end' arrived last_word
modest 'the agent' "$(agent n2)"
end

begin n4 'until [ -e go ]; do sleep 0.1; done; yes'
attach resend 500
touch go
proceed
soon 'a shepherd is asked 500 times for its window' arrived last_word
modest 'each daemon on the way' "$(shepherds)" "$(agent n4)" "$controller"
end

begin n3 'sleep 300'
SLUICE_DIR=$SLUICE_DIR/nodes/n3 attach stream 300
kill -STOP "$controller"
proceed
soon 'an agent holds back a command while the controller stands still' 1 held_back node-n3
kill -CONT "$controller"
soon 'that arrives in the end' arrived last_word
modest 'the agent' "$(agent n3)"
end
