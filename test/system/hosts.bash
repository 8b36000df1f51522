# shellcheck shell=bash
# Sourced after lib.bash by tests that need several hosts. Each host has network, host name and
# mount namespaces of its own, on one bridge; the test itself runs on the host "head".
# shellcheck disable=SC2154 # lib.bash sets script and work

# All processes end with the test, as at a power cut, but the cgroups of running jobs would stay.
# A cgroup shows us the ids of our own processes alone.
note_cgroups() {
	find /sys/fs/cgroup -path '*/sluice-*.job_*' -name cgroup.procs -exec grep -ls '^[1-9]' {} + >"$work/cgroups.left" 2>/dev/null
	return 0
}

remove_cgroups() {
	local file step
	[[ -e $work/cgroups.left ]] || return 0
	while read -r file; do
		step=${file%/*}
		[[ ! -d $step ]] || rmdir "$step"
		[[ ${step##*/} != step_* ]] || rmdir "${step%/*}" 2>/dev/null
	done <"$work/cgroups.left"
	return 0
}

needs_root
if [[ $$ != 1 ]]; then
	work=$(mktemp -d)
	trap 'remove_cgroups; rm -rf "$work"' EXIT
	work=$work timeout --foreground -s KILL 900 unshare --net --uts --mount --pid --fork --kill-child --mount-proc "$script"
	exit
fi

trap note_cgroups EXIT
PATIENCE=${PATIENCE:-100}
chmod 755 "$work"
cd "$work" || exit
install -D -m 755 "$SLUICE" bin/sluice
PATH=/var/lib/sluice/bin:$work/bin:$PATH:/usr/sbin
export HOME=$work
declare -A host_pid=()

printf '127.0.0.1 localhost\n10.77.0.1 head\nfd77::1 head6\n' >hosts
mount --bind hosts /etc/hosts
mount -t tmpfs -o mode=755 none /var/lib
mount -t tmpfs -o mode=755 none /run
hostname head
ip link set lo up
ip link add lan type bridge
ip address add 10.77.0.1/16 dev lan
ip address add fd77::1/64 dev lan nodad
ip link set lan up

# on HOST COMMAND...
on() { nsenter -t "${host_pid[$1]}" --net --uts --mount --wd="$PWD" "${@:2}"; }

# bare_host NAME: a host with no network yet, and an empty /var/lib.
bare_host() {
	local ready
	mkfifo "$work/ready"
	unshare --net --uts --mount sh -c "hostname $1; mount -t tmpfs -o mode=755 none /var/lib
		ip link set lo up; echo >'$work/ready'; exec sleep infinity" &
	host_pid[$1]=$!
	disown
	read -r ready <"$work/ready"
	rm "$work/ready$ready"
}

add_host() {
	local n=$((${#host_pid[@]} + 2))
	bare_host "$1"
	ip link add "to-$1" master lan up type veth peer eth0 netns "${host_pid[$1]}"
	on "$1" sh -c "ip address add 10.77.0.$n/16 dev eth0; ip address add fd77::$n/64 dev eth0 nodad; ip link set eth0 up"
	echo "10.77.0.$n $1" >>"$work/hosts"
}

# add_hidden_host NAME GATEWAY: one that can dial out through its gateway, and cannot be dialled.
add_hidden_host() {
	bare_host "$1"
	on "$2" sh -c "ip link add inner up type veth peer eth0 netns ${host_pid[$1]}
		ip address add 192.168.77.1/24 dev inner; echo 1 >/proc/sys/net/ipv4/ip_forward"
	on "$2" nft 'table ip nat { chain out { type nat hook postrouting priority 100; oif eth0 masquerade; }; }'
	on "$1" sh -c 'ip address add 192.168.77.2/24 dev eth0; ip link set eth0 up; ip route add default via 192.168.77.1'
}

cut_off() { on "$1" nft 'table inet cut { chain in { type filter hook input priority 0; iif eth0 drop; }
	chain out { type filter hook output priority 0; oif eth0 drop; }; }'; }
reconnect() { on "$1" nft delete table inet cut; }

# serve_ssh HOST...: lets root in from head.
serve_ssh() {
	local host
	mkdir -p /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f "$work/key"
	for host; do
		on "$host" /usr/sbin/sshd -f /dev/null -h "$work/key" -o "AuthorizedKeysFile=$work/key.pub" \
			-o StrictModes=no -o PidFile=none
	done
	export SLUICE_SSH="ssh -F /dev/null -i $work/key -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=error"
}

node_state() { sinfo -h -N -n "$1" -o %t; }
