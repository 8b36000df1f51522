#!/bin/bash
# Import, sreport, mybalance, PrivateData, purge and archive, backup and restore.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab books

sacctmgr -iQ add account physics grptresmins=cpu=60000 description="Curie's lab: 1"
sacctmgr -iQ add account arts
sacctmgr -iQ add user alice account=physics
sacctmgr -iQ add user bob account=arts

# As a spreadsheet saves it: a byte order mark and CRLF.
printf '\xef\xbb\xbf' >past
printf '%s\r\n' 'JobID|JobName|User|Account|Start|End|State|ExitCode|AllocTRES' \
	'11|a|b|alice|physics|2021-03-01T23:30:00|2021-03-02T01:30:00|COMPLETED|0:0|cpu=4,gres/gpu=1,mem=1G' \
	'11.batch|batch||physics|2021-03-01T23:30:00|2021-03-02T01:30:00|COMPLETED|0:0|cpu=4' \
	'12_3|long|bob|arts|2021-02-01T00:00:00|2021-04-01T00:00:00|CANCELLED by 0|0:15|cpu=64' \
	'13|left|carol|closed|2021-03-05T00:00:00|2021-03-05T01:00:00|FAILED|2:0|cpu=1' \
	'14|runs|bob|arts|2021-03-05T00:00:00|Unknown|RUNNING|0:0|cpu=1' >>past
{ cat past; echo '15|x|bob|arts|2021-03-05T00:00:00|soon|FAILED|2:0|cpu=1'; } >bad
history() { sacct -anPX -S 2021-01-01 -E 2022-01-01 -o "${1:-jobid}" | xargs; }
rejects "a bad row is named" "bad:7: End" "$SLUICE" import bad
check "and nothing of its file is taken" "" "$(history)"
check "an import counts its jobs" "Imported 3 jobs; 0 were known already." "$("$SLUICE" import past | head -1)"
check "a repeat adds nothing" "Imported 0 jobs; 3 were known already." "$("$SLUICE" import - <past | head -1)"
check "sacct has them" "11|a|b|0:0 12_3|long|0:15 13|left|2:0" "$(history jobid,jobname,exitcode)"
rejects "only an administrator imports" "may not" as alice sluice import past

hours() { sreport -nP -t hours cluster AccountUtilizationByUser format=account,login,used "$@" | xargs; }
march='root||47625 arts||47616 arts|bob|47616 closed||1 closed|carol|1 physics||8 physics|alice|8'
check "a month's usage" "$march" "$(hours start=2021-03-01 end=2021-04-01)"
check "a job is split at midnight" "physics|alice|6" "$(hours start=2021-03-02 end=2021-03-03 users=alice)"
check "GPU hours" "physics|alice|2" "$(hours -T gres/gpu start=2021-01-01 end=2022-01-01 users=alice)"
check "the top user" "bob|90624" "$(sreport -nP -t hours user top topcount=1 start=2021-01-01 end=2022-01-01 format=login,used)"
check "jobs by size" "lab|root|2|1|100.00%" "$(sreport -nP job sizes grouping=50 printjobcount start=2021-01-01 end=2022-01-01)"
check "imported usage counts against a grant" "physics|cpu|1000.0|8.0|8.0|0.0|992.0|physics" "$(as alice mybalance -nP)"

held=$(as bob sbatch --parsable -H -o /dev/null --wrap true)
check "others' jobs are private" "" "$(as alice squeue -h)"
check "one's own are not" "$held" "$(as bob squeue -h -o %i)"
check "so is their past" "11" "$(as alice sacct -anPX -S 2021-01-01 -o jobid)"
check "and their usage" "alice" "$(as alice sreport -nP user top start=2021-01-01 end=2022-01-01 format=login)"
check "and who they are" "alice" "$(as alice sacctmgr -nP show user format=user)"
sacctmgr -iQ add coordinator account=arts names=alice
check "but not from their coordinator" "$held" "$(as alice squeue -h -o %i)"

sacctmgr dump file=site
sacctmgr -iQ modify account physics set description=other
sed 's/$/\r/' site >site.crlf
sacctmgr -iQ load site.crlf
check "a dump keeps quotes and colons" "Curie's lab: 1" "$(sacctmgr -nP show account physics format=descr)"
printf '%s\n' "Account - 'new'" "Account - 'worse':MaxJobs=many" >site.bad
rejects "a bad line of a dump is named" "line 2" sacctmgr -i load site.bad
check "and none of it is loaded" "" "$(sacctmgr -nP show account new)"

check "old jobs are archived" "2 jobs were moved to old." "$("$SLUICE" purge --older-than 2021-03-10 --archive old)"
check "and leave sacct" "12_3" "$(history)"
check "but not sreport" "$march" "$(hours start=2021-03-01 end=2021-04-01)"
rejects "a file is not taken for an archive" "not an archive" "$SLUICE" purge --older-than 1day --archive past
"$SLUICE" import old >/dev/null
check "an archive comes back" "11 12_3 13" "$(history)"
check "without being counted again" "$march" "$(hours start=2021-03-01 end=2021-04-01)"

once=$(as alice sbatch --parsable -H -o /dev/null --wrap 'echo ran >>runs')
"$SLUICE" backup saved >/dev/null
scontrol release "$once"
recorded "$once"
scancel "$held"
last=$(sbatch --parsable -H --wrap true)
sacctmgr -iQ add account later
head -c 9000 saved >short
rejects "a damaged backup is refused" "cannot be restored" "$SLUICE" restore short
"$SLUICE" restore saved >/dev/null
check "a restore takes back the accounts" "arts physics root" "$(sacctmgr -nP show account format=account | xargs)"
check "and the queue, but for what has run since" "$held" "$(squeue -h -o %i)"
check "ids are not given twice" "$((last + 1))" "$(sbatch --parsable -H --wrap true)"
check "usage is kept" "8.0" "$(as alice mybalance -nP | cut -d'|' -f4)"
