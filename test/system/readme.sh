#!/bin/bash
# The commands of the README and of the quick start, run by an ordinary user.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch

source=$(realpath "$tests/..")
user=()
((EUID != 0)) || user=(setpriv --reuid nobody --regid nogroup --clear-groups)
mkdir -p home/docs bin
install "$SLUICE" home/sluice
install "$source/docs/demo" home/docs
ln -s ../home/sluice bin
chmod -R a+rwX home

# The program is already built, so of `make` only the demo is left to run.
# test/package/clone.sh follows the README with the real one.
install /dev/stdin bin/make <<'END'
#!/bin/sh
[ "$1" != demo ] || exec docs/demo
END

# follow FILE: runs its lines in one shell, leaving said.N and status.N for each.
follow() {
	awk '{ printf "{ %s\n} >said.%d 2>&1; echo $? >status.%d\n", $0, NR, NR }' "$1" >script
	(cd home && env -i HOME="$PWD" PATH="$work/bin:/usr/bin:/bin" ASAN_OPTIONS="${ASAN_OPTIONS:-}" "${user[@]}" bash ../script)
}

sed -n 's/^    //p' "$source/README.md" >commands
follow commands
n=0
while read -r line; do
	n=$((n + 1))
	if [[ $line == make* ]]; then
		target=$(awk '{ print $2 }' <<<"$line")
		check "README: the Makefile has $target" 1 "$(grep -cE "^([a-z-]+ )*$target( [a-z-]+)*:" "$source/Makefile")"
		[[ $target == demo ]] || continue
	fi
	check "README: ${line%%  *}" 0 "$(cat "home/status.$n"; grep -qx 0 "home/status.$n" || cat "home/said.$n")"
done <commands
check "the README's commands ran jobs" 'hello from n1 hello from n2' "$(grep -oh 'hello from n[0-9]' home/said.* | sort | xargs)"

# In the quick start, a command follows "$ ", and its output is beneath it.
sed -n 's/^    \$ //p' "$source/docs/quick-start.md" >commands
awk '/^    \$ / { printf "" >("wanted." ++n); next } sub(/^    /, "") { print >("wanted." n) }' "$source/docs/quick-start.md"
follow commands
n=0
while read -r line; do
	n=$((n + 1))
	pattern=$(sed 's/[][*?\\]/\\&/g; s/\.\.\./*/g' "wanted.$n")
	said=$(sed 's/ *$//' "home/said.$n")
	# shellcheck disable=SC2053 # it is a pattern
	[[ $said == $pattern ]] && said=$(cat "wanted.$n")
	check "quick start: $line" "0 $(cat "wanted.$n")" "$(cat "home/status.$n") $said"
done <commands
check "the quick start has commands" 1 $((n > 10))
