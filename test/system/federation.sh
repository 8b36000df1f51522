#!/bin/bash
# Three clusters trust each other, answer -M, and form a federation that outlasts an absent member.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
needs_root
scratch
chmod 777 .

# A loopback address that no other run of this test has.
host=127.$((($$ >> 16) + 1)).$((($$ >> 8) & 255)).$(($$ & 255))
port=16800
for name in ant bee cow; do
	printf '%s\n' "ClusterName=$name" PriorityType=priority/multifactor PriorityWeightAge=10 \
		'NodeName=n1 NodeAddr=127.0.0.1 CPUs=1 RealMemory=100' \
		'PartitionName=all Nodes=n1 Default=YES' "PartitionName=$name Nodes=n1" >$name.conf
	"$SLUICE" up --dir "$work/$name" --conf $name.conf --listen "$host:$((port += 10))" >/dev/null
done
mkdir bin
cp "$SLUICE" bin/sluice # for users who cannot reach the build
for link in ant/bin/*; do [[ -e bin/${link##*/} ]] || ln -s sluice "bin/${link##*/}"; done
PATH=$work/bin:$PATH
export SLUICE_DIR=$work/ant SBATCH_OUTPUT=/dev/null

at() { SLUICE_DIR=$work/$1 "${@:2}"; }
nobody=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
user() { "${nobody[@]}" "$@"; }
other() { setpriv --reuid daemon --regid daemon --clear-groups "$@"; }
trusts() { at "$1" sh -c "$(at "$2" sluice trust "${@:3}")" 2>&1; }
flat() { "$@" 2>&1 | paste -sd'|'; }
status() { "$@" >/dev/null 2>&1; echo $?; }
held() { user sbatch --parsable --hold --wrap true "$@"; }
owner() { echo $(($1 >> 26)); }
idle() { eventually '' squeue -h -M all -t R,CG; }

# requests NAME: how many of that kind the controller has had.
requests() { sdiag | sed -n "s/^\t[A-Z_]*$1 .* count:\([0-9]*\).*/\1/p" | grep . || echo 0; }
job=$(at cow held)
for command in squeue sinfo sacct sshare "scontrol show job $job" "scancel $job"; do at cow sh -c "$command" >/dev/null; done
check "a lone cluster's commands ask for no others" "1 0" "$(at cow requests SUBMIT) $(at cow requests LIST_CLUSTERS)"

# Trust
rejects "an unknown cluster is named" "No cluster 'bee' known" squeue -M ant,bee
rejects "a cluster does not trust itself" "own key" sh -c "$(sluice trust)"
rejects "a key that is cut short is refused" "not a whole key" sh -c "$(at bee sluice trust | cut -c-60)"
rejects "only its owner changes whom it trusts" "as root" user sh -c "$(at bee sluice trust)"
trusts ant bee >/dev/null
rejects "trust in one direction is not enough" "does not trust this cluster" sinfo -M bee
soon "and the other says what may have dialled" yes sh -c "grep -q 'cluster that is not trusted' bee/log/controller.log && echo yes"
check "one command on each is" "This cluster trusts ant." "$(trusts bee ant)"
for pair in "ant cow" "cow ant --admins"; do
	# shellcheck disable=SC2086 # the words are arguments
	trusts $pair >/dev/null
done
check "trust is listed" "bee up no|cow up no" "$(sluice trust --list | awk 'NR > 1 { print $1, $2, $3 }' | paste -sd'|')"
check "and is not passed on" "bee|ant" "$(at bee flat sinfo -h -M all -p all -o %V)"
check "sacctmgr shows the clusters" "ant|$host|16810 bee|$host|16820 cow|$host|16830" \
	"$(sacctmgr -nP show clusters format=cluster,controlhost,controlport | xargs)"

