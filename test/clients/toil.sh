#!/bin/bash
# Toil with --batchSystem slurm.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
beside_cluster
listed Toil "$(deb_version toil)"
toil=(/usr/bin/python3 workflow.py --batchSystem slurm --caching false --disableChaining --retryCount 0 --statePollingWait 1)

check "a workflow gathers its parts" 'exit 0 result 25' "$(logged "${toil[@]}" one total) $(grep ^result log)"
check "in jobs of the size that it asked for" 'COMPLETED|1|400M' "$(sacct -nXP -o State,AllocCPUS,ReqMem | sort -u)"
check "a failing job fails the run" 'exit 1 Job failed with exit value 1' "$(logged "${toil[@]}" two broken) $(grep -om1 'Job failed with exit value [0-9]*' log)"

check "it gives up on a job that runs too long" 'exit 1' "$(logged "${toil[@]}" --maxJobDuration 3 --rescueJobsFrequency 2 three endless)"
soon "and cancels it" '1 CANCELLED 4 COMPLETED 1 FAILED' states
