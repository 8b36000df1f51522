#!/bin/bash
# Cut cables, restarts, a full disk, a damaged database, and floods.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

add_host a
add_host b
add_hidden_host hidden b
home=/var/lib/sluice
mkdir $home
mount -t tmpfs -o size=100m,mode=755 none $home
printf 'KillWait=1\nSlurmUser=daemon\nPartitionName=all Nodes=ALL Default=YES\n' >slurm.conf
echo "RebootProgram=$PWD/reboot" >>slurm.conf
printf '#!/bin/sh\nexport PATH=%s; sluice down; rm %s/nodes/*/spool/boot; sluice up\n' "$PATH" $home >reboot
chmod +x reboot
line=$(ulimit -n 1024; sluice up --conf slurm.conf --listen 10.77.0.1 | grep 'sluice join')
for host in a b hidden; do on $host sh -c "$line" >/dev/null; done
check "the controller is SlurmUser" daemon "$(ps -o user= -p "$(cat $home/controller.pid)")"

srun -Q -w hidden sh -c 'while read -r word; do echo "got $word"; done; exit 6' < <(
	echo one; eventually restarted ls restarted; echo two) >dialogue 2>/dev/null &
step=$!
{ eventually restarted ls restarted; echo three; eventually over ls over; } | {
	script -qec "srun -Q --pty -w hidden sh -c 'tty; read -r word; echo got \$word; exit 8'" /dev/null >screen
	echo $? >over
} &
terminal=$!
eventually 'got one' cat dialogue
eventually 1 grep -c /dev/pts screen
cp bin/sluice bin/next
mv bin/next bin/sluice
on hidden sluice restart >/dev/null
sluice restart >/dev/null
touch restarted
wait $step
check "a step behind NAT goes on through an upgrade of both ends" '6 got one got two' "$? $(xargs <dialogue)"
wait $terminal
check "and so does a terminal" '8 1' "$(cat over) $(grep -c 'got three' screen)"

soon "the other nodes are back" idle sinfo -h -o %t
again=$(submit -w a -o /dev/null --wrap 'echo $$ >>pids; exec sleep 100')
once=$(submit -w a -o /dev/null --no-requeue --wrap 'sleep 100')
await RUNNING "$once"
eventually 1 grep -c . pids
# The timeout is short only for now, as on a busy machine it would also hit nodes that are well.
echo SlurmdTimeout=5 >>slurm.conf
scontrol reconfigure
srun -Q --jobid "$once" --overlap true
cut_off a
soon "a node that is cut off is marked down" 'down*' node_state a
check "its jobs are requeued or fail" $'PENDING\nNODE_FAIL' "$(sacct -nXP -j "$again,$once" -o State | sort -r)"
sed -i /SlurmdTimeout/d slurm.conf
scontrol reconfigure
reconnect a
soon "when it returns, the requeued job runs again" 2 grep -c . pids
soon "and its old run is killed" '' ps -o pid= -p "$(head -1 pids)"
scancel "$again"

job=$(submit -w a -o /dev/null --wrap 'sleep 100')
await RUNNING "$job"
boot=$(on a cat $home/nodes/a/spool/boot)
scontrol reboot ASAP a
check "a reboot waits for the node's jobs" "drng $boot" "$(node_state a | tr -d @) $(on a cat $home/nodes/a/spool/boot)"
scontrol reconfigure
check "and so does a reconfiguration, for a joined node's" RUNNING "$(squeue -h -j "$job" -o %T)"
scancel "$job"
check "then it returns to service from a new boot" 1 "$(srun -Q -w a grep -cvxF "$boot" $home/nodes/a/spool/boot)"

running=$(submit -w b -o /dev/null --wrap 'until [ -e go ]; do sleep 0.05; done; exit 4')
queued=$(submit -o /dev/null -d "afternotok:$running" --wrap true)
await RUNNING "$running"
cat /dev/zero >$home/filler 2>/dev/null
eventually refused refused sbatch --hold --wrap true
rejects "a full disk refuses new jobs clearly" 'is nearly full' sbatch --wrap true
touch go
soon "and those that it has go on" $'FAILED\nCOMPLETED' sacct -nXP -j "$running,$queued" -o State
check "the doctor sees it" 1 "$(sluice doctor | grep -c 'head: the disk .* is nearly full')"
rm $home/filler
soon "it recovers by itself" accepted refused sbatch --hold --wrap true

spool=$home/nodes/a/spool
on a sh -c "cp $spool/[a-z]* . && mount -t tmpfs -o size=10m,mode=711 none $spool && mv boot cgroups $spool"
on a sh -c "cat /dev/zero >$spool/filler" 2>/dev/null
job=$(submit -w a -o /dev/null --no-requeue --wrap 'echo ran >>spared')
soon "a node with a full disk is drained" 'a Spool disk is full' sinfo -hR -o '%N %E'
soon "and its job goes back to the queue" PENDING squeue -h -j "$job" -o %T
on a rm $spool/filler
soon "and runs when there is room" $'NODE_FAIL\nCOMPLETED' sacct -nXPD -j "$job" -o State
check "once" ran "$(cat spared)"

cat >flood.py <<'END'
import os, resource, socket, struct, subprocess, sys

resource.setrlimit(resource.RLIMIT_NOFILE, (4096, 4096))
held = [socket.create_connection(("10.77.0.1", 6817)) for _ in range(1000)]
os.seteuid(65534)
for _ in range(1500):
    held.append(socket.socket(socket.AF_UNIX))
    held[-1].connect("/var/lib/sluice/socket")
    try:
        held[-1].send(struct.pack(">IHI", 6, 12, 0) * 1000 if len(held) % 2 else b"\0")
    except OSError:
        pass
os.seteuid(0)
sys.exit(subprocess.call(sys.argv[1:]))
END
check "floods and silent sockets lock out neither a user nor a node" b \
	"$(python3 flood.py sh -c "nsenter -t ${host_pid[b]} -n -u -m sluice restart >/dev/null; srun -Q -w b hostname")"

sluice down --brief >/dev/null
rejects "with no controller, commands try for a while and then say so" \
	'slurm_load_jobs error: Unable to contact slurm controller' on a squeue
database=$home/state/sluice.db
cp $database whole
printf '\0\0\3\0' | dd of=$database bs=1 seek=60 conv=notrunc status=none
rejects "a newer release's database is refused" 'use a newer sluice' sluice up
head -c 8192 /dev/urandom | dd of=$database bs=4096 seek=1 conv=notrunc status=none
dd if=whole of=$database bs=100 count=1 conv=notrunc status=none
damaged=$(cksum <$database)
rejects "a damaged database is reported" 'malformed' sluice up
check "and not overwritten" "$damaged" "$(cksum <$database)"
: >$database
rejects "nor is an empty one taken for a new cluster" 'missing or empty' sluice up
cat whole >$database
sluice up >/dev/null
check "the whole one still has everything" COMPLETED "$(sacct -nXP -j "$queued" -o State)"

mkdir -p root/usr/local/bin
echo real >root/usr/local/bin/srun
rejects "install spares another Slurm's commands" "srun is not sluice's" sluice install --root root
sluice install --root root --force >/dev/null
check "and else links them all" "$(sinfo)" "$(root/usr/local/bin/sinfo)"
check "its unit starts this folder" 1 "$(grep -c "^ExecStart=.* up --dir \"$home\"" root/etc/systemd/system/sluice.service)"
