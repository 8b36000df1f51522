#!/bin/bash
# The providers gce and azure with scripts in place of gcloud and az, and the script that boots
# their machines. `make test-cloud` has the vendors' own programs.
# shellcheck source=test/system/lib.bash
. "$(dirname "$0")/lib.bash"
driver=$(cd "$tests/.." && realpath "${BUILD:-build}/test/cloud/order")
scratch
mkdir bin vms sets nas

cat >bin/gcloud <<'END'
#!/bin/bash
echo "$*" >>arguments
[[ ! -e refusal ]] || { echo "WARNING: quota is nice. ERROR: $(cat refusal)" >&2; exit 1; }
case "$2 $3" in
"instances list") cat vms/* 2>/dev/null | jq -s . ;;
"instances delete") for name in "${@:4}"; do [[ $name == -* ]] || rm "vms/$name"; done ;;
"instances create")
	[[ $* =~ startup-script=([^ ,]*) ]] && cat "${BASH_REMATCH[1]}" >"$4.sh"
	[[ $4 == *3 ]] || jq -n --arg name "$4" \
		'{$name, zone: "zones/us-east1-b", status: "STAGING", labels: {"sluice-cluster": "mine", "sluice-set": "g"}}' >"vms/$4"
	echo "[{\"name\": \"make-$4\", \"status\": \"RUNNING\"}]" ;;
"operations list") echo '[{"name": "make-g-1", "status": "DONE"},
	{"name": "make-g-3", "status": "DONE", "error": {"errors": [{"code": "ZONE_RESOURCE_POOL_EXHAUSTED", "message": ""}]}}]' ;;
esac
END
cat >bin/az <<'END'
#!/bin/bash
echo "$*" >>arguments
id=${3#--url=} && id=${id%\?*}
case "$2 $3" in
*=put*) jq --arg id "$id" '.id = $id | .name = ($id | sub(".*/"; "")) | .properties.instanceView.statuses =
	[{code: (if .name == "a-3" then "ProvisioningState/failed/AllocationFailed" else "PowerState/running" end)}]' \
	"${4#--body=@}" >"new.$$" && mv "new.$$" "vms/${id##*/}" ;;
