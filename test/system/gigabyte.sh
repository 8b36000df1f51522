#!/bin/bash
# A gigabyte goes in and out of a step, and no process on its way holds on to it.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab

bytes=$((1 << 30))
head -c $((1 << 20)) /dev/urandom | base64 >block
# Numbered lines, so that a block which is dropped, repeated or moved shows.
gigabyte() { for n in {1..800}; do echo "$n" && cat block; done | head -c $bytes; }
# Each process of the lab's own, with its peak in megabytes.
peaks() {
	grep -sE '^(Name|VmHWM)' /proc/[0-9]*/status |
		awk '/Name:/ { name = $2 } /VmHWM:/ && name ~ /^(srun|slu)/ { print name, int($2 / 1024) }'
}
sent_all() { stat -c %s count 2>/dev/null | grep -c '^[1-9]'; }

# The input stays open until the peaks have been read, so that all are alive.
{
	gigabyte
	PATIENCE=300 eventually 1 sent_all >&2
	peaks >measured
} | srun cat | {
	head -c $bytes | cksum >count
	wc -c >extra
}
check 'it arrives intact' "$(gigabyte | cksum) 0" "$(cat count) $(cat extra)"
check 'srun and the shepherd were measured' 2 "$(grep -cE '^(srun|sluice-shepherd) ' measured)"
check "no process grew above 64 MB (the most was $(sort -k2n measured | tail -1))" '' "$(awk '$2 >= 61' measured)"
