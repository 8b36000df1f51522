#!/bin/bash
# The rpm and the tarball, in a system of nothing but glibc 2.28 and BusyBox.
# shellcheck source=test/package/lib.bash
. "$(dirname "$0")/lib.bash"

machine=$(uname -m)
sysroot=$("$tests/conda" sysroot "sysroot_linux-${machine/x86_64/64}=2.28")/$machine-conda-linux-gnu/sysroot
mkdir -p "$root"/{bin,etc,opt,root,usr/bin}
cp -aL "$sysroot/lib64" "$root"
ln -s lib64 "$root/lib"
cp "$(command -v busybox)" "$root/bin"
chroot "$root" /bin/busybox --install -s /bin
echo root:x:0:0::/root:/bin/sh >"$root/etc/passwd"
echo root:x:0: >"$root/etc/group"
echo '127.0.0.1 localhost' >"$root/etc/hosts"
mount_system
under=()
old() { "${under[@]}" env -i PATH=/usr/bin:/bin HOME=/root "$(command -v chroot)" "$root" /bin/sh -c "$1" 2>&1; }
newest_glibc() { grep -oE 'GLIBC_[0-9.]+' | cat - <(echo GLIBC_2.28) | sort -V | tail -1; }
check "the system has glibc 2.28" 'version 2.28' "$(old /lib64/libc.so.6 | grep -om1 'version 2\.[0-9]*')"

tar -C "$root/opt" --strip-components=1 -xf "$dist"/*.tar.gz
check "the tarball asks for no newer symbol" GLIBC_2.28 "$(objdump -T "$root/opt/bin/sluice" | newest_glibc)"
check "and for no library but glibc's" 'libc libdl libpthread libutil' \
	"$(objdump -p "$root/opt/bin/sluice" | sed -n 's/ *NEEDED *\(lib[^.]*\).*/\1/p' | sort | xargs)"
check "it runs a job where it is unpacked" $'root\nCOMPLETED' \
	"$(old "PATH=/opt/bin:\$PATH; sluice up --nodes 2 >/dev/null && $job; sluice down >/dev/null")"
lacking=pidfd_open,clone3,close_range
under=(strace -fqq --seccomp-bpf -o "$root/calls" -e "trace=$lacking" -e "inject=$lacking:error=ENOSYS")
check "and without the calls that Linux 4.18 lacks" $'root\nCOMPLETED' \
	"$(old "PATH=/opt/bin:\$PATH; sluice up >/dev/null && $job; sluice down >/dev/null")"
check "which it did try" 'close_range pidfd_open' "$(grep -oE 'close_range|pidfd_open' "$root/calls" | sort -u | xargs)"
under=()

rpm=(rpm --root "$root" --nodeps --nosignature)
check "the rpm asks for no newer glibc" GLIBC_2.28 "$(rpm -qp --requires "$dist"/*.rpm | newest_glibc)"
echo 'another Slurm' >"$root/usr/bin/srun"
rejects "it spares a Slurm that no package owns" "srun is not sluice's" "${rpm[@]}" -i "$dist"/*.rpm
rm "$root/usr/bin/srun"
"${rpm[@]}" -i "$dist"/*.rpm >"$root/log" 2>&1 || cat "$root/log"
check "it installs and runs a job" $'root\nCOMPLETED' "$(old "sluice up >/dev/null && $job; sluice down >/dev/null")"
"${rpm[@]}" -e sluice-cluster >"$root/log" 2>&1 || cat "$root/log"
check "removal leaves no command" '' "$(ls "$root/usr/bin")"
