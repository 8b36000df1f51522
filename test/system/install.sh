#!/bin/bash
# What `make install` writes and spares; the manual pages; completion in real shells.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
umask 022

package=$tests/../exec/package
top=$work/root/opt/sluice
files() { find root ! -type d | sort; }

mkdir -p "$top/bin"
echo 'another Slurm' >"$top/bin/squeue"
rejects "another Slurm's command stops it" "squeue is not sluice's" "$package/install" "$SLUICE" root /opt/sluice
check "before anything is written" root/opt/sluice/bin/squeue "$(files)"
"$package/install" "$SLUICE" root /opt/sluice --no-links >/dev/null
check "--no-links stands beside it" 'sluice squeue: another Slurm' "$(cd "$top/bin" && echo *): $(cat "$top/bin/squeue")"
"$package/uninstall" "$SLUICE" root /opt/sluice >/dev/null
check "uninstall leaves only that" root/opt/sluice/bin/squeue "$(files)"
mv "$top/bin/squeue" "$top/bin/sluice"
rejects "another program named sluice stops it too" "bin/sluice is not sluice's" "$package/install" "$SLUICE" root /opt/sluice
rejects "a relative prefix is refused" "absolute path" "$package/install" "$SLUICE" root opt

(umask 077 && SBATCH_TIMELIMIT=never "$package/install" "$SLUICE" root /opt/sluice --force >/dev/null)
check "--force replaces it" "$("$SLUICE" --version)" "$("$top/bin/sluice" --version)"
check "all can read it, whatever the umask" '' "$(find "$top/bin/sluice" "$top/share" "$top/lib" ! -type l ! -perm -o=r)"
before=$(files)
"$package/install" "$SLUICE" root /opt/sluice >/dev/null
check "it installs over itself" "0 $before" "$? $(files)"
check "the unit names the place without DESTDIR" 'ExecStart="/opt/sluice/bin/sluice" up --dir "/var/lib/sluice"' \
	"$(grep ^ExecStart "$top/lib/systemd/system/sluice.service")"

# Names of long options that begin a line.
options() { grep -oE '^ +(-., )?--[A-Za-z0-9_-]+' | grep -oE -- '--.*' | sort -u; }
lacking=
for command in $("$SLUICE" --help | awk '/^  [a-z]/ { print $1 }'); do
	page=$top/share/man/man1/$command.1
	[[ -L $top/bin/$command ]] || page=$top/share/man/man1/sluice-$command.1
	groff -man -ww -Tascii -P-cbou -rLL=999n "$page" >text 2>>warnings
	lacking+=$("$SLUICE" "$command" --help </dev/null | options | while read -r option; do
		grep -qwe "$option" text || echo "$command $option"
	done)
done
check "every command has a page that groff takes" '' "$(cat warnings)"
check "with every option of its help" '' "$lacking"
check "and those of a verb with its own help" 1 "$(grep -cF '\fB\-\-live' "$top/share/man/man1/sluice-import.1")"
check "every page is made from a table" '' "$(grep -L '^.SH SYNOPSIS' "$top"/share/man/man1/*)"
check "an option reads as it is typed" '-t, --time=TIME' \
	"$(groff -man -Tascii -P-cbou "$top/share/man/man1/sbatch.1" | grep -o -- '-t, --time=[A-Z]*')"

export SLUICE_DIR=$work/cluster PATH=$top/bin:$PATH
printf '%s\n' 'NodeName=n[1-2] NodeAddr=127.0.0.1' 'PartitionName=short Nodes=ALL Default=YES' 'PartitionName=long Nodes=ALL' >slurm.conf
sluice up --conf slurm.conf >/dev/null
job=$(submit --hold --wrap true)
touch my-script.sh

# Each row is what is typed, and the line after one Tab.
cases=(
	'sluice unins|sluice uninstall X'
	'sbatch --partit|sbatch --partition=X'
	'sbatch --parsa|sbatch --parsable X'
	'sluice sbatch --open-mode=a|sluice sbatch --open-mode=append X'
	'srun -p lo|srun -p long X'
	'squeue --partition=long,s|squeue --partition=long,short X'
	'sluice import slu|sluice import slurm X'
	'sluice import slurm --liv|sluice import slurm --live X'
	'sluice provider dele|sluice provider delete X'
	'scontrol reconf|scontrol reconfigure X'
	"scancel |scancel $job X"
	'sbatch -N 2 my-s|sbatch -N 2 my-script.sh X'
	'sbatch --output=my-s|sbatch --output=my-script.sh X'
	'sbatch job.sh --partit|sbatch job.sh --partitX'
)

screen() { tmux -S "$work/$shell.tmux" "$@"; }
last_line() { screen capture-pane -pJ | grep . | tail -1 | sed 's/ *$//'; }

# completes SHELL COMMAND: types each case into that shell.
completes() {
	local shell=$1 row
	screen -f /dev/null new-session -d -x 120 "$2"
	eventually '>' last_line
	for row in "${cases[@]}"; do
		screen send-keys C-u "${row%|*}" Tab X
		soon "$1 completes '${row%|*}'" "> ${row#*|}" last_line
	done
	screen kill-server
}

printf '%s\n' "PS1='> '" ". $top/share/bash-completion/completions/sbatch" >bashrc
completes bash "env HISTFILE= bash --noprofile --rcfile bashrc"
printf '%s\n' "PS1='> '" "fpath=($top/share/zsh/site-functions \$fpath)" 'autoload -U compinit && compinit -uD' 'bindkey -e' >.zshrc
completes zsh "env ZDOTDIR=$work zsh -d"

sluice down >/dev/null
check "with the cluster away, it offers nothing" '' "$(sluice complete sbatch -p '' 2>/dev/null)"
if ((EUID == 0)); then
	install -d -m 700 private
	install "$SLUICE" private/sluice
	hints() { script -qec "$1 up; $1 down" /dev/null | grep -o 'since .* is closed'; }
	check "root learns that others cannot reach the commands" "since $work/private is closed" "$(hints private/sluice)"
	check "unless they can" '' "$(hints sluice)"
fi
"$package/uninstall" "$SLUICE" root /opt/sluice >/dev/null
check "uninstall removes all" '' "$(files)"
