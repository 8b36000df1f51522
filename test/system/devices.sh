#!/bin/bash
# GPUs are found with no configuration, and a job can open only its own.
# The cards are stand-ins: a small NVML library, a made-up sysfs, and copies of /dev/full and /dev/zero.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
needs_root
scratch

# cluster NAME [NODE-SETTINGS]: starts one of a single node, and points the commands at it.
cluster() {
	mkdir -p "$1.etc"
	printf 'SlurmdParameters=config_overrides\nNodeName=n1 NodeAddr=127.0.0.1 CPUs=2 RealMemory=500 %s\nPartitionName=p Nodes=n1 Default=YES\n' "${2:-}" >"$1.etc/slurm.conf"
	export SLUICE_DIR=$work/$1
	PATH=$SLUICE_DIR/bin:$PATH
	"$SLUICE" up --conf "$work/$1.etc/slurm.conf" >/dev/null 2>&1
}
restart() { "$SLUICE" down >/dev/null && timeout 10 "$SLUICE" up >/dev/null 2>&1; }
# shellcheck disable=SC2016 # the task expands them
seen() { srun -Q "$@" sh -c 'echo "$SLURM_STEP_GPUS ${CUDA_VISIBLE_DEVICES+cuda} ${ROCR_VISIBLE_DEVICES+rocr}"' | xargs; }

mkdir lib
cc -shared -fPIC -o lib/libnvidia-ml.so.1 "$tests/system/devices/nvml.c"
LD_LIBRARY_PATH=$work/lib CARDS=2 cluster nvidia
check "NVML's cards are found" gpu:nvidia_a100-sxm4:2 "$(sinfo -h -o %G)"
check "and given out" '0,1 cuda' "$(seen --gpus=2)"
LD_LIBRARY_PATH=$work/lib CARDS=1 restart
soon "a node that has lost one is drained" 'Low GPUs: found 1, configured 2' sinfo -h -o %E

LD_LIBRARY_PATH=$work/lib CARDS=2 cluster typed Gres=gpu:a100:2,shard:4
check "a configured type names them by a part" '0 cuda' "$(seen --gpus=a100:1)"
check "shards come from one card" '0 cuda' "$(seen --gres=shard:2)"

mkdir -p sys/class/kfd/kfd sys/class/drm/renderD{128,129}/device
echo 0x8086 >sys/class/drm/renderD128/device/vendor
echo 0x1002 >sys/class/drm/renderD129/device/vendor
echo 'Instinct MI210' >sys/class/drm/renderD129/device/product_name
SLUICE_SYSFS=$work/sys cluster amd
check "AMD's cards are found in sysfs, and no others" gpu:instinct_mi210:1 "$(sinfo -h -o %G)"
check "and named in their own variable" '0 rocr' "$(seen --gpus=1)"

mkdir fenced.etc
if ! { mknod -m 666 gpu0 c 1 7 && mknod -m 666 gpu1 c 1 5 && : <gpu1; } 2>/dev/null; then
	echo "skip $suite: device files cannot be made here"
	exit 0
fi
echo "Name=gpu File=$work/gpu[0-1]" >fenced.etc/gres.conf
cluster fenced Gres=gpu:2
if ! "$SLUICE" doctor 2>&1 | grep -q 'devices: .*cgroup v[12]'; then
	echo "skip $suite: devices cannot be fenced here"
	exit 0
fi
await RUNNING "$(submit --gpus=1 --mem=10 --wrap 'sleep 60')"
# shellcheck disable=SC2016 # the task expands them
opens='for card in gpu0 gpu1; do head -c0 $card 2>/dev/null && echo $card; done; echo "$SLURM_STEP_GPUS as ${CUDA_VISIBLE_DEVICES-none}"'
check "a job opens only its own card, which its driver then calls 0" 'gpu1 1 as 0' "$(srun -Q --gpus=1 --mem=10 sh -c "$opens" | xargs)"
check "a job without GPUs opens none" 'as none' "$(srun -Q --mem=10 sh -c "$opens" | xargs)"
scancel --me
eventually '' squeue -h
