# shellcheck shell=bash
# Sourced by each system test, which then also has the recorded cases' helpers.
set -u
suite=$(basename "$0" .sh)
script=$(readlink -f "$0")
tests=${script%/*/*}
export SLUICE=${SLUICE:-$tests/../sluice} LC_ALL=C TZ=UTC
# shellcheck source=/dev/null
. "$tests/compat/lib.sh"

# check WHAT WANTED GOT
check() {
	if [[ $2 == "$3" ]]; then
		echo "ok   $suite: $1"
	else
		printf 'FAIL %s: %s\n     wanted: %s\n     got:    %s\n' "$suite" "$1" "$2" "$3"
	fi
}

# soon WHAT WANTED COMMAND...: checks that the command comes to print that.
soon() {
	eventually "${@:2}" >/dev/null
	check "$1" "$2" "$("${@:3}" 2>&1)"
}

# rejects WHAT CAUSE COMMAND...: checks that it fails, and that its error has that text.
rejects() {
	local said
	said=$("${@:3}" 2>&1) && said="accepted: $said"
	[[ $said != accepted:* && $said == *"$2"* ]] && said=$2
	check "$1" "$2" "$said"
}

needs_root() {
	((EUID == 0)) || { echo "skip $suite: it needs root"; exit 0; }
}

# in_lab [FOLDER]: goes on beside a four-node cluster, in a folder that all can write.
# FOLDER, relative to test/system, holds an extra.conf and files to put beside it.
# shellcheck disable=SC2120 # the folder is optional
in_lab() {
	needs_root
	[[ -n ${LAB:-} ]] || exec "$tests/lab/lab" sluice ${1:+--with "$tests/system/$1"} -- "$script"
	install -d -m 777 "$LAB/work"
	cd "$LAB/work" || exit
}

# scratch: goes on in a new folder; clusters in it are stopped when the test ends.
scratch() {
	work=$(mktemp -d)
	chmod 755 "$work"
	trap 'clean_up' EXIT
	cd "$work" || exit
}

clean_up() {
	find "$work" -name controller.pid -printf '%h\0' | xargs -0 -r -n1 "$SLUICE" down --dir >/dev/null
	rm -rf "$work"
}

# running PID: prints something while any thread of that process lives.
running() { ps -L -o stat= -p "$1" | sed /Z/d; }

# crash PIDFILE: kills that daemon outright, and waits until all its threads have gone.
crash() {
	local pid
	pid=$(cat "$1")
	kill -KILL "$pid"
	eventually '' running "$pid"
}