*=delete*) rm "vms/${id##*/}" ;;
*virtualMachines*) cat vms/* 2>/dev/null | jq -s '{value: .[:1], nextLink: "/more"}' ;;
*/more) cat vms/* 2>/dev/null | jq -s '{value: .[1:]}' ;;
*) echo '{"id": "/subscriptions/s/resourceGroups/r", "location": "westus"}' ;;
esac
END
printf '#!/bin/sh\necho "$*" >>%s/mounted\n' "$work" >bin/mount
chmod +x bin/*

cat >sets/slurm.conf <<END
NodeSet=g Provider=gce MachineType=n2-standard-2 Image=i Zones=us-east1-b MaxDynamic=3 Subnet="a b;c" \\
	Binary=$SLUICE Option=sha256=$(sha256sum <"$SLUICE" | cut -d' ' -f1) Mount="nas:/it's $work/nas" StartupScript=site.sh
NodeSet=a Provider=azure MachineType=Standard_F2s_v2 Image=/i Project=r Subnet=n/s MaxDynamic=3
END
echo "cat $work/mounted >$work/seen; readlink /usr/local/bin/srun >$work/command" >sets/site.sh
printf 'NodeName=g-1 State=CLOUD\nPartitionName=p Nodes=ALL\n' >slurm.conf
"$SLUICE" up --dir c --conf slurm.conf --listen 127.0.0.1:0 >/dev/null
read -r _ _ ADDRESS TOKEN < <(c/bin/sluice token --once --nodes g-1)
export ADDRESS TOKEN LABEL=mine
order() { PATH=$work/bin:$PATH "$driver" "$work/sets" "$@" 2>said | paste -sd,; }

check "gce makes what it has room for" "g-1 starting us-east1-b,g-3 gone - capacity" "$(order g create us-east1-b g-1 g-3)"
check "and deletes" "g-1 gone -" "$(order g delete - g-1)"
for row in "quota Quota 'CPUS' exceeded." "other Invalid value"; do
	echo "${row#* }" >refusal
	check "gce tells a fault of the kind ${row%% *}" "failed ${row%% *} ${row#* }" "$(order g list) $(cat said)"
done
check "azure makes what it has room for" "a-1 running westus,a-2 running westus,a-3 gone - capacity" "$(order a create - a-{1..3})"
check "and clears the rest away" "a-1 a-2" "$(cd vms && echo *)"
check "its machine has the token" 1 "$(jq -r .properties.osProfile.customData vms/a-1 | base64 -d | grep -cF "$TOKEN")"
check "another cluster deletes none" "a-1 gone - a-1 a-2" "$(LABEL=theirs order a delete - a-1) $(cd vms && echo *)"
check "no argument has the token" 0 "$(grep -cF "$TOKEN" arguments)"

wrong() {
	echo "NodeSet=s Static=1 CPUs=1 Memory=1 MachineType=m $2" >wrong.conf
	rejects "config check: $1" "$1" "$SLUICE" config check wrong.conf
}
wrong "there is no provider aws" Provider=aws
wrong "gce needs Image" Provider=gce
wrong "gce needs Zones" "Provider=gce Image=i"
wrong "us-east1 is not a zone" "Provider=gce Image=i Zones=us-east1"
wrong "Option=--project is not allowed" "Provider=gce Image=i Zones=us-east1-b Option=--project=other"
wrong "azure has no MaxDistance" "Provider=azure Image=/i Project=r Subnet=n/s Placement=compact MaxDistance=1"
wrong "local has no Option=room" "Provider=local Option=room=1"
yes | head -c 50000 >big.sh
wrong "over the limit of 40 KB" "Provider=azure Image=/i Project=r Subnet=n/s StartupScript=big.sh"
wrong "cannot read" "Provider=local StartupScript=missing.sh"
echo "NodeSet=s Static=1 Provider=local Image=i" >idle.conf
check "a key without effect is named" 1 "$("$SLUICE" config check idle.conf 2>&1 | grep -c 'Image has no effect')"

# Each run of such lines in the guide is a file.
mkdir guide
touch guide/add-users.sh
awk '/^ *(ClusterName|NodeName|NodeSet|PartitionName)=/ || more { print >"guide/" n ".conf"; more = /\\$/; next } { n++ }' "$tests/../docs/cloud.md"
check "the guide's examples are valid" "nodes=10 nodes=144 nodes=16 nodes=28" \
	"$(for file in guide/*.conf; do "$SLUICE" config check "$file" 2>&1; done | cut -d' ' -f1 | sort | paste -sd' ')"

# The script writes to the system's folders, so it gets empty ones.
needs_root
mkdir -p root/{etc,local/bin,lib,run}
echo "another Slurm's" >root/local/bin/srun
cp /etc/{passwd,group,nsswitch.conf} root/etc
boot() {
	# shellcheck disable=SC2016 # for the inner shell
	PATH=$work/bin:$PATH unshare --mount sh -ec '
		for pair in etc:/etc local:/usr/local lib:/var/lib run:/run; do /bin/mount -n --bind root/${pair%:*} ${pair#*:}; done
		exec sh g-1.sh' >>console 2>&1
	echo $?
}
trap '"$SLUICE" down --dir root/lib/sluice >/dev/null; clean_up' EXIT
check "a machine's script succeeds" 0 "$(boot)"
soon "the machine has joined" g-1 c/bin/sinfo -h -r -N -o %N
check "the site's script ran with the file systems mounted" "$work/nas" "$(cat seen)"
check "and with our commands in place, as the first job needs them" sluice "$(cat command)"
check "they come back at the next boot" "nas:/it's $work/nas nfs defaults,_netdev 0 0" "$(cat root/etc/fstab)"
check "and so does the agent" 1 "$(grep -c '^ExecStart="/usr/local/bin/sluice" up' root/etc/systemd/system/sluice.service)"
rm seen
check "a second boot does nothing twice" "0 absent" "$(boot) $(cat seen 2>/dev/null || echo absent)"