# -M
check "sbatch names the cluster" "Submitted batch job 1 on cluster bee" "$(user sbatch -M bee -H -J far --wrap true)"
check "also for programs" "1;ant" "$(held -M ant -J near)"
check "squeue heads each cluster" "CLUSTER: bee|NAME|far||CLUSTER: ant|NAME|near" "$(flat squeue -M bee,ant -o %j)"
check "SLURM_CLUSTERS is -M" "far bee" "$(SLURM_CLUSTERS=BEE squeue -h -O Name,Cluster | xargs)"
check "JSON is one document" '"near" "far"' "$(squeue -M all --json | grep -oE '"(near|far)"' | xargs -d'\n')"
check "sinfo" "CLUSTER: ant|PARTITION|all*|ant||CLUSTER: cow|PARTITION|all*|cow" "$(flat sinfo -M ant,cow -o %P)"
check "sacct -L" "Cluster,JobName|ant,near|bee,far|cow,wrap" "$(flat sacct -LP -j 1 --delimiter=, -o Cluster,JobName)"
check "scontrol" JobName=far "$(scontrol -M bee show job 1 | field JobName)"
check "scontrol shows several" "CLUSTER: ant|JobName=near|CLUSTER: bee|JobName=far" \
	"$(scontrol -M ant,bee show job | grep -oE 'CLUSTER.*|JobName=.*' | paste -sd'|')"
rejects "and changes one" "name one" scontrol -M all hold 1
check "sshare" "CLUSTER: ant|ant||CLUSTER: bee|bee" "$(sshare -nP -M ant,bee -o Cluster | uniq | paste -sd'|')"
check "why" "Job 1 (far)" "$(sluice why -M bee 1 | grep -o 'Job 1 (far)')"

# What a trusted cluster is believed about
rejects "a user cannot cancel another's job there" "permission denied" other scancel -M bee 1
rejects "root only reads there" "without --admins" scancel -M bee 1
rejects "and runs no job" "without --admins" sbatch -M bee --wrap true
scontrol -M cow update NodeName=n1 Comment=visited
check "unless that is allowed" Comment=visited "$(at cow scontrol show node | field Comment)"
rejects "a uid that it does not know is refused" "unknown on cluster bee" \
	setpriv --reuid 54321 --regid 54321 --clear-groups squeue -M bee
job=$(setpriv --reuid nobody --regid 0 --clear-groups sbatch --parsable -H -M bee --wrap true)
check "a group is not taken on its word" "$(id -g nobody)" "$(squeue -h -M bee -j "${job%;*}" -o %G)"
check "a compute node reads other clusters" far "$(at ant/nodes/n1 user squeue -h -M bee -j 1 -o %j)"
rejects "and no more" "from a compute node" at ant/nodes/n1 user scancel -M bee 1
echo PrivateData=jobs >>bee.conf
at bee scontrol reconfigure
check "PrivateData holds" "far,,," "$(user squeue -h -M bee -j 1 -o %j),$(other squeue -h -M bee),$(squeue -h -M bee),$(other sacct -anX -M bee)"
user scancel -M all --me
check "scancel reaches all" '' "$(user squeue -h -M all)"

