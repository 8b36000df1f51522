#!/bin/bash
# What monitoring tools read: sdiag, scontrol show, loads, and a past job's record.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

counts() { sdiag --json | jq -r ".statistics | [$1] | join(\" \")"; }
past() { sacct -nPX -j "$1" -o "$2"; }

rejects "a user cannot reset" "only an operator" as alice sdiag --reset
check "root can" "Reset scheduling statistics" "$(sdiag -r)"
sacctmgr -i add qos short grpjobs=7 &>/dev/null
sacctmgr -i add account optics grptres=cpu=15 &>/dev/null
sacctmgr -i add user alice account=optics qos=short >/dev/null
long=$(as alice sbatch --parsable -N3 --exclusive -t 30 --wrap 'sleep 300')
await RUNNING "$long"
wide=$(submit -N4 --exclusive -t 30 --wrap true)
short=$(as bob sbatch --parsable -t 1 --export=ALL,TOKEN=hush --wrap 'exit 3')
held=$(submit -H -a 1-5 --wrap true)
recorded "$short"
scancel "$held"
check "jobs are counted" "8 2 1 5 0 1 1 1" "$(counts '.jobs_submitted, .jobs_started, .jobs_completed,
	.jobs_canceled, .jobs_failed, .jobs_pending, .jobs_running, .bf_backfilled_jobs')"
check "passes and commits are timed" "true true" "$(counts '.schedule_cycle_max > 0, .commit_max > 0')"
check "requests are counted by type" 4 "$(sdiag | sed -nE 's/^\tSUBMIT .*count:([0-9]+) .*/\1/p')"
check "and by user" "root alice bob" "$(sdiag -i | sed -n '/by user/,$ s/^\t\([a-z]*\) .*/\1/p' | xargs)"
scontrol reconfigure
check "counts outlast a reconfiguration" 8 "$(counts .jobs_submitted)"
sdiag -r >/dev/null
check "a reset keeps the total of backfilled jobs" "0 0 1" "$(counts '.jobs_submitted, .bf_last_backfilled_jobs, .bf_backfilled_jobs')"

check "Flags" "SchedMain SchedBackfill" "$(past "$long,$short" Flags | xargs)"
check "--flags" "$short" "$(sacct -anPX --flags=SchedBackfill -o JobID)"
rejects "an unknown flag" SchedBackfill sacct --flags=Fast
check "SubmitLine hides exported values" "sbatch --parsable -t 1 --export=ALL,TOKEN=... --wrap exit 3" "$(past "$short" SubmitLine)"
check "--env-vars" USER=alice "$(as alice sacct --env-vars -j "$long" | grep '^USER=')"
check "but not another user's" NONE "$(as bob sacct -n --env-vars -j "$long")"

books=$(scontrol -o show assoc_mgr flags=assoc accounts=optics users=nobody)
check "an account's limit and use" "GrpTRES=cpu=15(12) GrpJobs=N(1)" "$(field GrpTRES <<<"$books" | cut -d, -f1) $(field GrpJobs <<<"$books")"
check "a QOS's" "GrpJobs=7(1)" "$(scontrol show assoc_mgr flags=qos qos=short | field GrpJobs)"
check "a user" "UserName=alice(4201) DefAccount=optics DefWckey= AdminLevel=None" "$(scontrol show assoc flags=users users=alice | grep ^UserName)"
rejects "an unknown key" "users=, accounts=" scontrol show assoc_mgr colour=red
check daemons "slurmctld slurmd" "$(scontrol show daemons)"
check aliases n2 "$(scontrol show aliases n2)"
first=$(squeue -h -j "$long" -o %B)
check slurmd "StepId=$long.batch $(cat "$SLUICE_DIR/nodes/$first/agent.pid")" \
	"$(SLURMD_NODENAME=$first scontrol show slurmd | sed -nE 's/^(Active Steps|Slurmd PID) += //p' | xargs)"
check "the configuration as JSON" "lab 300 sec" "$(scontrol show config --json | jq -r '.config | "\(.ClusterName) \(.MinJobAge)"')"
check "the next id" "$((held + 1))" "$(scontrol show config | awk '/^NEXT_JOB_ID/ { print $3 }')"

total=$(awk '/^MemTotal/ { print int($2 / 1024) }' /proc/meminfo)
# A reconfiguration has each agent connect again, and so send a heartbeat.
sane() { sinfo -h -N -p debug -o '%O %e' | awk -v total="$total" '$1 ~ /^[0-9]+\.[0-9][0-9]$/ && $2 > 0 && $2 < total' | wc -l; }
soon "each node has a load and free memory" 4 sane

rejects "a running job keeps its code" "wait until it has ended" sjobexitmod -e 1 "$long"
scancel "$wide" "$long"
"$LAB/sluice" import - >/dev/null <<'END'
JobID|User|Start|End|State|ExitCode|NCPUS
41|bob|2020-01-01T10:00:00|2020-01-01T11:00:00|FAILED|3:0|1
END
rejects "another user's job" "belongs to someone else" as alice sjobexitmod -e 1 41
as bob sjobexitmod -e 49 41 >/dev/null &
as bob sjobexitmod -r "bad input" 41 >/dev/null
wait
check "a job that is only history takes both changes" "FAILED|3:0|49:0|bad input" "$(past 41 State,ExitCode,DerivedExitCode,Comment)"
check "--list" "3:0 49:0 bad input" "$(sjobexitmod -l 41 | grep -o '3:0.*' | xargs)"
sacctmgr -i modify job where jobid=41 set derivedexitcode=2 comment=
check "sacctmgr does the same" "2:0|" "$(past 41 DerivedExitCode,Comment)"
array=$(submit -a 1-2 --wrap true)
recorded "$array"
sjobexitmod -e 7 "${array}_2" >/dev/null
check "one task of an array" "${array}_1|0:0 ${array}_2|7:0" "$(past "$array" JobID,DerivedExitCode | sort | xargs)"
job=$(submit -H --export A=hush --export=B=hush --export=ALL --wrap 'srun --export=C=hush true')
check "SubmitLine hides lists that are not the job's own" \
	"sbatch --parsable -H --export A=... --export=B=... --export=ALL --wrap srun --export=C=..." "$(past "$job" SubmitLine)"
rejects "a code past 255" 256 sjobexitmod -e 256 "$short"
rejects "no such job" "no such job" sjobexitmod -e 1 999
