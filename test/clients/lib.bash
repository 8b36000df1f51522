# shellcheck shell=bash
# Sourced by the tests of `make test-clients`. Each runs a program as its makers ship it.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
export PATIENCE=${PATIENCE:-120} LC_ALL=C.UTF-8

# from_conda: goes on with `python` as that of the clients from conda-forge.
from_conda() {
	[[ -n ${LAB:-} ]] && return
	PATH=$("$tests/conda" clients python=3.12 submitit dask-jobqueue parsl)/bin:$PATH ||
		{ echo "FAIL $suite: it cannot be installed"; exit 1; }
}

# beside_cluster: goes on in a lab, with the files of the folder named after this test.
beside_cluster() {
	in_lab
	export HOME=$PWD USER=root
	cp "$tests/clients/$suite"/* .
}

# logged COMMAND...: prints its exit status, and keeps its output in the file `log`,
# whose end is shown if CLIENT_LOGS is set.
logged() {
	timeout 600 "$@" >log 2>&1
	echo "exit $?"
	[[ -z ${CLIENT_LOGS:-} ]] || tail -n 40 log >&2
}

# states [SACCT-OPTION...]: how many jobs are in each state, as "2 COMPLETED 1 FAILED".
states() { sacct -anXP -o State "$@" | cut -d' ' -f1 | sort | uniq -c | xargs; }

deb_version() { dpkg-query -Wf '${Version}' "$1" | sed 's/[-+].*//'; }
python_version() { python -c 'import sys, importlib.metadata as m; print(m.version(sys.argv[1]))' "$1"; }

# listed NAME VERSION: docs/compatibility.md has the client, and here is what ran.
listed() {
	check "the manual lists it (here: $2)" 1 "$(grep -c "^| $1 | [0-9]" "$tests/../docs/compatibility.md")"
}

# said TOPIC: what follows "said TOPIC" in the log.
said() { sed -n "s/^said $1 \(.*[^ ]\) *$/\1/p" log; }