# The earliest start
blocker=$(user sbatch --parsable -t 60 --wrap 'sleep 600')
await RUNNING "$blocker"
job=$(user sbatch --parsable -M ant,bee -t 10 --wrap 'sleep 600')
check "sbatch picks an idle cluster" bee "${job#*;}"
soon "where sstat sees it" "${job%;*}.batch" user sstat -nP -M bee -o JobID -j "${job%;*}"
check "else the one that is free first" bee "$(user sbatch --parsable -M ant,bee -t 5 --wrap true | cut -d';' -f2)"
check "sprio" "CLUSTER: ant|CLUSTER||CLUSTER: bee|CLUSTER|bee" "$(flat user sprio -M ant,bee -o %c)"
"${nobody[@]}" sluice web --token-file token >address &
server=$!
eventually 1 grep -c code= address
keyed() {
	curl -s --noproxy '*' "$(sed 's|/#.*||' address)/api/v1/jobs" -H "Authorization: Bearer $(<token)" -H 'Idempotency-Key: k' \
		--data-urlencode script=$'#!/bin/sh\n#SBATCH -M ant,cow -J keyed -t 600 -o /dev/null\nsleep 600' | jq .job
}
job=$(keyed)
eventually RUNNING squeue -h -M cow -n keyed -o %T
check "a repeat finds its job, though another cluster is now the earlier" "$job cow" "$(keyed) $(user squeue -h -M all -n keyed -O Cluster | xargs)"
kill $server
wait $server
user scancel -M cow -n keyed
check "of those that can run it" cow "$(held -M all -p cow | cut -d';' -f2)"
rejects "and says why none can" "cluster bee: " user sbatch -M ant,bee -p cow --wrap true
check "--wait has its exit code" 7 "$(status user timeout 60 sbatch -M cow --wait --wrap 'exit 7')"
# A cluster has a row once it is a second old.
reported() { sreport -P -M ant,cow cluster utilization start=today end=tomorrow format=cluster | tail -n+5 | paste -sd'|'; }
soon "sreport makes one table" "Cluster|ant|cow" reported
user scancel -M all --me
sed -i /PrivateData/d bee.conf
at bee scontrol reconfigure
idle

# A federation
rejects "members must all trust each other" "cluster bee does not trust cow" sacctmgr -i add federation farm clusters=ant,bee,cow
check "and nothing is half done" '' "$(scontrol -M all show federation | grep Federation)"
trusts bee cow >/dev/null
trusts cow bee >/dev/null
rejects "a user makes none" "may not" user sacctmgr -i add federation farm clusters=ant,bee
sacctmgr -iQ add federation farm clusters=ant,bee
at bee sacctmgr -iQ modify federation farm set clusters+=cow
sacctmgr -iQ modify cluster cow set features=big
check "each member knows the federation" "farm|ant|1||ACTIVE farm|bee|2||ACTIVE farm|cow|3|big|ACTIVE" "$(at cow sacctmgr -nP show federation | xargs)"
check "scontrol shows it" "Sibling:    cow:$host:16830 ID:3 FedState:ACTIVE Features:big PersistConnSend/Recv:Yes/Yes Synced:Yes" \
	"$(scontrol show federation | tail -1)"
check "also as another member sees it" 2 "$(scontrol -M bee show federation | grep -c Synced:Yes)"
here=$(user sbatch --parsable -J here -t 60 --wrap 'sleep 600')
await RUNNING "$here"
there=$(user sbatch --parsable -J there -t 60 --wrap 'sleep 600')
await RUNNING "$there"
check "a job stays at home if it can start, else moves, and has its cluster in its id" "1 2" "$(owner "$here") $(owner "$there")"
after=$(held -J after -d "afterok:$there")
check "it follows the job that it waits for" 2 "$(owner "$after")"
rejects "which must be on one cluster" "two clusters" held -d "afterok:$here:$there"
big=$(at bee held -J big --cluster-constraint=big)
check "--cluster-constraint" 3 "$(owner "$big")"
check "squeue is local" here "$(squeue -h -o %j)"
check "unless --federation" "after|big|here|there" "$(flat squeue --federation -h -S j -o %j)"
check "sinfo --federation" "PARTITION CLUSTER all* ant all* bee all* cow" "$(sinfo --federation -p all | awk '{ print $1, $2 }' | xargs)"
check "sacct --federation" "ant|bee" "$(flat sacct --federation -anXP -o Cluster --name here,there)"
check "ids alone find jobs" "here|there" "$(at cow flat squeue -h -S j -o %j -j "$here,$there")"
check "for sacct" "there|big" "$(flat sacct -nXP -o JobName -j "$there,$big")"
user scontrol update JobId="$big" JobName=large
check "for scontrol" JobName=large "$(scontrol show job "$big" | field JobName)"
check "for why" "Job $after (after)" "$(at cow sluice why "$after" | grep -o "Job $after (after)")"
rejects "--local looks no further" "Invalid job id" squeue --local -j "$there"
check "for scancel" "0 here|large" "$(at cow status user scancel "$after" "$there") $(finished "$there" && flat squeue --federation -h -S j -o %j)"
check "for sluice wait" "$there CANCELLED" "$(timeout 60 sluice wait "$there")"
echo FederationParameters=fed_display >>ant.conf
scontrol reconfigure
check "fed_display shows all unasked" "here|large ant|bee|cow" "$(flat squeue -h -S j -o %j) $(flat sinfo -h -p all -o %V)"
check "but for --local" here "$(squeue --local -h -o %j)"
sacctmgr -iQ modify cluster bee set fedstate=drain
check "a draining member gets no job" 3 "$(owner "$(held -J drained)")"
sacctmgr -iQ modify cluster bee set fedstate=active
user scancel -n drained
check "scancel finds a job by name" '' "$(squeue -h -n drained)"

