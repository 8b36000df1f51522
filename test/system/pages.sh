#!/bin/bash
# Listings that take several pages, each asked for before the last is printed.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

comment=$(printf '%1000s' '' | tr ' ' x)
jobs=$(for _ in {1..400}; do submit --hold --comment "$comment" --wrap true; done)

check "squeue has each job once, in order" "$jobs" "$(squeue -h -S i -o %i)"
check "a reader may stop early" "${jobs%%$'\n'*}" "$(squeue -h -S i -o '%i %k' | head -1 | cut -d' ' -f1)"
scancel --user root
check "scancel reaches all of them" '' "$(squeue -h)"
