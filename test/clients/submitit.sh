#!/bin/bash
# submitit: an array, ranks, a failure, a cancel, and a checkpoint on its signal.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
from_conda
beside_cluster
listed submitit "$(python_version submitit)"

check "it runs to its end" 'exit 0' "$(logged python work.py)"
check "a map runs as an array" '169 2' "$(said array)"
check "four ranks answer from two nodes" '[0, 1, 2, 3] 2' "$(said ranks)"
check "an exception comes back" True "$(said failure)"
check "it sees its cancel" CANCELLED "$(said cancel)"
read -r starts restarts job <<<"$(said checkpoint)"
check "near its limit a job saves its state, and goes on from it" '2 1' "$starts $restarts"
soon "after a requeue" '1 COMPLETED 1 REQUEUED' states -D -j "$job"
