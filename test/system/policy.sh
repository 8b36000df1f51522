#!/bin/bash
# A job_submit.lua changes or refuses jobs, from a process of its own.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab policy

check "it changes a job" 30:00 "$(squeue -h -j "$(submit --hold --wrap true)" -o %l)"
rejects "it refuses one, in its own words" 'not for uid 4201' as alice sbatch -J refused --wrap true
rejects "its changes are checked again" 'Invalid partition name' sbatch -J misrouted --wrap true
rejects "one that loops is stopped" 'took too long' sbatch -J endless --wrap true
check "and the next job is served" 30:00 "$(squeue -h -j "$(submit --hold --wrap true)" -o %l)"
check "no refused job was queued" 2 "$(squeue -h | wc -l)"
