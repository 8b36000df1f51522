#!/bin/bash
# A job_submit.lua changes or refuses jobs, and cannot harm the cluster.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
in_lab policy

policy=$LAB/etc/job_submit.lua
shown() { squeue -h -j "$(submit --hold "${@:2}" --wrap true)" -o "$1"; }

check "it changes a job" 30:00 "$(shown %l)"
rejects "it refuses one, in its own words" 'not for uid 4201' as alice sbatch -J refused --wrap true
rejects "its changes are checked again" 'Invalid partition name' sbatch -J misrouted --wrap true
check "it can run the cluster's commands" 'n[3-4]' "$(shown %k -J asking)"
check "Lua 5.1's formats work" 7/2 "$(shown %k -J dated)"
check "C modules load" '[1]' "$(shown %k -J foreign)"
rejects "one that eats memory is stopped" 'more than its 256 MB' sbatch -J greedy --wrap true

rejects "one that blocks is stopped" 'took too long' sbatch -J blocked --wrap true &
blocked=$!
eventually blocking ls blocking
rejects "one that loops is stopped" 'the script took too long' \
	sbatch -J endless --wrap true &
check "others are served meanwhile" '30:00 still blocked' "$(shown %l) $(kill -0 $blocked && echo still blocked)"
wait
check "no refused job was queued" 5 "$(squeue -h | wc -l)"

sed -i 's|max_time / 2|max_time / 3|' "$policy"
check "an edit is picked up" 20:00 "$(shown %l)"
echo 'this is not Lua' >>"$policy"
check "a broken edit leaves the old one in force" 20:00 "$(shown %l)"
check "and is logged" 1 "$(grep -c 'last version that loaded stays in force' "$SLUICE_DIR/log/controller.log")"
crash "$SLUICE_DIR/controller.pid"
sluice up >/dev/null 2>&1
check "also across a restart" 20:00 "$(shown %l)"

cc -shared -fPIC -o gamma.so -x c - <<<'double tgamma(double); volatile double five = 5; int luaopen_gamma(void *lua) { return tgamma(five) < 0; }'
echo "package.cpath = '$PWD/?.so'; require 'gamma'; function slurm_job_submit() return slurm.SUCCESS end" >curved.lua
check "a C module finds libm without having been linked with it" 'accepted unchanged' \
	"$(sluice policy test --conf "$LAB/etc/slurm.conf" curved.lua -- --wrap true 2>&1)"

try_policy() { sluice policy test --conf "$LAB/etc/slurm.conf" "$tests/../lua/policies/$1.lua" -- "${@:2}" --wrap true | paste -sd'|'; }
check "policy test shows what would change" \
	'to the user: no --time given, so the job gets 60 minutes|time_limit: (not given) -> 60|accepted, with these changes' \
	"$(try_policy defaults)"
check "or that nothing would" 'accepted unchanged' "$(try_policy defaults -t 5)"
check "or a refusal" 'to the user: partition gpu is for jobs with GPUs; add --gpus=1|refused: Invalid generic resource (gres) specification' \
	"$(try_policy gpu_routing -p gpu)"
check "with the site's partitions" 'partition: (not given) -> gpu|accepted, with these changes' "$(try_policy shortest_partition -t 61)"
