#!/bin/bash
# The commands of PBS and LSF, with real jobs.
# shellcheck source=test/system/lib.bash disable=SC2016 # the jobs expand their own variables
. "$(dirname "$0")/lib.bash"
in_lab

state() { qstat -f "$@" | sed -n 's/^    job_state = //p' | xargs; }
submitted() { sed -nE 's/^Job <([0-9]+)> is submitted to .*queue <[a-z]+>\.$/\1/p'; }

# As Notepad saves it, and with no #! line.
printf '\xef\xbb\xbf' >fit.pbs
sed 's/$/\r/' >>fit.pbs <<'END'
#PBS -N fit
#PBS -l nodes=2:ppn=2,walltime=600
#PBS -q gpu -v KEPT
cd "$PBS_O_WORKDIR"
echo "$PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_NP $PBS_ENVIRONMENT $KEPT ${LOST-lost} $PAIR $USER"
uniq -c "$PBS_NODEFILE" | wc -l
srun echo task | wc -l
echo oops >&2
exit 3
END
job=$(KEPT=kept LOST=found as alice qsub -q debug -v "PAIR='a,b'" fit.pbs)
recorded "$job"
check "a PBS script" "$job fit debug 4 PBS_BATCH kept lost a,b alice 2 4" "$(xargs <"fit.o$job")"
check "its errors" oops "$(cat "fit.e$job")"
check "its record" "F 3 00:10:00" "$(qstat -xf -F json "$job" | jq -r '.Jobs[] | "\(.job_state) \(.Exit_status) \(.Resource_List.walltime)"')"
check "values stay out of its line" "qsub -q debug -v PAIR=... fit.pbs" "$(sacct -nPX -j "$job" -o SubmitLine)"
check "its file of hosts goes" '' "$(eventually '' find "$SLUICE_DIR/nodes" -name '*.hosts')"

mkdir logs
array=$(echo 'echo "$PBS_JOBID $PBS_ARRAY_INDEX $ALL"; echo e >&2' | ALL=all qsub -V -h -J 1-2 -j oe -o logs)
after=$(qsub -W "depend=afterok:${array}[].lab" -N last -o last.txt -- echo 'two  words')
check "held jobs" "H H H" "$(state -t)"
check "the listing" "${array}[] STDIN root 0 H debug" "$(qstat | sed -n 3p | xargs)"
check "the queues" "debug 3 yes yes 0 0 3 01:00:00" "$(qstat -Q debug | tail -1 | xargs)"
check "by user" 7 "$(qstat -u root | wc -l)"
scontrol release "$array"
recorded "$after"
check "an array" "${array}[2] 2 all e" "$(xargs <"logs/STDIN.o$array.2")"
check "a command" "two  words" "$(cat last.txt)"
echo 'exit 5' | qsub -z -S sh -W block=true -o /dev/null -e /dev/null
check "block=true" 5 $?
check "an interactive job" "PBS_INTERACTIVE 2" \
	"$(echo 'echo $PBS_ENVIRONMENT; wc -l <$PBS_NODEFILE' | SHELL=/bin/sh qsub -I -l select=2 2>/dev/null | xargs)"

job=$(echo 'sleep 300' | as alice qsub -l select=1:ncpus=4:host=n2)
await RUNNING "$job"
check "a busy node" "job-exclusive $job/0" "$(pbsnodes -F json n2 | jq -r '.nodes.n2 | "\(.state) \(.jobs | split(",")[0])"')"
pbsnodes -o -N 'new fan' n4
check "an offline node" "n4 offline new fan" "$(pbsnodes -ln | xargs)"
check "nodes by state" "n1 free n3 free" "$(pbsnodes -l free | xargs)"
pbsnodes -c n4
check "is back" "3" "$(pbsnodes -a | grep -c 'state = free')"
rejects "qdel of another's job" Unauthorized as bob qdel "$job"
qdel "$job.lab"
soon qdel C state "$job"
check "an unknown job" "qstat: Unknown Job Id 5 exit 153 qdel: Unknown Job Id 5 exit 153" "$( (try qstat 5; try qdel 5) | xargs)"
rejects "a bad directive" "line 2: invalid option" qsub <<<$'#!/bin/sh\n#PBS -Y\ntrue'
check "what has no effect is named" "qsub: warning: cput has no effect here" "$(qsub -z -h -l cput=5 <<<true 2>&1)"
check "and so is a late directive" 1 "$(qsub -z -h <<<$'true\n#PBS -N late' 2>&1 | grep -c 'line 2 has no effect')"
qdel all
soon "qdel all" '' qstat
rejects "an unknown queue" "Unknown queue nowhere" qstat nowhere
job=$(HOME=$PWD/logs qsub <<<$'#PBS-o $HOME/home.txt -e ${PBS_O_WORKDIR}/logs\necho out; echo err >&2')
recorded "$job"
check "variables in paths" "out err" "$(cat logs/home.txt "logs/STDIN.e$job" | xargs)"

