#!/bin/bash
# A real sshd, with a PAM configuration that exists only in this test's mount namespace, lets in
# the users of a node's jobs, whose sessions then belong to those jobs.
# shellcheck source=test/system/lib.bash disable=SC2016 # the sessions expand their own variables
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$(dirname "$0")/hosts.bash"

cp /etc/passwd /etc/group .
for user in alice:4201 bob:4202; do
	echo "${user%:*}:x:${user#*:}:${user#*:}::/:/bin/sh" >>passwd
	echo "${user%:*}:x:${user#*:}:" >>group
done
mkdir pam.d
cat >pam.d/sshd <<END
auth required pam_permit.so
@include site

account required pam_exec.so quiet stdout $work/bin/sluice pam
session required pam_exec.so quiet stdout $work/bin/sluice pam
END
echo 'session optional pam_env.so user_readenv=0 # not user_readenv=1' >pam.d/site
for file in passwd group pam.d; do
	mount --bind "$file" "/etc/$file"
done
export LAB=$work
install -d -m 777 jobs
cd jobs || exit

mknod -m 666 gpu0 c 1 7
mknod -m 666 gpu1 c 1 5
echo "NodeName=node Name=gpu File=$PWD/gpu[0-1]" >gres.conf
cat >slurm.conf <<END
ClusterName=ssh
KillWait=2
GresTypes=gpu
NodeName=node NodeAddr=10.77.0.2 CPUs=1 RealMemory=1000 Gres=gpu:2
NodeName=first NodeHostname=head NodeAddr=127.0.0.1 CPUs=1 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES OverSubscribe=FORCE
END
add_host node
line=$(sluice up --conf slurm.conf --listen head | grep 'sluice join')
on node sh -c "$line" >/dev/null
mkdir /run/sshd
ssh-keygen -q -t ed25519 -N '' -f "$work/key"
on node /usr/sbin/sshd -f /dev/null -h "$work/key" -o "AuthorizedKeysFile=$work/key.pub" -o StrictModes=no \
	-o PidFile=none -o UsePAM=yes

login() {
	ssh -n -F /dev/null -i "$work/key" -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null \
		-o LogLevel=info "$1@10.77.0.2" "cd $PWD; $2" 2> >(grep -v '^Warning: Perm' >&2)
}
# This test has a process namespace of its own.
left() { pgrep -u alice -c -f "^sleep $1"; }
steps() { sacct -nP -j "$1" -o JobName,State | grep ^ssh | xargs; }

soon "the node is up" idle node_state node
soon "root needs no job" root login root 'id -un' # sshd listens only once it is in the background
rejects "a user does" "you have no running job on node" login alice true
elsewhere=$(as alice sbatch --parsable -w first --mem=10 --wrap 'sleep 300')
await RUNNING "$elsewhere"
rejects "on this node" "no running job" login alice true
scancel "$elsewhere"

# sessions_end_with_job HOW: nothing of the job runs on the node but the sessions.
sessions_end_with_job() {
	local job session
	rm -f ready stop
	job=$(as alice sbatch --parsable -N2 --mem=100 --wrap 'trap "" USR1; touch ready; until [ -e stop ]; do sleep 0.1; done')
	await RUNNING "$job"
	rejects "$1: another user stays out" "no running job" login bob true
	login alice 'exec sleep 901' 2>/dev/null &
	session=$!
	login alice '(trap "" TERM HUP; setsid sleep 902 >/dev/null 2>&1 &)'
	soon "$1: a session runs" 1 left 901
	soon "$1: and what another left behind" 1 left 902
	eventually ready ls ready
	scancel --full --signal=USR1 "$job"
	on node sluice restart >/dev/null
	scontrol reconfigure
	check "$1: they outlast the job's signals and the daemons" "alice 2" "$(login alice 'id -un') $(left 90)"
	check "$1: in one step" "ssh|RUNNING" "$(steps "$job")"
	touch stop
	recorded "$job"
	check "$1: they have gone when the job has" 0 "$(left 90)"
	wait "$session"
	check "$1: whose result they leave alone" "COMPLETED|0:0 ssh|COMPLETED" "$(sacct -nPX -j "$job" -o State,DerivedExitCode) $(steps "$job")"
	rejects "$1: and the door is shut" "no running job" login alice true
}

hog='python3 -uc "import time; print(\"began\"); x = b\"x\" * (300 << 20); time.sleep(25); print(\"survived\")"'

# memory_is_limited HOW
memory_is_limited() {
	local job
	job=$(as alice sbatch --parsable -w node --mem=60 --wrap 'sleep 300')
	await RUNNING "$job"
		login alice "$hog >hog.$job" &>/dev/null
	check "$1: a session has the job's memory and no more" began "$(xargs <"hog.$job")"
	scancel "$job"
	recorded "$job"
}

sessions_end_with_job default
memory_is_limited default
job=$(as alice sbatch --parsable -w node --mem=100 --gres=gpu:1 --wrap 'sleep 300')
await RUNNING "$job"
look='grep Cpus_allowed_list /proc/self/status; for gpu in gpu?; do head -c0 $gpu 2>/dev/null && echo $gpu; done; true'
check "a session has the CPUs and devices of the job's steps" "$(as alice srun --jobid "$job" --overlap sh -c "$look" | xargs)" "$(login alice "$look" | xargs)"
sed -i 's/readenv=0/readenv=1/' /etc/pam.d/site
rejects "nobody may choose the variables of root's command" "take user_readenv=1 out of /etc/pam.d/site" login alice true
sed -i 's/readenv=1/readenv=0/' /etc/pam.d/site

scancel "$job"
recorded "$job"

wide=$(as alice sbatch --parsable -N2 --mem=10 --wrap 'sleep 300')
await RUNNING "$wide"
job=$(as alice sbatch --parsable -w node --mem=10 --wrap 'sleep 300')
await RUNNING "$job"
login alice true
check "a login from a job's other node joins that job" "ssh|RUNNING," "$(steps "$wide"),$(steps "$job")"
scancel "$wide" "$job"
recorded "$wide"
recorded "$job"

# Hidden from the node, cgroups cannot be used.
on node sluice down >/dev/null
on node mount -t tmpfs none /sys/fs/cgroup
on node sluice up >/dev/null
soon "the node is back" idle node_state node
sessions_end_with_job "no cgroups"
memory_is_limited "no cgroups"
on node sluice down >/dev/null
sluice down >/dev/null
