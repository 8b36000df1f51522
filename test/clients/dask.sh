#!/bin/bash
# dask-jobqueue: workers are jobs, which come and go.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
from_conda
beside_cluster
listed dask-jobqueue "$(python_version dask-jobqueue)"

check "it runs to its end" 'exit 0' "$(logged python work.py)"
check "it scales up to a worker in each of three jobs" '3 True' "$(said up)"
check "which compute" 328350 "$(said sum)"
check "an exception comes back" ValueError "$(said failure)"
check "it scales down" 2 "$(said down)"
check "work goes on when a job is killed" 125 "$(said loss)"
soon "closing leaves no job" '' squeue -h
check "each had a log" 3 "$(find logs -name 'dask-worker-[0-9]*.err' | wc -l)"
