#!/bin/bash
# sluice import of a Cluster Toolkit blueprint and of a CycleCloud template.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
blueprint=$tests/cloud/blueprint.yaml template=$tests/cloud/template.txt
import() { "$SLUICE" import "$@" >slurm.conf 2>notes; }
# line FIRST KEY...: those keys of the line that starts so.
line() {
	sed -z 's/ \\\n   //g' slurm.conf | grep "^$1 " | grep -oE '[A-Za-z]+=("[^"]*"|[^ ]*)' | grep -E "^($(IFS='|' && echo "${*:2}"))=" | paste -sd' '
}
left_out() { sed -n '/^Left out/,/^Still/s/^  //p' notes | cut -d' ' -f1-8; }

import "$blueprint" --set project_id=proj
check "a blueprint gives a valid file" "nodes=217 cpus=1200 partitions=batch,mpi" "$("$SLUICE" config check slurm.conf 2>&1)"
check "with its variables put in" "MachineType=e2-standard-4 Image=proj/lab-rocky Zones=europe-west4-a,europe-west4-b Option=--labels=team=genomics" \
	"$(line NodeSet=sweep MachineType Image Zones Option)"
check "and what the modules that it uses give" 'IdleTime=60 Subnet=lab-compute Mount="10.0.0.2:/homes /home nfs defaults"' \
	"$(line NodeSet=sweep IdleTime Subnet Mount Placement)"
check "YAML's merges are followed" "MachineType=n1-standard-8 Spot=yes Gres=gpu:2" "$(line NodeSet=spare MachineType Spot Gres)"
check "the toolkit's defaults hold" "MachineType=c2-standard-60 Static=2 MaxDynamic=10 Placement=compact MaxDistance=2 ThreadsPerCore=1" \
	"$(line NodeSet=fold MachineType Static MaxDynamic Placement MaxDistance ThreadsPerCore)"
check "a reservation's path is taken apart" "ReservationProject=pool Reservation=spring ReservationBlock=b1" "$(line NodeSet=fold 'Reserv.*')"
check "partitions" $'PartitionName=batch Nodes=sweep,spare Default=YES MaxTime=1-0\nPartitionName=mpi Nodes=fold OverSubscribe=EXCLUSIVE' \
	"$(grep ^Partition slurm.conf)"
check "the rest is listed" "odd_nodeset: node set odd: the size of MachineType=q9-odd-3
batch: unknown key Colour
module scratch (filestore)
spare_nodeset: startup_script
fold_nodeset: bandwidth_tier, node_conf.CpuBind
module controller (schedmd-slurm-gcp-v6-controller)" "$(left_out)"
cp slurm.conf clean.conf
sed 's/threads_per_core: 2/threads_per_core: null/' "$blueprint" | import blueprint -
check "a null leaves the machine its threads" MachineType=e2-standard-4 "$(line NodeSet=sweep MachineType ThreadsPerCore)"
{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$blueprint"; } | import blueprint --set project_id=proj -
check "however it was saved" "" "$(diff clean.conf slurm.conf)"
import "$blueprint" --set project_id=$'a\nPrologSlurmctld=/bin/evil'
check "a value stays a value" 0 "$(grep -c ^Prolog slurm.conf)"

echo '{"Subnet": "rg/net/sub", "Keep": true, "Disk": 64, "DataKind": "lustre", "Price": 0.5, "Solvers": 3}' >values.json
import "$template"
check "a template's defaults" 'MachineType=Standard_HB120rs_v3 Zones=westeurope Static=1 MaxDynamic=7 Mount="10.1.0.4:/data /data nfs defaults"' \
	"$(line NodeSet=solver MachineType Zones Static MaxDynamic Mount DiskGB OnIdle)"
check "tightly coupled arrays are compact" "Placement=compact GroupSize=40 MemoryHeldBack=10 ThreadsPerCore=1" \
	"$(line NodeSet=solver Placement GroupSize MemoryHeldBack ThreadsPerCore)"
check "others are not, and have a set for each type" "MachineType=Standard_D8s_v5 Zones=westeurope/2 MaxCores=100 Spot=yes" \
	"$(line NodeSet=render2 MachineType Zones MaxCores Spot MaxPrice Placement ThreadsPerCore)"
check "their partitions" $'PartitionName=solver Nodes=solver Default=YES\nPartitionName=cheap Nodes=render,render2' "$(grep ^Partition slurm.conf)"
check "the rest is listed" "node head
the mount of /home, whose server is not
solver: cluster-init ourtools:default:1.0, cloudinit
render: imagename, cluster-init ourtools:default:1.0
node array desk, which Slurm does not scale" "$(left_out)"
check "and so is what a set lacks" 1 "$(grep -c 'solver: the provider azure needs Project' notes)"
import template --parameters values.json --set solvers=5 "$template"
check "parameters are given" 'Project=rg Subnet=net/sub MaxDynamic=4 OnIdle=deallocate DiskGB=128 Mount="10.1.0.4@tcp:/data /data lustre defaults"' \
	"$(line NodeSet=solver Project Subnet MaxDynamic OnIdle DiskGB Mount)"
check "a price too" MaxPrice=0.5 "$(line NodeSet=render MaxPrice)"

# refused CAUSE KIND TEXT
refused() {
	printf '%b' "$3" >wrong
	rejects "$2: $1" "$1" "$SLUICE" import "$2" wrong
}
group='deployment_groups:\n- modules:\n  - {id: a, source: b, '
array='[cluster c]\n[[nodearray a]]\n'
refused "wrong:2: this is not YAML" blueprint 'a: 1\n\tb: 2\n'
refused "no list of deployment_groups" blueprint ''
refused "no group of compute nodes" blueprint "$group}"
refused "uses z, which is not" blueprint "${group}use: [z]}"
# shellcheck disable=SC2016 # the toolkit's syntax
refused "refers to itself" blueprint 'vars: {v: $(vars.v)}\n'"$group"'settings: {s: $(vars.v)}}'
refused "grows too large" blueprint "vars:\n$(for i in {1..40}; do echo "  v$i: \$(vars.v$((i + 1)))\$(vars.v$((i + 1)))"; done)\n${group}settings: {s: \$(vars.v1)}}"
refused "over the limit" blueprint 'a: &a [*a, *a]'
refused "over the limit" blueprint "$(printf '[%.0s' {1..20000})"
refused "no [cluster NAME]" template 'hello'
refused "extends b, which is not defined" template "${array}Extends = b"
refused "extends itself" template "${array}Extends = a"
refused "is not closed" template "${array}CloudInit = '''"
refused "refers to itself" template "${array}Abstract = \$p\n[parameter p]\nDefaultValue = \$p"
refused "not plain text" template '[\0c\0'
