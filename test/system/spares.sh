#!/bin/bash
# A shepherd serves one batch job after another, and nothing passes between them.
# shellcheck disable=SC2016 # jobs expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

# Each job writes its shepherd, and then what a job before it might have changed.
cat >light <<'END'
#!/bin/sh
echo $PPID
umask
ulimit -n
echo "${SECRET:-no secret}"
grep -E '^Sig(Ign|Blk)' /proc/self/status
ls /proc/self/fd
cut -d" " -f2- /proc/self/autogroup
END
cat >heavy <<'END'
#!/bin/sh
echo $PPID
setsid sleep 100 &
dd if=/dev/zero of=/dev/null bs=80M count=3
exit 3
END
chmod 755 light heavy

# in_turn ROUNDS FUNCTION...: each submits a job with the options that it is given. They run one after another.
in_turn() {
	local first last i each
	first=$(submit -H -w n1 -o /dev/null --wrap true)
	last=$first
	for ((i = 0; i < $1; i++)); do
		for each in "${@:2}"; do
			last=$($each -w n1 -d "afterany:$last" -J "$each" -o "$each.%j")
		done
	done
	scontrol release "$first"
	recorded "$last"
}
alone() { submit "$@" light; }
light() { submit "$@" light; }
heavy() (umask 077 && ulimit -n 100 && SECRET=1 submit "$@" heavy)
alices() { as alice sbatch --parsable "$@" light; }
shepherds() { head -qn1 "$@" | sort -u; }
shared() { comm -12 <(shepherds "$1".*) <(shepherds "$2".*) | sed -n '1s/.*/some/p'; }
spares() { pgrep -x -r D,R,S,T sluice-spare; }

in_turn 1 alone
in_turn 8 heavy light
check 'jobs of one user share a shepherd' some "$(shared heavy light)"
check 'each finds what it would have found alone' "$(tail -n+2 alone.* | sort -u)" "$(tail -qn+2 light.* | sort -u)"
# The C library keeps the two after the first 31 to itself.
check 'no signal is ignored or blocked' 2 "$(grep -cE '^Sig.*:.0{7}[01][08]0{7}$' alone.*)"
check 'each has its own exit code' 'heavy|3:0 light|0:0' "$(sacct -nPX --name heavy,light -o JobName,ExitCode | sort -u | xargs)"
# used NAME: whether the memory and the bytes read of its batch steps were over 50 MB.
used() {
	sacct -nP --units=M --name "$1" -o JobName,MaxRSS,MaxDiskRead |
		awk -F'|' '$1 == "batch" { print ($2 + 0 > 50 ? "much" : "little"), ($3 + 0 > 50 ? "much" : "little") }' | sort -u
}
check 'and its own usage' 'much much, little little' "$(used heavy), $(used light)"

rm light.*
in_turn 5 light alices
check "a user never gets another's shepherd" '5 ' "$(find . -name 'alices.*' -size +0 | wc -l) $(shared light alices)"

rm light.*
{ cat light && head -c 200000 /dev/zero | tr '\0' '#'; } >bulky
bulky() { submit "$@" bulky; }
reniced() { submit "$@" --wrap 'echo $PPID; echo 19 >/proc/self/autogroup'; }
in_turn 2 bulky light reniced light
check 'one that has held a large script takes no more jobs' 0 "$(for out in bulky.*; do
	[[ $(shepherds "$out") != "$(shepherds "light.$((${out#*.} + 1))")" ]] || echo "$out"
done | wc -l)"
check "nor is a session's niceness passed on" "$(tail -n+2 alone.* | sort -u)" "$(tail -qn+2 light.* | sort -u)"

# It may have one open for a moment.
descriptors() { submit "$@" --wrap 'echo $PPID; ls /proc/$PPID/fd | wc -l'; }
in_turn 8 descriptors
check 'a shepherd keeps no descriptor of an earlier job' '1 1' \
	"$(($(shepherds descriptors.* | wc -l) < 6)) $(tail -qn1 descriptors.* | sort -n | sed -n '1p;$p' | xargs | awk '{ print ($2 - $1 <= 1) }')"

kill_a_spare() { in_turn 1 light && spares | xargs kill -KILL && echo killed; }
eventually killed kill_a_spare
eventually '' spares
check 'a job runs after the spares have been killed' COMPLETED "$(job=$(light -w n1 -o /dev/null) && recorded "$job" && sacct -nPX -j "$job" -o State)"
soon 'spares leave when no work comes' '' spares

printf '#!/bin/sh\necho export SECRET=prolog\n' >prolog
chmod 755 prolog
job=$(submit -w n1 -o /dev/null --wrap 'touch begun; until [ -e go ]; do sleep 0.05; done')
next=$(light -w n1 -d "afterany:$job" -o reconfigured)
eventually begun ls begun
echo "TaskProlog=$PWD/prolog" >>"$LAB/etc/slurm.conf"
scontrol reconfigure
eventually prolog srun -w n1 sh -c 'echo $SECRET'
touch go
finished "$next"
check 'a shepherd from before new settings takes no more jobs' prolog "$(sed -n 4p reconfigured)"
