#!/bin/bash
# The autoscaler drives gce and azure, through scripts in place of gcloud and az whose machines are
# namespaces that run the real boot script. A spot machine is shut down, and the twin takes over.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

mkdir shared vms
mount -t tmpfs none shared
for host in one two g-1 a-1; do
	add_host $host
	echo "${host_pid[$host]}" >$host.host
done

# A machine's process 1. Asked to, it begins a shutdown with the job, and has yet to reach the agent.
cat >bin/first-process <<'END'
#!/bin/bash
for folder in /var/lib /usr/local; do mount -t tmpfs -o mode=755 none $folder; done
mkdir -p /usr/local/bin /var/lib/etc
cp /etc/{passwd,group,nsswitch.conf,hosts} /var/lib/etc
mount --bind /var/lib/etc /etc
sh "$1.sh"
until [[ -e shut-down ]]; do sleep 0.1; done
kill -TERM $(<victims)
rm shut-down
exec sleep infinity
END
cat >bin/machine <<'END'
#!/bin/bash
if [[ $1 == on ]]; then
	setsid nsenter -t "$(<"$2.host")" --net --uts unshare --mount --pid --fork --kill-child --mount-proc first-process "$2" &>>"$2.console" &
	echo $! >"$2.pid"
else
	kill -KILL "$(<"$2.pid")"
	rm "vms/$2"
fi
END
cat >bin/gcloud <<'END'
#!/bin/bash
cd "$HOME" && echo "$*" >>arguments
case "$2 $3" in
"instances list") cat vms/g-* 2>/dev/null | jq -s . ;;
"instances delete") machine off "${@: -1}" ;;
"instances create")
	[[ $* =~ --zone=([^ ]*) && ${BASH_REMATCH[1]} == *c ]] || { echo "ERROR: ZONE_RESOURCE_POOL_EXHAUSTED" >&2; exit 1; }
	[[ $* =~ startup-script=([^ ,]*) ]] && cat "${BASH_REMATCH[1]}" >"$4.sh"
	machine on "$4"
	[[ $* =~ sluice-cluster=([^ ,]*) ]] && jq -n --arg name "$4" --arg cluster "${BASH_REMATCH[1]}" \
		'{$name, zone: "us-east1-c", status: "RUNNING", labels: {"sluice-cluster": $cluster, "sluice-set": "g"}}' >"$4.new"
	mv "$4.new" "vms/$4"
	echo '[{"name": "make", "status": "DONE"}]' ;;
esac
END
cat >bin/az <<'END'
#!/bin/bash
cd "$HOME" && echo "$*" >>arguments
id=${3#--url=} && id=${id%\?*} && name=${id##*/}
case "$2 $3" in
*=put*)
	jq --arg id "$id" --arg name "$name" '. + {$id, $name} | .properties.instanceView.statuses = [{code: "PowerState/running"}]' \
		"${4#--body=@}" >"$name.new"
	jq -r .properties.osProfile.customData "$name.new" | base64 -d >"$name.sh"
	machine on "$name"
	mv "$name.new" "vms/$name" ;;
*=delete*) machine off "$name" ;;
*virtualMachines*) cat vms/a-* 2>/dev/null | jq -s '{value: .}' ;;
*) echo '{"id": "/subscriptions/s/resourceGroups/r", "location": "westus"}' ;;
esac
END
chmod +x bin/*
echo '{"name": "g-9", "zone": "us-east1-c", "status": "RUNNING"}' >vms/g-9

both="MachineType=m CPUs=1 Memory=100 MaxDynamic=1 Spot=yes IdleTime=UNLIMITED Binary=$work/bin/sluice"
cat >slurm.conf <<END
SlurmctldHost=one
SlurmctldHost=two
StateSaveLocation=$work/shared
TaskPlugin=task/none
NodeSet=g Provider=gce $both Image=i Zones=us-east1-b,us-east1-c
NodeSet=a Provider=azure $both Image=/i Project=r Subnet=n/s
PartitionName=p Nodes=g,a Default=YES
END
line=$(on one sluice up --conf slurm.conf --listen one | grep 'sluice join')
sh -c "$line --login" >/dev/null
runs() { sacct -nPXD -j "$1" -o State | xargs; }

# shellcheck disable=SC2016 # it is for the job
job=$(submit -C gce -o /dev/null --wrap 'trap "exit 0" TERM; /usr/local/bin/srun hostname >>ran; echo $PPID $$ >victims
	until [ -e over ]; do sleep 0.1; done')
soon "a job runs on a new gce machine, in the zone that has room" 1 grep -c . victims
touch shut-down
soon "a shutdown requeues it, though it exits with 0" "NODE_FAIL RUNNING" runs "$job"
soon "and it runs again" "g-1 g-1" xargs -a ran

on two sluice up --conf slurm.conf --listen two >/dev/null
eventually "$job" on two squeue -h -o %i
kill -KILL "$(on one cat /var/lib/sluice/controller.pid)"
touch over
soon "the twin sees it to its end" "NODE_FAIL COMPLETED" runs "$job"
check "and makes an azure machine" a-1 "$(timeout 100 srun -Q -C azure hostname)"
scontrol power down g-1,a-1
soon "it deletes both, and nobody else's" g-9 ls vms
soon "the nodes are off" "2 idle~" sinfo -h -o '%D %t'
check "no argument had a token" "2 0" "$(grep -ho "^join() { printf '%s.n' [^ ]*" g-1.sh a-1.sh | sed "s/.* //; s/'//g" | tee tokens | grep -c .) $(grep -cFf tokens arguments)"
