#!/bin/bash
# The provider gce, with Google's gcloud.
# shellcheck source=test/cloud/lib.bash
. "$(dirname "$0")/lib.bash"
export CLOUDSDK_CONFIG=$work/gcloud CLOUDSDK_AUTH_ACCESS_TOKEN=pass CLOUDSDK_CORE_CHECK_GCE_METADATA=false \
	CLOUDSDK_CORE_DISABLE_USAGE_REPORTING=true CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE=http://127.0.0.1:8080/compute/v1/
record gcloud

common="Provider=gce Project=proj Zones=us-central1-a,us-central1-b MaxDynamic=9"
cat >slurm.conf <<END
NodeSet=htc $common MachineType=n1-standard-4 Image=debian-cloud/debian-12 Spot=yes OnIdle=deallocate \\
	CloudInit=init.yaml DiskGB=50 Subnet=lab Identity=nodes@proj.example Option=--tags=a,b Option=--labels=team=x
NodeSet=mpi $common MachineType=c2-standard-60 Image=ours ThreadsPerCore=1 Placement=compact MaxDistance=2 GroupSize=2
NodeSet=gpu $common MachineType=a3-ultragpu-8g Image=ours PublicAddress=yes \\
	Reservation=r ReservationProject=owner ReservationBlock=b ReservationSubBlock=s
END
echo '#cloud-config' >init.yaml
a=us-central1-a b=us-central1-b

limits '{"capacity": {"us-central1-a": 2}}'
check "a slow creation, of which a part finds no capacity" "gone - capacity,running $a,running $a" "$(tally htc create $a htc-{1..3})"
check "the machine is as its line says" 'n1-standard-4 SPOT STOP 50 lab null nodes@proj.example ["a","b"] x' "$(made htc-1 '
	(.machineType | sub(".*/"; "")), .scheduling.provisioningModel, .scheduling.instanceTerminationAction,
	.disks[0].initializeParams.diskSizeGb, (.networkInterfaces[0] | (.subnetwork | sub(".*/"; "")), .accessConfigs),
	.serviceAccounts[0].email, .tags.items, .labels.team')"
check "it has its own token and no other, and the site's cloud-init" "secret-of-htc-2 #cloud-config" \
	"$(made htc-2 '.metadata.items[].value' | grep -oE 'secret-of-[a-z0-9-]*|#cloud-config' | paste -sd' ')"
limits '{"quota": 3}'
check "a quota refuses at once" "gone - quota,running $b" "$(tally htc create $b htc-{4,5})"
limits '{"throttled": ["POST .*/instances$"]}'
check "throttling is told from the rest" "htc-6 gone - throttled" "$(order htc create $b htc-6)"
limits '{"throttled": ["GET .*/instances$"]}'
check "a throttled list is not an empty one" "failed throttled" "$(order htc list)"
limits '{"unreachable": ["us-central1-b"]}'
check "nor is one that lacks a zone" "failed other" "$(order htc list)"
limits '{"unreachable": ["asia-east1-a"]}'
check "an outage elsewhere does no harm" "running $a,running $a,running $b" "$(tally htc list)"
limits '{}'
check "a list has all pages" "running $a,running $a,running $b" "$(tally htc list)"

check "compact machines" "mpi-2 running $a,mpi-3 running $a" "$(order mpi create $a mpi-{2,3})"
check "share a policy that exists" "mpi-1 running $a" "$(order mpi create $a mpi-1)"
check "in groups" "a2-1 a2-1 a2-2" "$(for n in 1 2 3; do made mpi-$n '.resourcePolicies[0] | sub(".*mpi-"; "")'; done | paste -sd' ')"
check "at a greatest distance" "COLLOCATED 2" "$(made sluice-test-mpi-a2-1 '.groupPlacementPolicy | .collocation, .maxDistance')"
check "with one thread on a core" "1 TERMINATE" "$(made mpi-1 '.advancedMachineFeatures.threadsPerCore, .scheduling.onHostMaintenance')"
check "another cluster's machine" "gpu-1 running $a" "$(LABEL=theirs order gpu create $a gpu-1)"
check "uses a shared reservation's sub-block" "SPECIFIC_RESERVATION projects/owner/reservations/r/reservationBlocks/b/reservationSubBlocks/s" \
	"$(made gpu-1 '.reservationAffinity | .consumeReservationType, .values[0]')"
check "is not replaced" "gpu-1 gone - exists" "$(order gpu create $a gpu-1)"
check "nor deleted" "gpu-1 gone - 0" "$(order gpu delete - gpu-1) $(grep -c DELETE requests)"

check "machines stop" "mpi-1 stopped $a,mpi-2 stopped $a" "$(order mpi stop - mpi-{1,2})"
limits '{"capacity": {"us-central1-a": 5}}'
check "and start if there is room" "running $a,stopped $a capacity" "$(tally mpi start - mpi-{1,2})"
check "they are deleted in all zones" "gone -,gone -,gone -,gone -,gone -" "$(tally htc delete - htc-{1..5})"
check "no token was in an argument or a message" "0 0" "$(grep -c secret-of arguments) $(grep -c secret-of messages)"
