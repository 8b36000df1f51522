#!/bin/bash
# R's batchtools, with the template that it ships.
# shellcheck source=test/clients/lib.bash
. "$(dirname "$0")/lib.bash"
beside_cluster
listed 'R batchtools' "$(deb_version r-cran-batchtools)"

check "it runs to its end" 'exit 0' "$(logged Rscript work.R)"
check "a map runs as an array" 'TRUE 169 3' "$(said array) $(sacct -nXP -o JobID | grep -c _)"
check "an error comes back" 'FALSE TRUE' "$(said failure)"
check "it sees which job runs, and kills it" '5 TRUE' "$(said running) $(said killed)"
soon "which is cancelled" '1 CANCELLED 4 COMPLETED' states