# A member that is away
bee=$(cat bee/controller.pid)
kill -STOP "$bee"
check "a frozen member is named, and the rest listed" \
	"squeue: error: cluster bee cannot be reached: it has not answered for 5 seconds|here|large" "$(flat squeue -h -S j -o %j)"
check "which is a failure" 1 "$(status squeue)"
check "sbatch goes on without it" 3 "$(owner "$(held 2>/dev/null)")"
kill -CONT "$bee"
soon "it is back when it wakes" 0 status squeue
crash bee/controller.pid
rejects "a dead one is named" "cluster bee cannot be reached" sacct -j "$there"
check "and is still a cluster" "ant bee cow" "$(sacctmgr -nP show cluster format=cluster 2>/dev/null | xargs)"
sluice up --dir "$work/bee" >/dev/null
soon "it comes back with its trust and its federation" CANCELLED sh -c "sacct -nXP -o State -j $there | cut -d' ' -f1"

# Submissions while the controllers on their way are killed
submitters=()
for n in 1 2 3 4; do
	until [[ -e enough ]]; do held -M bee -J retried >>acknowledged 2>>"errors.$n"; done &
	submitters+=($!)
done
more_than() { (($(wc -l <acknowledged) > $1)) && echo yes; }
touch acknowledged
for name in bee ant bee; do
	eventually yes more_than $(($(wc -l <acknowledged) + 10))
	crash $name/controller.pid
	sluice up --dir "$work/$name" >/dev/null
done
touch enough
wait "${submitters[@]}"
check "each job that was acknowledged is there once, and no other" '' \
	"$(diff <(cut -d';' -f1 acknowledged | sort) <(squeue -h -M all -n retried -o %i | sort))"

# Leaving
user scancel --me
idle
crash cow/controller.pid
sacctmgr -iQ modify federation farm set clusters-=cow 2>/dev/null
check "a member that is gone can be left out" "ant bee" "$(at bee sacctmgr -nP show federation format=cluster | xargs)"
sluice up --dir "$work/cow" >/dev/null
at cow sacctmgr -iQ delete federation farm 2>/dev/null
check "and cannot change the federation afterwards" "ant bee," "$(sacctmgr -nP show federation format=cluster | xargs),$(at cow scontrol show federation)"
sacctmgr -iQ delete federation farm
check "without a federation, ids are plain again" 0 "$(owner "$(at bee held)")"
at bee sluice backup saved >/dev/null
at bee sluice trust --drop ant
rejects "trust that is dropped ends at once" "does not trust this cluster" squeue -M bee
at bee sluice down >/dev/null
at bee sluice restore saved >/dev/null
at bee sluice up >/dev/null
check "and does not come back with a backup" cow "$(at bee sluice trust --list | awk 'NR > 1 { print $1 }')"
