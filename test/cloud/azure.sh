#!/bin/bash
# The provider azure, with Microsoft's az.
# shellcheck source=test/cloud/lib.bash
. "$(dirname "$0")/lib.bash"
export AZURE_CONFIG_DIR=$work/azure AZURE_CORE_COLLECT_TELEMETRY=0 REQUESTS_CA_BUNDLE=$work/cert.pem
mkdir azure
printf '[cloud]\nname = standin\n[auto-upgrade]\nenable = no\n' >azure/config
cat >azure/clouds.config <<END
[standin]
endpoint_resource_manager = https://localhost:8443/
endpoint_management = https://localhost:8443/
endpoint_active_directory = https://localhost:8443
endpoint_active_directory_resource_id = https://localhost:8443/
END
record az
check "az logs in" sub "$(az login --service-principal -u test -p test --tenant adfs --query '[0].id' -o tsv 2>&1)"

common="Provider=azure Project=group Subnet=net/compute MaxDynamic=9"
cat >slurm.conf <<END
NodeSet=htc $common MachineType=Standard_F2s_v2 Image=Debian:debian-12:12-gen2:latest Zones=eastus/1,eastus/2 \\
	Spot=yes MaxPrice=0.25 OnIdle=deallocate CloudInit=init.yaml DiskGB=50 Identity=nodes Option=subscription=sub
NodeSet=mpi $common MachineType=Standard_HB120rs_v3 Image=/images/ours Placement=compact GroupSize=2 Option=ssh-key=key.pub
NodeSet=gpu $common MachineType=Standard_ND96asr_v4 Image=/images/ours PublicAddress=yes \\
	Reservation=r ReservationProject=owner/shared
END
echo '#cloud-config' >init.yaml
echo 'ssh-ed25519 AAAA' >key.pub
a=eastus/1 b=eastus/2

limits '{"capacity": {"eastus/1": 2}}'
check "a slow creation, of which a part finds no capacity" "gone - capacity,running $a,running $a" "$(tally htc create $a htc-{1..3})"
check "the machine is as its line says" "Standard_F2s_v2 Spot Deallocate 0.25 50 Delete virtualNetworks/net/subnets/compute" "$(made htc-1 '.properties |
	.hardwareProfile.vmSize, .priority, .evictionPolicy, .billingProfile.maxPrice, (.storageProfile.osDisk | .diskSizeGB, .deleteOption),
	(.. | .subnet?.id // empty | sub(".*Network/"; ""))')"
parts='import email, sys; [print(p.get_payload(decode=True).decode()) for p in email.message_from_file(sys.stdin).get_payload()]'
check "it has the site's cloud-init, and its own token and no other" "#cloud-config secret-of-htc-2" \
	"$(made htc-2 .properties.osProfile.customData | base64 -d | python3 -c "$parts" | grep -oE 'secret-of-[a-z0-9-]*|#cloud-config' | paste -sd' ')"
limits '{"quota": 3}'
check "a quota refuses at once" "gone - quota,running $b" "$(tally htc create $b htc-{4,5})"
limits '{"throttled": ["PUT"]}'
check "throttling is told from the rest" "htc-6 gone - throttled" "$(order htc create $b htc-6)"
limits '{"throttled": ["sub/providers"]}'
check "a throttled list is not an empty one" "failed throttled" "$(order htc list)"
limits '{}'
check "a list has all pages" "running $a,running $a,running $b" "$(tally htc list)"

check "compact machines, in the resource group's location" "mpi-2 running westus2,mpi-3 running westus2" "$(order mpi create - mpi-{2,3})"
check "are in groups" "westus2-1 westus2-1 westus2-2 westus2-2" \
	"$(for n in 2 3; do made mpi-$n '.properties | .proximityPlacementGroup.id, .availabilitySet.id | sub(".*mpi-"; "")'; done | paste -sd' ')"
check "another cluster's machine" "gpu-1 running westus2" "$(LABEL=theirs order gpu create - gpu-1)"
check "uses a shared reservation" /subscriptions/owner/resourceGroups/shared/providers/Microsoft.Compute/capacityReservationGroups/r \
	"$(made gpu-1 .properties.capacityReservation.capacityReservationGroup.id)"
check "is not replaced" "gpu-1 gone - exists" "$(order gpu create - gpu-1)"
check "nor deleted" "gpu-1 gone - 0" "$(order gpu delete - gpu-1) $(grep -c 'DELETE.*gpu' requests)"

check "machines stop" "mpi-2 stopped westus2,mpi-3 stopped westus2" "$(order mpi stop - mpi-{2,3})"
limits '{"capacity": {"westus2": 2}}'
check "and start if there is room" "running westus2,stopped westus2 capacity" "$(tally mpi start - mpi-{2,3})"
check "they are deleted in all zones" "gone -,gone -,gone -,gone -,gone -" "$(tally htc delete - htc-{1..5})"
check "no token was in an argument or a message" "0 0" "$(grep -c secret-of arguments) $(grep -c secret-of messages)"
