#!/bin/bash
# The provider `local`, and the rules that all providers share. The machines' cluster has no
# autoscaler, since their set is in a second folder, from which the test gives the orders.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
driver=$(cd "$tests/.." && realpath "${BUILD:-build}/test/cloud/order")
scratch
trap '"$driver" "$work/sets" b delete - b-{1..4} >/dev/null; clean_up' EXIT

cat >slurm.conf <<END
NodeName=b-[1-4] NodeAddr=192.0.2.1 CPUs=3 RealMemory=950
PartitionName=p Nodes=ALL Default=yes
END
mkdir sets
cat >sets/slurm.conf <<END
NodeSet=b Provider=local MaxDynamic=4 CPUs=3 Memory=1000 Zones=x,y StartupScript=start.sh \\
	Option=capacity.x=1 Option=quota=2
NodeSet=other Provider=local MaxDynamic=1
NodeSet=own Provider=own MaxDynamic=2 CPUs=1 Memory=1
END
# shellcheck disable=SC2016 # it is for the machine
printf '\xef\xbb\xbf#!/bin/bash\r\necho "it'\''s $SLUICE_NODE" >%s/started\r\n' "$work" >sets/start.sh
"$SLUICE" up --dir c --conf slurm.conf --listen 127.0.0.1:0 >/dev/null
export PATH=$work/c/bin:$PATH LABEL=mine
read -r _ _ ADDRESS TOKEN < <(sluice token --nodes 'b-[1-4]')
export ADDRESS TOKEN
order() { "$driver" "$work/sets" "$@" 2>said | paste -sd,; }
responding() { sinfo -h -r -N -o %N | paste -sd,; }

check "a zone takes what it has room for" "b-1 running x,b-2 gone - capacity" "$(order b create x b-1 b-2)"
soon "the machine joins" b-1 responding
check "after the site's script" "it's b-1" "$(cat started)"
check "the quota counts all zones" "b-2 running y,b-3 gone - quota" "$(order b create y b-2 b-3)"
check "a name is used once" "b-1 running x exists" "$(order b create y b-1)"
check "a list has the set's machines" "b-1 running x,b-2 running y" "$(order b list)"
check "and no other set's" "" "$(order other list)"
check "another cluster sees none" "" "$(LABEL=theirs order b list)"
check "deletes none" "b-1 gone -" "$(LABEL=theirs order b delete - b-1)"
check "and replaces none" "b-1 gone - exists" "$(LABEL=theirs order b create y b-1)"

sbatch -Q -w b-1 -o /dev/null --no-requeue --wrap "setsid sleep 600 & echo \$! >$work/pid; wait"
soon "a job runs on it" yes sh -c '[ -s pid ] && echo yes'
check "it stops" "b-1 stopped x" "$(order b stop - b-1)"
check "with all that ran on it" "" "$(ps -o pid= -p "$(cat pid)")"
check "it starts again without a token" "b-1 running x" "$(TOKEN=none order b start - b-1)"
soon "as a new boot" NODE_FAIL sacct -nXP -j 1 -o state
check "a machine that is gone cannot start" "b-4 gone - other" "$(order b start - b-4)"
check "but can be deleted" "b-1 gone -,b-2 gone -,b-4 gone -" "$(order b delete - b-1 b-2 b-4)"
check "nothing is left" "" "$(ls sets/machines)"

own() { printf 'return { delete = print, list = function() return {} end, %s }' "$1" >sets/provider_own.lua; }
check "a provider that is missing fails the order" "failed other,own-1 unknown - other" "$(order own create - own-1)"
check "and is named" 2 "$(grep -c 'there is no provider own' said)"
own 'create = function(_, m) sluice.run({ "echo", "--token=" .. m[1].token }) end'
check "a token may not be an argument" "own-1 gone - other 1" "$(order own create - own-1) $(grep -c 'may not be in an' said)"
own 'faults = { quota = { "no more" } }, create = function(_, m) error("no more for " .. m[1].token, 0) end'
check "nor in a message" "own-1 gone - quota own-1: no more for (token)" "$(order own create - own-1) $(cat said)"
own 'create = function(_, m) m[1].error = sluice.run({ "cat", sluice.secret("a; $(b)") }).output end'
check "secrets go by file, and nothing by a shell" "own-1: a; \$(b)" "$(order own create - own-1 >/dev/null; cat said)"
