#!/bin/bash
# Wide launches and sbcast go through a tree of 64 hosts, and around those that are dead or hidden.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
# shellcheck source=test/system/hosts.bash
. "$tests/system/hosts.bash"

nodes=(n{01..64})
cat >slurm.conf <<END
TreeWidth=4
SlurmdDebug=debug
NodeName=n[01-64] CPUs=1 RealMemory=100
PartitionName=all Nodes=ALL Default=YES
END
for node in "${nodes[@]:1}"; do add_host "$node"; done
add_hidden_host n01 n02
line=$(sluice up --conf slurm.conf --listen head | grep 'sluice join')
for node in "${nodes[@]}"; do on "$node" sh -c "$line --dir $work/$node --name $node" >/dev/null & done
wait
soon '64 hosts join' 64 sinfo -h -t idle -o %D

# sources JOB WHAT: "NODE SOURCE" for each time that a node got a part of that kind.
sources() { grep "job $1: got a $2" n??/log/node-*.log | sed -E 's,/.* from (the )?, ,'; }
agent() { cat "$work/$1/nodes/$1/agent.pid"; }
sent() { ip -j -s link show lan | grep -oE '"tx":\{"bytes":[0-9]+' | grep -oE '[0-9]+$'; }
# copies_since BYTES SIZE: whether the controller's host sent under half of a copy for each node.
copies_since() {
	local copies=$((($(sent) - $1) / $2))
	((copies >= 4 && copies < 32)) && echo few || echo "$copies"
}
walled() { grep -c 'n40 cannot reach other nodes' /var/lib/sluice/log/controller.log; }
door() { on "$1" ss -Htlnp | awk '!/shepherd/ { print $4 }'; }
ran() { cat ran/* | sort | uniq -c | awk '{ print $2 "=" $1 }' | xargs; }
once() { printf '%s=1\n' "$@" | xargs; }
copied() { sha1sum copy/* | grep -c "^$(sha1sum <file | cut -c1-40)"; }
# Begins with new sessions, so that no node is left out of trees for having been slow.
start_job() {
	[[ -z ${job:-} ]] || { scancel "$job" && finished "$job"; }
	rm -rf ran copy
	mkdir ran copy
	scontrol reconfigure
	eventually 64 sinfo -h -t idle -o %D
	job=$(submit -N64 -o /dev/null --wrap 'sleep 1000')
	await RUNNING "$job"
}
# shellcheck disable=SC2016 # the tasks expand it
step() { BULK=$bulk srun -Q --jobid "$job" --overlap -N64 sh -c 'test ${#BULK} = 120000 && echo $SLURMD_NODENAME >>ran/$SLURMD_NODENAME'; }
bulk=$(head -c 90000 /dev/urandom | base64 -w0)
head -c 2700001 /dev/urandom >file

start_job
before=$(sent)
step
check 'a step runs once on each host' "0 $(once "${nodes[@]}")" "$? $(ran)"
check 'its environment leaves the controller a few times' few "$(copies_since "$before" 120000)"
check 'four nodes get it from the controller' 'n02 n03 n04 n05' "$(sources "$job" launch | awk '$2 == "controller" { print $1 }' | xargs)"
check 'a node behind NAT is nobody'\''s source' 0 "$(sources "$job" launch | grep -c ' n01$')"
check 'a node listens on its own address, after the controller'\''s port' 10.77.0.2:6818 "$(door n02)"

# n07 is on the second of three levels. Its host loses power, so nobody is told.
others=("${nodes[@]:0:6}" "${nodes[@]:7}")
start_job
cut_off n07
crash n07/nodes/n07/agent.pid
before=$(sent)
step &
stepping=$!
soon 'with an inner agent dead, all others run once' "$(once "${others[@]}")" ran
check 'its children go around it' 'n26 n27 n28 n29' "$(grep -l "job $job: going around n07" n2[6-9]/log/node-*.log | cut -c1-3 | xargs)"
check 'and still not to the controller' few "$(copies_since "$before" 120000)"

before=$(sent)
sbcast --jobid "$job" file "$work/copy/%N" &
copying=$!
soon 'sbcast reaches all others meanwhile' 63 copied
check 'the file leaves the controller a few times' few "$(copies_since "$before" 2700001)"
reconnect n07
on n07 sluice up --dir "$work/n07" >/dev/null
wait $stepping
check 'the dead agent runs its part when it is back' "0 $(once "${nodes[@]}")" "$? $(ran)"
wait $copying
check 'and gets the file' '0 64' "$? $(copied)"

# n03 is at the top and is frozen, and n40 can dial nothing but the controller.
start_job
before=$(walled)
on n40 nft 'table inet wall { chain out { type filter hook output priority 0; tcp dport 6818 drop; }; }'
kill -STOP "$(agent n03)"
step &
stepping=$!
soon 'a frozen agent and a firewall hold up nobody else' "$(once "${nodes[@]:0:2}" "${nodes[@]:3}")" ran
check 'the last resort is the controller' $((before + 1)) "$(walled)"
kill -CONT "$(agent n03)"
wait $stepping
check 'what the frozen one relays late starts nothing again' "0 $(once "${nodes[@]}")" "$? $(ran)"

start_job
sbcast --jobid "$job" -w 'n[31-40]' file "$work/copy/%N"
check 'sbcast too falls back on the controller' "0 10 $((before + 2))" "$? $(copied) $(walled)"
sbcast --jobid "$job" -w 'n[41-50]' --treewidth=off file "$work/copy/%N"
check '--treewidth=off takes no tree' "0 20 n3" "$? $(copied) $(sources "$job" piece | cut -c1-2 | sort -u | xargs)"
: >empty
sbcast --jobid "$job" -w 'n[51-54]' --treewidth=1 empty "$work/copy/%N"
check 'an empty file goes down a chain' '0 4' "$? $(find copy -empty | wc -l)"
rejects 'a file that exists is an error from each node' 'n50: cannot write' sbcast --jobid "$job" -w 'n[41-50]' file "$work/copy/%N"
rejects 'a width is checked' 'treewidth' sbcast --jobid "$job" --treewidth=wide file x

echo SlurmdPort=7003 >>slurm.conf
start_job
soon 'SlurmdPort moves the port' 10.77.0.2:7003 door n02
