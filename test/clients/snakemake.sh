#!/bin/bash
# Snakemake with --slurm.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
beside_cluster
listed Snakemake "$(deb_version snakemake)"
snakemake=(snakemake --slurm --jobs 4 --cores 4)

check "a workflow gathers its parts" 'exit 0 25' "$(logged "${snakemake[@]}" total) $(cat total)"
check "each rule was a job" '3 COMPLETED' "$(states)"
check "with the resources of its rule" '2|300M|00:05:00' "$(sacct -nXP -j "$(cut -d' ' -f2 square-3)" -o AllocCPUS,ReqMem,Timelimit)"

sacctmgr -iQ add account physics
sacctmgr -iQ add user root account=physics
check "a failing rule fails the run" "exit 1 status is: 'FAILED'" "$(logged "${snakemake[@]}" broken) $(grep -om1 "status is: '.*'" log)"
check "in the account and partition that it names" '1 FAILED' "$(states -A physics -r gpu)"

env --default-signal=INT "${snakemake[@]}" endless >log 2>&1 &
eventually started ls started
kill -INT $!
soon "Ctrl-C cancels its job" '1 CANCELLED 3 COMPLETED 1 FAILED' states
