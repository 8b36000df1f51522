#!/bin/bash
# A busy stream leaves the daemons out, and goes back to them if it has to.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

size() { stat -c %s "$1"; }
send() { head -c 3000000 /dev/urandom | tee -a sent >&3; }
node_port() { ss -Htnp state established | awk '/"srun"/ { sub(/.*:/, "", $4); print $4 }'; }
listening() { ss -Htlnp | grep -c shepherd; }
controller=$(cat "$SLUICE_DIR/controller.pid")

mkfifo input
srun cat <input >got &
srun=$!
exec 3>input
send
eventually 3000000 size got
soon 'the port closes once srun is through it' 0 listening
kill -STOP "$controller"
send &
soon 'the stream flows while the controller stands still' 6000000 size got
kill -CONT "$controller"

nft -f - <<END
table inet lab {
	chain in {
		type filter hook input priority 0
		tcp dport $(node_port) reject with tcp reset
	}
}
END
send
exec 3>&-
wait $srun
check 'it goes on when that connection breaks' 0 $?
check 'and nothing is lost or repeated' "$(cksum <sent)" "$(cksum <got)"

# Only the controller's port is left open.
nft add rule inet lab in tcp flags syn tcp dport != "$(sed 's/.*://' "$SLUICE_DIR/controller.address")" drop
# shellcheck disable=SC2094 # it is only read
check 'a firewall that drops the attempt does no harm' "$(cksum <sent)" "$(srun cat <sent | cksum)"
