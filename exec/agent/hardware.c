#include "exec/agent/hardware.h"

#include <hwloc.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "exec/agent/udev.h"

static uint32_t count(hwloc_topology_t topology, hwloc_obj_type_t type)
{
	return MAX(hwloc_get_nbobjs_by_type(topology, type), 1);
}

static uint32_t index_above(hwloc_topology_t topology, hwloc_obj_t pu,
			    hwloc_obj_type_t type, uint32_t otherwise)
{
	hwloc_obj_t above = hwloc_get_ancestor_obj_by_type(topology, type, pu);

	return above ? above->logical_index : otherwise;
}

static void map_machine(hwloc_topology_t topology, struct machine *m)
{
	hwloc_obj_t obj = NULL;

	m->units = xcalloc(count(topology, HWLOC_OBJ_PU), sizeof *m->units);
	while ((obj = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_PU,
						 obj))) {
		struct unit *u = &m->units[m->n++];

		*u = (struct unit){ obj->os_index,
				    index_above(topology, obj, HWLOC_OBJ_CORE,
						obj->logical_index),
				    index_above(topology, obj,
						HWLOC_OBJ_PACKAGE, 0),
				    MAX(hwloc_bitmap_first(obj->nodeset), 0) };
		m->cores = u->core + 1;
	}
	while ((obj = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE,
						 obj)))
		bit_set(&m->numas, obj->os_index);
	m->real = hwloc_topology_is_thissystem(topology);
}

int hardware_detect(struct hardware *hw, struct machine *machine,
		    struct err *err)
{
	hwloc_topology_t topology;
	uint32_t cores;

	/* Its plugins would load a second hwloc beside the one linked in. */
	setenv("HWLOC_PLUGINS_PATH", "", 1);
	if (hwloc_topology_init(&topology) < 0)
		return err_set(err, "hwloc cannot start: %m");
	if (hwloc_topology_load(topology) < 0) {
		err_set(err, "hwloc cannot read this machine's topology: %m");
		hwloc_topology_destroy(topology);
		return -1;
	}
	if (machine)
		map_machine(topology, machine);
	cores = count(topology, HWLOC_OBJ_CORE);
	*hw = (struct hardware){
		.cpus = count(topology, HWLOC_OBJ_PU),
		.boards = 1,
		.sockets = count(topology, HWLOC_OBJ_PACKAGE),
		.mem = hwloc_get_root_obj(topology)->total_memory >> 20,
	};
	hwloc_topology_destroy(topology);
	udev_unload();
	/* Unlike cores, or a part of the machine, make no grid: count threads.
	 */
	if (hw->cpus % cores)
		cores = hw->cpus;
	if (cores % hw->sockets)
		hw->sockets = 1;
	hw->cores = cores / hw->sockets;
	hw->threads = hw->cpus / cores;
	return 0;
}

int hardware_to_offer(struct hardware *hw, struct err *err)
{
	if (hardware_detect(hw, NULL, err) < 0)
		return -1;
	hw->mem -= hw->mem / 50;
	return 0;
}

struct vitals hardware_vitals(void)
{
	struct sysinfo now;

	if (sysinfo(&now) < 0)
		return (struct vitals){ 0 };
	return (struct vitals){ true, now.loads[1] * 100 >> SI_LOAD_SHIFT,
				(uint64_t)now.freeram * now.mem_unit >> 20 };
}

void hardware_print(struct buf *out, const struct hardware *hw)
{
	buf_printf(
		out,
		"CPUs=%u Boards=%u SocketsPerBoard=%u CoresPerSocket=%u ThreadsPerCore=%u RealMemory=%ju",
		hw->cpus, hw->boards, hw->sockets / hw->boards, hw->cores,
		hw->threads, (uintmax_t)hw->mem);
}

char *short_hostname(void)
{
	char name[256] = "";

	gethostname(name, sizeof name - 1);
	return xstrndup(name, strcspn(name, "."));
}
