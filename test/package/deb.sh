#!/bin/bash
# The deb, in a bare system.
# shellcheck source=test/package/lib.bash
. "$(dirname "$0")/lib.bash"
bare_root

check "it asks only for the glibc that it was built against" 'libc6 (>= 2.28)' "$(dpkg-deb --field "$dist"/*.deb Depends)"
echo 'another Slurm' >"$root/usr/bin/srun"
rejects "it spares a Slurm that no package owns" "srun is not sluice's" inside root 'dpkg -i /dist/*.deb'
check "which is as it was" 'another Slurm' "$(cat "$root/usr/bin/srun")"
rm "$root/usr/bin/srun"

inside root 'dpkg -i /dist/*.deb' >"$root/log" || cat "$root/log"
check "it needs no other package" 'install ok installed' "$(inside root 'dpkg-query -Wf \${Status} sluice-cluster')"
check "it has pages, completion and a unit" 4 "$(inside root 'ls /usr/share/man/man1/sbatch.1.gz /usr/share/zsh/vendor-completions/_sluice \
	/usr/share/bash-completion/completions/sbatch /usr/lib/systemd/system/sluice.service' | grep -c ^/)"
inside root 'sluice up' >"$root/log" || cat "$root/log"
check "root's job runs" $'root\nCOMPLETED' "$(inside root "$job")"
check "a user's job runs, with nothing set" $'ada\nCOMPLETED' "$(inside ada "$job")"
inside root 'dpkg -i /dist/*.deb && sluice restart' >"$root/log" || cat "$root/log"
check "an upgrade keeps the history" $'root\nada' "$(inside root 'sacct -anXP -o User')"
check "and jobs run after it" $'ada\nCOMPLETED' "$(inside ada "$job")"
inside root 'sluice down && dpkg --purge sluice-cluster' >"$root/log" || cat "$root/log"
check "removal leaves only the cluster's folder" /var/lib/sluice "$(inside root 'find /usr /etc /var/lib -name "*sluice*" -prune -o -lname sluice' | grep -v '^$')"
