#!/bin/bash
# Parsl: a block of two nodes under srun, and a block that fails.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
from_conda
beside_cluster
listed Parsl "$(python_version parsl)"

check "it runs to its end" 'exit 0' "$(logged python work.py)"
check "tasks compute" 285 "$(said sum)"
check "in a step on two nodes" 2 "$(sacct -nP -j "$(said job).0" -o NNodes | tail -1)"
check "a task's status comes back" 3 "$(said failure)"
check "it learns that a block's job failed" 'BadStateException FAILED|7:0' "$(said block) $(sacct -nXP -o State,ExitCode | grep -m1 FAILED)"
soon "closing cancels the block" '1 CANCELLED' states -j "$(said job)"
