# A made-up laboratory's blueprint.
blueprint_name: lab
vars:
  project_id:  # given on the command line
  deployment_name: genomics
  region: europe-west4
  zone: $(vars.region)-a
  sizes: {small: 4}
  labels: {team: "$(vars.deployment_name)"}
  image: {family: lab-rocky, project: $(vars.project_id)}

deployment_groups:
- group: storage
  modules:
  - id: net
    source: modules/network/pre-existing-vpc
    settings: {network_name: lab, subnetwork_name: lab-compute}
  - id: scratch
    source: modules/file-system/filestore
    use: [net]
    settings: {local_mount: /scratch}
- group: cluster
  modules:
  - id: sweep_nodeset
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    use: [net]
    settings: &cheap
      machine_type: e2-standard-$(vars.sizes.small)
      instance_image: $(vars.image)
      node_count_dynamic_max: 200
      enable_spot_vm: true
      zones: [europe-west4-b, europe-west4-a]
      advanced_machine_features: {threads_per_core: 2}
  - id: spare_nodeset
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    settings:
      <<: *cheap
      machine_type: n1-standard-8
      node_count_dynamic_max: 5
      guest_accelerator: [{type: nvidia-tesla-t4, count: 2}]
      startup_script: $(tools.startup_script)
  - id: fold_nodeset
    source: github.com/example/toolkit//community/modules/compute/schedmd-slurm-gcp-v6-nodeset?ref=v1
    use: [net]
    settings:
      name: Fold
      node_count_static: 2
      placement_max_distance: 2
      reservation_name: projects/pool/reservations/spring/reservationBlocks/b1
      disk_type: pd-ssd
      bandwidth_tier: tier_1_enabled
      node_conf: {Features: "ib#2", CpuBind: core}
  - id: odd_nodeset
    source: community/modules/compute/schedmd-slurm-gcp-v6-nodeset
    settings: {machine_type: q9-odd-3}
  - id: batch
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [sweep_nodeset, spare_nodeset, odd_nodeset]
    settings:
      partition_name: batch
      is_default: true
      exclusive: false
      suspend_time: 60
      partition_conf: {MaxTime: "1-0", Colour: red}
  - id: mpi
    source: community/modules/compute/schedmd-slurm-gcp-v6-partition
    use: [fold_nodeset]
    settings: {partition_name: mpi}
  - id: controller
    source: community/modules/scheduler/schedmd-slurm-gcp-v6-controller
    use: [net, homes, scratch, batch, mpi]
  - id: homes
    source: modules/file-system/pre-existing-network-storage
    settings: {server_ip: 10.0.0.2, remote_mount: /homes, local_mount: /home, fs_type: nfs}
