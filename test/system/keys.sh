#!/bin/bash
# Over IPv6 alone: tokens expire, each kind of key is replaced, and releases are mixed.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

for host in a door thief; do add_host $host; done
home=/var/lib/sluice
line=$(sluice up --listen fd77::1 | grep 'sluice join')
on a sh -c "$line" >/dev/null
on door sh -c "$line --login" >/dev/null
check "hosts join a controller that listens on IPv6" a "$(on door timeout 60 srun -Q -w a hostname)"
check "status lists who has joined" 'other nodes a login hosts door' "$(sluice status | tail -2 | xargs)"

stale=$(faketime -f -2h sluice token --expires 90)
rejects "an expired token is refused" 'has expired' on thief sh -c "$stale"
rejects "no time is not taken for all time" 'leaves no time' sluice token --expires 0
rejects "a login host makes no tokens" "on the controller's host" on door sluice token

# steal HOST: the thief gets a copy of its folder, and runs its agent.
steal() {
	on "$1" tar -C /var/lib -c sluice 2>/dev/null | on thief sh -c "rm -rf $home; tar -C /var/lib -x"
	on "$1" sluice down >/dev/null
	on thief sluice up >/dev/null
}
finds() { on "$1" sluice doctor | grep -c "$2"; }

sluice backup saved >/dev/null
for host in a door; do
	[[ $host == a ]] && role= || role=--login
	steal $host
	check "a stolen key of $host is served" main "$(on thief sinfo -h -o %R)"
	sluice remove $host
	on $host sh -c "$(sluice token --once) $role" >/dev/null
	on thief sluice down >/dev/null
	on thief sh -c "rm $home/log/*; sluice slurmd -N $host"
	soon "and is not once its host has been removed and has joined again" 1 finds thief 'has been revoked or replaced'
	on thief sluice down >/dev/null
	check "while that host is" a "$(on door timeout 60 srun -Q -w a hostname)"
done
sluice restore saved >/dev/null
on thief sh -c "rm $home/log/*; sluice slurmd -N door"
soon "an earlier backup does not bring a stolen key back" 1 finds thief 'has been revoked or replaced'
on thief sluice down >/dev/null
soon "or forget the new ones" a on door timeout 60 srun -Q -w a hostname

printf '%s\n' 'JobID|JobName|User|Submit|Start|End|State|AllocTRES' '900|old|root|1610000000|1610000000|1610000060|COMPLETED|cpu=1' >old.txt
sluice import old.txt >/dev/null
sluice purge --older-than 2022-01-01 --archive archive >/dev/null
for host in head a; do
	jobs+=("$(submit -w $host -o /dev/null --wrap 'until [ -e go ]; do sleep 0.1; done; exit 3')")
	await RUNNING "${jobs[-1]}"
done
old_key=$(cksum <$home/state/cluster.key)
renewed=$(sluice rekey | grep 'sluice join')
check "rekey changes the cluster's key" 0 "$(cksum <$home/state/cluster.key | grep -cxF "$old_key")"
soon "a host that trusts the old one is told what to do" 1 finds a 'To join again'
rejects "an old token is void" 'another cluster' on thief sh -c "$line --dir /var/lib/x"
on a sh -c "$renewed" >/dev/null
on door sh -c "$renewed --login" >/dev/null
touch go
soon "jobs run on through it" $'3:0\n3:0' on door sacct -nXPD -j "${jobs[0]},${jobs[1]}" -o ExitCode
sluice down >/dev/null
check "an archive from before it comes back, also to a cluster that is down" '1 jobs are back from the archive.' "$(sluice import archive)"
sluice up >/dev/null
check "whole" old "$(sacct -nXP -j 900 -o JobName)"

version=$(sluice --version | grep -oE '[0-9]+\.[0-9]+\.[0-9]+' | head -1)
mkdir next
sed "s/${version//./\\.}/${version//[0-9]/9}/g" bin/sluice >next/sluice
chmod 755 next/sluice
on a next/sluice restart >/dev/null
check "a node of another release runs jobs" a "$(timeout 60 srun -Q -w a hostname)"
soon "and the doctor names it" 1 finds door "^problem: a: it runs sluice ${version//[0-9]/9}, and this is $version"
chmod 644 $home/state/controller.key
soon "from a login host it also checks the controller" 1 finds door 'head: .*controller.key is not private'
chmod 600 $home/state/controller.key

echo SlurmUser=daemon >>$home/slurm.conf
sluice restart >/dev/null
controller=$(<$home/controller.pid)
rejects "SlurmUser cannot restart root's agents" 'nothing was stopped' setpriv --reuid daemon --regid daemon --clear-groups sluice restart

python3 -c "import sqlite3; sqlite3.connect('$home/state/sluice.db').execute('PRAGMA user_version = 999')"
rejects "restart refuses a newer release's database" 'use a newer sluice' sluice restart
check "and neither has stopped the controller" "$controller main" "$(<$home/controller.pid) $(sinfo -h -o %R)"

srun -Q -w a sh -c 'echo $PPID >shepherd; until [ -e over ]; do sleep 0.1; done; echo unread' >/dev/null 2>&1 &
eventually 1 grep -c . shepherd
on a sh -c "sluice down >/dev/null; rm -r $home"
touch over
soon "a step does not wait for ever on a node whose folder is deleted" '' running "$(<shepherd)"

# No controller may ever hold both the new key and an old token, so here none can start.
tokens() { python3 -c "import sqlite3; print(*sqlite3.connect('other/state/sluice.db').execute('SELECT count(*) FROM entries WHERE kind = ?', ['token']).fetchone())"; }
sluice down >/dev/null
sluice up --dir other --listen fd77::1 >/dev/null
before=$(tokens)
sluice down --dir other >/dev/null
sluice up --dir squatter --listen fd77::1 >/dev/null
rejects "a rekey that cannot finish says that the key is new" 'has a new key' sluice rekey --dir other
check "and has left no token" '1 0' "$before $(tokens)"
sluice down --dir squatter >/dev/null
check "one of a cluster that is down says how to start its nodes" 1 "$(sluice rekey --dir other | grep -c 'nodes were not running')"