cat >fit.lsf <<'END'
#!/bin/sh
#BSUB -J "fit[1-2]"
#BSUB -n 4 -R "span[ptile=2] rusage[mem=200]"
#BSUB -o fit.%J.%I -W 5
echo "$LSB_JOBID $LSB_JOBINDEX $LSB_DJOB_NUMPROC $LSB_QUEUE $LSB_MCPU_HOSTS"
END
array=$(bsub -H -q gpu <fit.lsf | submitted)
after=$(bsub -w 'done(fit)' -oo last.txt echo '$LSB_JOBID' 'a  b' '|' cat | submitted)
check bjobs "$array|PSUSP|fit[1] $array|PSUSP|fit[2]" "$(bjobs -noheader -J 'f*' -o "jobid stat job_name delimiter='|'" | xargs)"
check "its headings" "JOBID USER STAT QUEUE FROM_HOST EXEC_HOST JOB_NAME SUBMIT_TIME" "$(bjobs | head -1 | xargs)"
scontrol release "$array"
recorded "$after"
check "an LSF script" "$array 2 4 gpu n3 2 n4 2" "$(cat "fit.$array.2")"
check "a command" "$after a  b" "$(cat last.txt)"
check "as JSON" DONE "$(bjobs -json -o stat "$after" | jq -r '.RECORDS[0].STAT')"
job=$(bsub -K -o /dev/null 'exit 4' | submitted)
recorded "$job"
check "-K"  "Status <EXIT> Exit Code <4>" "$(bjobs -l "$job" | grep -oE '(Status|Exit Code) <[^>]*>' | xargs)"
check "an interactive job" "in 1" "$(echo in | bsub -I 'cat; echo $LSB_DJOB_NUMPROC' 2>/dev/null | xargs)"
job=$(bsub -o signalled "trap 'echo caught; exit' USR1; echo ready; sleep 300 & wait" | submitted)
eventually ready cat signalled
check "bkill -s" "Job <$job> is being signaled" "$(bkill -s USR1 "$job")"
soon "reaches the script" caught grep caught signalled
printf '\xef\xbb\xbf#BSUB-o one.txt -m "n1 n2"\r\necho $LSB_DJOB_NUMPROC\r\n' >one.lsf
SLURM_NTASKS=7 bsub -K one.lsf >/dev/null
check "a named script as Notepad saves it, on one of two hosts" 1 "$(cat one.txt)"
mine=$(as alice bsub -H true | submitted)
other=$(as bob bsub -H true | submitted)
check "bkill 0 is my own jobs" "Job <$mine> is being terminated" "$(as alice bkill 0)"
check "and no others" PSUSP "$(bjobs -noheader -o stat "$other")"
check "a job that is over" "Job <$mine>: Job has already finished exit 255" "$(try bkill "$mine" | xargs)"
check "no jobs" "No unfinished job found" "$(as alice bjobs 2>&1)"
rejects "an empty name" "is empty" bkill -J '' 0
rejects "an unknown option" "unrecognized option" bsub -ar true
rejects "what is not offered" "pre-exec" bsub -E true true
rejects "an empty command" "is empty" bsub ''
rejects "a width that is none" FIELD:WIDTH bjobs -o jobid:wide
rejects "an empty dependency" "is empty" bsub -w '' true
rejects "a program for a script" "NUL byte" qsub /bin/sh
