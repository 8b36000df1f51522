#!/bin/bash
# What steps use, in sstat, sacct, seff and a profile.
# shellcheck disable=SC2016 # awk and jobs expand their own variables
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

# Task 1 holds 40 MiB, having written 20; then each waits for the file `go`.
cat >work <<'END'
#!/bin/bash
until [[ -e go ]]; do sleep 0.1; done &
((SLURM_PROCID == 0)) || exec python3 -c '
import os, time
with open("data", "wb") as f: f.write(b"x" * (20 << 20))
held = b"x" * (40 << 20)
while time.process_time() < 1: pass
open("ready", "w")
while not os.path.exists("go"): time.sleep(0.1)'
wait
END
chmod +x work
# Prints yes for each number that is within its pair of bounds.
within() { awk -F'|' -v bounds="$1" '{ split(bounds, b, " "); for (i = 1; i <= NF; i++) printf "%s ", ($i + 0 >= b[2 * i - 1] && $i + 0 <= b[2 * i]) ? "yes" : $i }'; }

job=$(submit -N2 --mem=200M --profile=task --acctg-freq=task=1 --wrap 'srun ./work')
eventually ready ls ready
check 'sstat finds the task that stands out' "$job.0|2|1|n2|0" "$(sstat -nP -j "$job" -o JobID,NTasks,MaxRSSTask,MaxRSSNode,MinCPUTask)"
check 'sstat has memory and writes so far' 'yes yes ' "$(sstat -nP --noconvert -j "$job" -o MaxRSS,MaxDiskWrite | within '40960 90000 20480 21000')"
check 'sstat -a adds the script' 2 "$(sstat -anP -j "$job" | wc -l)"
check 'sstat -i lists the tasks' 2 "$(sstat -inP -j "$job" | cut -d'|' -f3 | tr , '\n' | wc -l)"
rejects "another user cannot measure the job" 'belongs to root' as alice sstat -j "$job"
soon 'a running step has a profile' 1 sh -c "sluice profile $job.0 | awk -F, '\$3 == \"n2\" && \$8 > 40e6 { n = 1 } END { print n }'"
touch go
recorded "$job"
check 'sacct keeps memory and writes' 'yes yes ' "$(sacct -nP --units=K -j "$job.0" -o MaxRSS,MaxDiskWrite | tail -1 | within '40960 90000 20480 21000')"
check 'sacct keeps CPU time' 'yes ' "$(sacct -nP -j "$job.0" -o TotalCPU | tail -1 | cut -d: -f2 | within '1 20')"
check 'seff judges memory against the allocation' 'yes yes ' \
	"$(seff "$job" | sed -n 's/^Memory Efficiency: \(.*\)% of \(.*\) MB/\1|\2/p' | within '10 25 400 400')"
check 'the profile outlasts the job' 'job,step,node 0,n1 0,n2 batch,n1' \
	"$(sluice profile "$job" | head -1 | cut -d, -f1-3) $(sluice profile "$job" | tail -n+2 | cut -d, -f2,3 | sort -u | paste -sd' ')"
job=$(submit --wrap true)
recorded "$job"
rejects 'a job without a profile says how to get one' --profile=task sluice profile "$job"
rejects 'seff names a job that never was' 'Job not found' seff 5
