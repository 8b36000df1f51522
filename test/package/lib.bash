# shellcheck shell=bash
# Sourced by the tests of `make test-package`, each of which works in a root of its own.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/../system/lib.bash"
needs_root

# Private namespaces take the mounts and processes with them when the test ends.
if [[ -z ${root:-} ]]; then
	root=$(mktemp -d)
	export root
	trap 'rm -rf --one-file-system "$root"' EXIT
	unshare --mount --pid --fork --kill-child --mount-proc "$script"
	exit
fi
chmod 755 "$root"
source=$(realpath "$tests/..")
dist=$source/${BUILD:-build}/dist
cache=${SLUICE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/sluice}

mount_system() {
	mkdir -p "$root"/{dev,proc,sys,tmp,dist}
	mount --rbind /dev "$root/dev"
	mount -t proc proc "$root/proc"
	mount --rbind /sys "$root/sys"
	mount --bind -o ro "$dist" "$root/dist"
	chmod 1777 "$root/tmp"
}

# bare_root: the least of this system's release that debootstrap makes, and a user ada.
bare_root() {
	if [[ ! -d $cache/root ]]; then
		mkdir -p "$cache"
		rm -rf --one-file-system "$cache/root.new"
		debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$cache/root.new" >"$cache/root.log" ||
			{ echo "FAIL $suite: debootstrap failed; see $cache/root.log"; exit 1; }
		mv "$cache/root.new" "$cache/root"
	fi
	cp -a "$cache/root/." "$root"
	cp /etc/{hosts,resolv.conf} "$root/etc"
	mount_system
	chroot "$root" useradd --create-home --shell /bin/bash ada
}

# inside USER SCRIPT: runs it in the root, as after that user's login.
inside() {
	env -i "$(command -v chroot)" "$root" /bin/su --login "$1" --command "$2" 2>&1
}

# A job on whichever cluster the commands find. It prints its user and its end.
# shellcheck disable=SC2034 # the tests use it
job='cd /tmp && job=$(sbatch --parsable --wait -o "out.%j" --wrap "srun id -un") && cat "out.$job" && sacct -nXP -j "$job" -o State'
