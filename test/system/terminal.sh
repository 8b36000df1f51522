#!/bin/bash
# srun --pty and salloc as a user sees them, in tmux.
# shellcheck disable=SC2016 # the shells in the pane expand these
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

pane() { tmux -S "$PWD/tmux" "$@"; }
enter() { pane send-keys -l "$1" && pane send-keys Enter; }
shown() { pane capture-pane -pJ -S -200 | grep -oE -- "$1" | tail -1; }
# sees WHAT TEXT
sees() { soon "$1" "$2" shown "$2"; }
sleeper() { ps -o stat= -C "$1" | cut -c1; }

ln -s "$(command -v sleep)" nap
pane -f /dev/null new-session -d -x 100 -y 30 'PS1=home: bash --norc'
trap 'pane kill-server' EXIT
enter 'PS1=node: srun -w n2 --pty bash --norc'
eventually RUNNING squeue -h -o %T
enter 'echo "on $SLURMD_NODENAME at $(stty size)"'
sees 'the shell is on the node, with the size of the window' 'on n2 at 30 100'
pane resize-window -x 120 -y 40
enter 'until [[ $(stty size) = 40* ]]; do sleep 0.05; done; echo "now $(stty size)"'
sees 'it follows the window' 'now 40 120'
enter './nap 100'
eventually S sleeper nap
pane send-keys C-z
soon 'Ctrl-Z stops the command in it' T sleeper nap
enter fg
soon 'fg continues it' S sleeper nap
pane send-keys C-c
eventually '' sleeper nap
enter 'echo "ended with $?"'
sees 'Ctrl-C ends only that command' 'ended with 130'
enter 'exit 7'
eventually '' squeue -h
enter 'echo "srun gave $?, $(stty -a | grep -oE -- "-?isig")"'
sees 'the terminal is as it was afterwards' 'srun gave 7, isig'

for signal in HUP KILL; do
	enter 'srun --pty bash --norc; stty sane; echo "gone with '$signal' $?"'
	eventually RUNNING squeue -h -o %T
	enter 'trap "touch hung-up.'$signal'" EXIT; echo $SLURM_JOB_ID >ready.'$signal
	eventually ready.$signal ls ready.$signal
	kill -$signal "$(pgrep -x srun)"
	soon "its shell is hung up on when srun gets $signal" hung-up.$signal ls hung-up.$signal
	eventually "gone with $signal 0" shown "gone with $signal 0"
	eventually '' squeue -h
done

enter 'salloc bash --norc; echo "salloc gave $?"'
sees 'salloc opens a shell' 'Granted job allocation'
enter 'echo "in a job of $SLURM_NNODES"'
eventually 'in a job of 1' shown 'in a job of 1'
scancel "$(squeue -h -o %i)"
sees 'which is hung up on when the job is cancelled' 'salloc gave 129'

enter 'srun -J behind sh -c '\''touch reading; read -r word; echo "read $word"'\'' &'
eventually reading ls reading
enter 'echo "still $((1 + 1))"'
sees 'an srun in the background leaves the keyboard alone' 'still 2'
enter fg
eventually 1 sh -c 'ps -o stat= -C srun | grep -c +'
enter this
sees 'and takes it in the foreground' 'read this'
