#!/bin/bash
# The twin takes over from a leader that is killed, frozen or cut off, and no job is lost or doubled.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

# In memory, since a leader whose disk stalls is rightly taken for dead.
mkdir shared
mount -t tmpfs none shared
for host in one two node; do add_host $host; done
printf '%s\n' SlurmctldHost=one 'SlurmctldHost=two(10.77.0.3)' "StateSaveLocation=$PWD/shared" \
	'PartitionName=all Nodes=ALL Default=YES' >slurm.conf
rejects "the second cannot start first" 'start the first SlurmctldHost first' on two sluice up --conf slurm.conf --listen two
line=$(on one sluice up --conf slurm.conf --listen one | grep 'sluice join')
on node sh -c "$line" >/dev/null
sh -c "$line --login" >/dev/null
early=$(submit --hold --wrap true)
on two sluice up >/dev/null
check "commands work on the host that stands by" "$early" "$(on two squeue -h -o %i)"

leader() { scontrol ping | awk '{ print $3 }'; }
pid_on() { on "$1" cat /var/lib/sluice/controller.pid; }
standing_by() { eventually "$early" on "$1" squeue -h -j "$early" -o %i; }
more_than() { (($(wc -l <acknowledged) > $1)) && echo yes; }
progress() { eventually yes more_than $(($(wc -l <acknowledged) + 10)); }
# takes_over WHAT HOST COMMAND...: the time that it takes after the command is shown, and not judged.
takes_over() {
	local start=${EPOCHREALTIME/./}
	"${@:3}"
	soon "$1" "$2" leader
	echo "     after $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
}

long=$(submit -o /dev/null --wrap 'until [ -e go ]; do sleep 0.1; done; exit 7')
await RUNNING "$long"
touch acknowledged
until [[ -e enough ]]; do
	submit -o /dev/null --wrap 'echo $SLURM_JOB_ID >>ran' >>acknowledged 2>>errors
	sleep 0.05 # a pace that one free core keeps up with
done &
submitter=$!

progress
takes_over "the twin takes over from a leader that is killed" two kill -KILL "$(pid_on one)"
on one sluice up >/dev/null
standing_by one
progress
frozen=$(pid_on two)
takes_over "or frozen" one kill -STOP "$frozen"
progress
kill -CONT "$frozen"
standing_by two
check "which stands by when it wakes" one "$(on two scontrol ping | awk '{ print $3 }')"
progress
takes_over "or cut off" two cut_off one
progress
reconnect one
standing_by one
takes_over "or when it is told to" one scontrol takeover
progress
touch enough go
wait $submitter

soon "the queue empties" "$early" squeue -h -o %i
# A command that never reached a controller gives up after a while, which a busy machine may outlast.
check "no submission was refused" '' "$(grep -v 'Unable to contact slurm controller' errors)"
check "every acknowledged job ran exactly once, and no other" '' "$(diff <(sort acknowledged) <(sort ran))"
check "a job that ran through it all has its exit code" 7:0 "$(sacct -nXP -j "$long" -o ExitCode)"

past() { sacct -nXP -S 2021-01-01 -E 2021-02-01 -o JobName | xargs; }
twin_is_missed() { on one sluice doctor | grep -c 'twin: it is not standing by'; }
pass_to() { standing_by "$1"; scontrol takeover; eventually "$1" leader; }
printf '%s\n' 'JobID|JobName|User|Submit|Start|End|State|AllocTRES' '900|old|root|1610000000|1610000000|1610000060|COMPLETED|cpu=1' >old.txt
on one sluice import old.txt >/dev/null
check "a job is purged" "1 jobs were moved to archive." "$(on one sluice purge --older-than 2022-01-01 --archive archive)"
pass_to two
check "the twin knows of a purge" '' "$(past)"
on two sluice import archive >/dev/null
pass_to one
check "and of an archive that was put back" old "$(past)"
standing_by two
soon "the doctor is content with a twin that stands by" 0 twin_is_missed

on two sh -c 'sluice down >/dev/null; rm -r /var/lib/sluice'
soon "and misses one that does not" 1 twin_is_missed
on two sluice up --conf slurm.conf --listen two >/dev/null
history=$(sacct -nXP -o JobID,State)
kill -KILL "$(pid_on one)"
soon "a twin that has lost its disk catches up from a snapshot" two leader
check "with all of history" "$history" "$(sacct -nXP -o JobID,State)"

on one sluice up >/dev/null
pass_to one
rejects "the key is not replaced behind the twin's back" 'with two controllers: let the first lead' on one sluice rekey
on two sh -c 'sluice down >/dev/null; rm -r /var/lib/sluice'
on one sluice down >/dev/null
rejects "nor is the history changed" 'would not learn of this' on one sluice purge --older-than 1day
mv shared/sluice journal.old
line=$(on one sluice rekey | grep 'sluice join')
on two sluice up --conf slurm.conf --listen two >/dev/null
on node sh -c "$line" >/dev/null
sh -c "$line --login" >/dev/null
pass_to two
check "but by the steps that it gives, after which the twin leads as before" node "$(srun -Q hostname)"
