# shellcheck shell=bash
# Sourced by the tests of the vendors' programs. They go on in a network namespace that has
# only loopback, beside the stand-in.
here=$(dirname "$(readlink -f "$0")")
[[ -n ${CUT_OFF:-} ]] || CUT_OFF=1 exec unshare --net --map-root-user "$0"
# shellcheck source=test/system/lib.bash
. "$here/../system/lib.bash"
driver=$(cd "$tests/.." && realpath "${BUILD:-build}/test/cloud/order")
ip link set lo up
unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY all_proxy
scratch
export HOME=$work LABEL=sluice-test

openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
	-keyout key.pem -out cert.pem 2>/dev/null
limits() { echo "$1" >limits.json; }
limits '{}'
"$here/standin.py" "$work" 2>requests &
trap 'kill $!; [[ -z ${KEEP:-} ]] || cp -r "$work" "$KEEP"; clean_up' EXIT
PATIENCE=120 eventually made ls -d made >/dev/null

# record PROGRAM: notes the arguments of each call of it.
record() {
	local real
	real=$(command -v "$1") || { echo "FAIL $suite: $1 is not on the PATH"; exit 1; }
	mkdir -p bin
	printf '#!/bin/sh\necho "$*" >>%q\nexec %q "$@"\n' "$work/arguments" "$real" >"bin/$1"
	chmod +x "bin/$1"
	PATH=$work/bin:$PATH
}

order() { "$driver" "$work" "$@" 2>>messages | paste -sd,; }
# The same, without the names: which machines are the unlucky ones is not fixed.
tally() { "$driver" "$work" "$@" 2>>messages | cut -d' ' -f2- | sort | paste -sd,; }
made() { jq -cr "$2" "made/$1.json" | paste -sd' '; }
