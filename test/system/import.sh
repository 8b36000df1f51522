#!/bin/bash
# sluice import slurm, from files as Slurm 22.05 writes them. test/moving/run does it from a live one.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
scratch
export SLUICE_DIR=$work/cluster PATH=$work/cluster/bin:$PATH

mkdir site
mkdir -m 750 site/parts
cat >site/slurm.conf <<'END'
ClusterName=old
AuthType=auth/munge
AccountingStorageEnforce=limits
NodeName=far[1-8] NodeAddr=127.0.0.1 CPUs=4 RealMemory=1000
Include parts/partitions.conf
END
echo 'PartitionName=long Nodes=far[1-8] MaxTime=2-0 Default=YES' >site/parts/partitions.conf
echo StoragePass=secret >site/slurmdbd.conf
echo 'required x.so' >site/plugstack.conf
cat >dump <<END
# To edit this file start with a cluster line for the new cluster
Cluster - 'old':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'physics':Description='physics':Organization='science':Fairshare=3:GrpTRES=cpu=12:MaxJobs=4
Parent - 'physics'
User - '$(id -un)':DefaultAccount='physics':DefaultQOS='high':Fairshare=1:QOS='high,normal'
END
sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' dump
printf '%s\r\n' $'\xef\xbb\xbfName|Priority|GraceTime|Preempt|PreemptMode|Flags|UsageThres|UsageFactor|MaxWall|MaxTRESPU' \
	'high|10|00:01:00|low|cluster|DenyOnLimit,Relative|0.5|2.000000|01:00:00|cpu=8' \
	'low|0|00:00:00||cluster|||1.000000||' >qos
tr '|' '\037' >past <<'END'
SubmitLine|JobID|JobIDRaw|User|Account|Start|End|State|ExitCode|AllocTRES|UserCPU|MaxRSS|JobName|NTasks
sbatch --wrap one
two --export=KEY=hush|11|11|ann|physics|1614600000|1614603600|FAILED|1:0|cpu=4|||fit|
|11.batch|11.batch||physics|1614600000|1614603600|FAILED|1:0|cpu=4|01:02.500|1.5M|batch|1
|11.extern|11.extern||physics|1614600000|1614603600|COMPLETED|0:0|cpu=4|00:00:00|0|extern|1
|11.0|11.0||physics|1614600010|1614600020|COMPLETED|0:0|cpu=2|1-00:00:01|2048K|solve|2
|12_[3-5%2]|12|ann|physics|None|1614603600|CANCELLED by 0|0:0||||dropped|
|14|14|ann|physics|1614600000|Unknown|RUNNING|0:0|cpu=1|||runs|
|14.0|14.0||physics|1614600010|1614600020|COMPLETED|0:0|cpu=1|||early|1
END
printf 'Configuration data as of 2021-03-01T12:00:00\nNEXT_JOB_ID             = 20\n' >settings
{ cat past; printf '|%s|%s|ann|physics|1614600000|soon|FAILED|0:0|cpu=1|||x|\n' 15 15 16 16 | tr '|' '\037'; } >bad

move() { "$SLUICE" import slurm "$@"; }
history() { sacct -anP -S 2021-01-01 -E 2022-01-01 -o "$1" | xargs; }

report=$(move --dry-run settings past qos dump site)
check "a dry run reports" "configuration: 8 nodes, 1 partitions, 2 files|accounts: 1 accounts, 1 users and 2 QOS, with their limits|history: 2 jobs with 2 steps, and their usage|next job id: 20" \
	"$(sed -n '2,5s/^  //p' <<<"$report" | paste -sd'|')"
check "what does not carry over" "plugstack.conf Flags=Relative UsageThres=0.5 have not ended (import" \
	"$(grep -oE 'plugstack.conf|Flags=Relative|UsageThres=0.5|have not ended \(import' <<<"$report" | xargs)"
rejects "a dump without its QOS" "show qos" move -n site dump
rejects "a file of another kind" "none of the files" move site site/plugstack.conf
check "each bad row is named" "bad:10 bad:11" "$(move site dump qos bad 2>&1 | grep -oE 'bad:[0-9]+' | xargs)"
check "and nothing has been made" '' "$(ls cluster 2>/dev/null)"

move site dump qos past settings >/dev/null
check "partitions" "long* 2-00:00:00 8" "$(sinfo -h -o '%P %l %D')"
check "secrets stay behind" "parts slurm.conf" "$(cd cluster/etc && echo *)"
check "a private folder stays so" 750 "$(stat -c %a cluster/etc/parts)"
check "limits"  "physics|3|cpu=12|4" "$(sacctmgr -nP show assoc account=physics format=account,share,grptres,maxjobs | head -1)"
check "QOS" "10|00:01:00|low|DenyOnLimit|2.000000|01:00:00|cpu=8" \
	"$(sacctmgr -nP show qos high format=priority,gracetime,preempt,flags,usagefactor,maxwall,maxtrespu)"
steps='11|FAILED||1-00:01:03| 11.batch|FAILED|1|01:02.500|1.50M 11.0|COMPLETED|2|1-00:00:01|2M 12_[3-5]|CANCELLED by 0||00:00:00|'
check "jobs and steps" "$steps" "$(history jobid,state,ntasks,usercpu,maxrss)"
check "a line end in a field" "sbatch --wrap one?two --export=KEY=..." "$(sacct -nPX -j 11 -o submitline)"
hours() { sreport -nP -t hours cluster AccountUtilizationByUser format=login,used users=ann start=2021-01-01 end=2022-01-01; }
check "usage" "ann|4" "$(hours)"

echo 'PartitionName=short Nodes=far1' >>site/parts/partitions.conf
check "a repeat" "2 of those jobs were known already" "$(move --skip-bad-rows site dump qos bad 2>/dev/null | grep -o '2 of.*')"
check "doubles nothing" "$steps ann|4" "$(history jobid,state,ntasks,usercpu,maxrss) $(hours)"
check "takes a changed file, and keeps the old one" "long* short 1" "$(sinfo -h -o %P | xargs) $(wc -l <cluster/etc/parts/partitions.conf.old)"
"$SLUICE" restart >/dev/null
check "the next id outlasts a restart" 20 "$(sbatch --parsable -H -t 1 --wrap true)"
