#!/bin/bash
# Hosts join by a pasted line or over ssh, are checked by the doctor, and are removed.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

for host in a b c d login; do add_host $host; done
add_hidden_host hidden a
paste_on() { on "$1" sh -c "$2 ${3:-}"; }

sluice up >/dev/null
rejects "nothing listens beyond loopback unasked" 'cannot join the cluster at head' \
	on a sluice join head "sluice1_$(printf 'A%.0s' {1..64})"
line=$(sluice up --listen head | grep 'sluice join')
paste_on a "$line" >/dev/null
check "a pasted line makes a node, with its hardware" "a idle $(nproc)" "$(sinfo -h -n a -o '%N %t %c')"
paste_on b "${line/head:6817/[fd77::1]:6817}" >/dev/null
paste_on hidden "${line/head:/10.77.0.1:}" >/dev/null
paste_on login "$line" --login >/dev/null
serve_ssh c d
sluice up --hosts c,d >/dev/null
check "by name, IPv4, IPv6, from behind NAT and over ssh" 'a b c d head hidden' \
	"$(on login srun -Q -N6 hostname | sort | xargs)"
rejects "a host that ssh cannot reach is named" 'login: could not carry sluice there' sluice up --hosts login

mpicc.openmpi -o probe "$tests/compat/mpi/probe.c"
check "an MPI job runs across hosts" 'size 3, sum of ranks 3, ring 123' "$(
	export OMPI_MCA_pml=ob1 OMPI_MCA_btl=tcp,self OMPI_MCA_btl_tcp_if_include=10.77.0.0/16 OMPI_MCA_mpi_yield_when_idle=1
	timeout 100 srun -Q -w a,b,c ./probe | tail -1
)"

rejects "another host cannot take a name" 'another host has joined as a' paste_on c "$line" '--dir /var/lib/x --name a'
once=$(sluice token --once)
paste_on c "$once" '--dir /var/lib/e --name e' >/dev/null
rejects "a single-use token is spent" 'has been used' paste_on c "$once" '--dir /var/lib/f --name f'
rejects "a cut token is explained" 'not a whole token' paste_on c "${line%?????}" '--dir /var/lib/f'
on d sluice up --dir /var/lib/other --listen 10.77.0.5:7000 >/dev/null
rejects "a token pins its cluster" 'another cluster' paste_on c "${line/head:6817/d:7000}" '--dir /var/lib/f'

diskless=$(sluice token --nodes 'b,x[1-9]')
on b sh -c 'sluice down >/dev/null; rm -r /var/lib/sluice'
paste_on b "$diskless" >/dev/null
check "a diskless node joins again with a new key" b "$(srun -Q -w b hostname)"
rejects "but its token makes no login host" 'only for the compute nodes' paste_on c "$diskless" '--dir /var/lib/f --name x1 --login'
sluice token --withdraw
rejects "a withdrawn token is refused" 'expired or been withdrawn' paste_on c "$line" '--dir /var/lib/f --name f'

check "the doctor finds a sound cluster sound" 'No problems found.' "$(sluice doctor | tail -1)"
check "and says what confines jobs" 1 "$(sluice doctor | grep -ci 'hidden.*memory')"
mkdir -p homes/carol
{ cat /etc/passwd; echo "carol:x:4300:4300::$work/homes/carol:/bin/sh"; } >passwd
sed s/:4300:4300:/:4301:4300:/ passwd >passwd.a
chown 4300 homes/carol
mount --bind passwd /etc/passwd
on a mount --bind passwd.a /etc/passwd
on a mount -t tmpfs none homes
on b chmod 644 /var/lib/sluice/nodes/b/agent.key
on c faketime -f +1h sluice restart >/dev/null 2>&1 &
eventually 1 sh -c 'sluice doctor | grep -c "its clock"'
setpriv --reuid 4300 --regid 4300 --clear-groups sluice doctor >report
for finding in 'a: user carol has uid 4301, and 4300 here' "$work/homes a(rw,sync,no_subtree_check)" \
	'b: /var/lib/sluice/nodes/b/agent.key is not private' 'c: its clock is +3'; do
	check "the doctor says: ${finding/$work/}" 1 "$(grep -cF -- "$finding" report)"
done
rejects "a uid that differs runs nothing" 'no user with uid 4300' setpriv --reuid 4300 --regid 4300 --clear-groups srun -w a true
cut_off login
on login sluice restart >/dev/null 2>&1 &
soon "and that a port cannot be reached" 1 on login sh -c 'sluice doctor | grep -c "port head:6817 cannot be reached"'
reconnect login

job=$(submit -w d -o /dev/null --no-requeue --wrap "echo \$PPID >shepherd; PATH=$PATH sbatch --parsable --hold --wrap true >child; sleep 100")
eventually 1 grep -c . child
sluice remove d
soon "a removed node's jobs end, and those that it vouched for" $'NODE_FAIL\nCANCELLED' sacct -nXP -j "$job,$(cat child)" -o State
soon "and so do their processes" '' running "$(cat shepherd)"
soon "and its key is refused" 1 on d sh -c 'sluice doctor | grep -c "the key of d has been revoked"'
sluice restart >/dev/null
soon "members outlast a restart, and it does not" 'a b c e head hidden' sh -c 'sinfo -h -N -o "%N %t" | sed -n "s, idle$,,p" | xargs'
