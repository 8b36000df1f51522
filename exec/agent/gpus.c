#include "exec/agent/gpus.h"

#include <ctype.h>
#include <dlfcn.h>
#include <glob.h>
#include <hwloc.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"

#define AMD_VENDOR "0x1002"

enum { NAME_MAX_BYTES = 96, MASK_WORDS = 64, ATTRIBUTE_MAX = 1 << 16 };

/* A card, and the kernel's numbers of the CPUs near it. */
struct card {
	struct device *device;
	hwloc_bitmap_t cpus;
};

static struct card *card_new(struct vec *cards, const char *model, char *file,
			     uint8_t env)
{
	struct card *card = NEW(struct card);
	struct buf type = { 0 };

	for (; *model; model++)
		buf_addc(&type, isalnum((unsigned char)*model) || *model == '-'
					? (char)tolower((unsigned char)*model)
					: '_');
	card->cpus = hwloc_bitmap_alloc();
	card->device = NEW(struct device);
	*card->device = (struct device){ .name = xstrdup("gpu"),
					 .type = type.p,
					 .env = env };
	strs_give(&card->device->files, file);
	vec_add(cards, card);
	return card;
}

/* Each call returns zero for success. */
struct nvml {
	int (*init)(void);
	int (*shutdown)(void);
	int (*count)(unsigned *count);
	int (*handle)(unsigned index, void **device);
	int (*name)(void *device, char *name, unsigned size);
	int (*minor)(void *device, unsigned *minor);
	int (*affinity)(void *device, unsigned words, unsigned long *mask);
};

static bool nvml_load(struct nvml *nvml, void *library)
{
	return (nvml->init = dlsym(library, "nvmlInit_v2")) &&
	       (nvml->shutdown = dlsym(library, "nvmlShutdown")) &&
	       (nvml->count = dlsym(library, "nvmlDeviceGetCount_v2")) &&
	       (nvml->handle =
			dlsym(library, "nvmlDeviceGetHandleByIndex_v2")) &&
	       (nvml->name = dlsym(library, "nvmlDeviceGetName")) &&
	       (nvml->minor = dlsym(library, "nvmlDeviceGetMinorNumber")) &&
	       (nvml->affinity = dlsym(library, "nvmlDeviceGetCpuAffinity"));
}

static void add_nvidia(const struct nvml *nvml, unsigned index,
		       struct vec *cards)
{
	unsigned long mask[MASK_WORDS] = { 0 };
	char name[NAME_MAX_BYTES + 1] = "";
	struct card *card;
	unsigned minor;
	void *handle;

	if (nvml->handle(index, &handle) ||
	    nvml->name(handle, name, NAME_MAX_BYTES) ||
	    nvml->minor(handle, &minor)) {
		log_error("NVML cannot describe GPU %u, so it is left out",
			  index);
		return;
	}
	card = card_new(cards, name, xasprintf("/dev/nvidia%u", minor),
			ENV_NVIDIA);
	if (nvml->affinity(handle, MASK_WORDS, mask) == 0)
		hwloc_bitmap_from_ulongs(card->cpus, MASK_WORDS, mask);
}

/* NVML lists cards in the order of the PCI bus, which CUDA_VISIBLE_DEVICES
 * follows too. */
static void find_nvidia(struct vec *cards)
{
	void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
	struct nvml nvml;
	unsigned count = 0;

	if (!library)
		return;
	if (nvml_load(&nvml, library) && nvml.init() == 0) {
		nvml.count(&count);
		for (unsigned i = 0; i < MIN(count, NODE_DEVICES_MAX); i++)
			add_nvidia(&nvml, i, cards);
		nvml.shutdown();
	} else {
		log_info("NVML is installed, but finds no driver to talk to");
	}
	dlclose(library);
}

/* The first line of one of the card's attributes; empty if it has none. */
static char *attribute(const char *folder, const char *name)
{
	char *path = xasprintf("%s/device/%s", folder, name);
	struct buf text = { 0 };
	struct err err;

	file_read(path, &text, ATTRIBUTE_MAX, &err);
	buf_cut(&text, strcspn(buf_str(&text), "\n"));
	free(path);
	return buf_take(&text);
}

static void add_amd(const char *folder, struct vec *cards)
{
	char *vendor = attribute(folder, "vendor"),
	     *model = attribute(folder, "product_name"),
	     *cpus = attribute(folder, "local_cpulist");

	if (str_eq(vendor, AMD_VENDOR))
		hwloc_bitmap_list_sscanf(
			card_new(cards, model,
				 xasprintf("/dev/dri/%s", path_base(folder)),
				 ENV_AMD)
				->cpus,
			cpus);
	free(vendor);
	free(model);
	free(cpus);
}

/* Without the kfd driver a card can draw, but not compute. */
static void find_amd(struct vec *cards)
{
	const char *sys = getenv("SLUICE_SYSFS") ?: "/sys";
	char *kfd = xasprintf("%s/class/kfd/kfd", sys),
	     *pattern = xasprintf("%s/class/drm/renderD*", sys);
	glob_t found = { 0 };

	if (access(kfd, F_OK) == 0 && glob(pattern, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			add_amd(found.gl_pathv[i], cards);
	globfree(&found);
	free(pattern);
	free(kfd);
}

static void find_cores(hwloc_topology_t topology, const struct card *card)
{
	hwloc_obj_t core = NULL;

	while ((core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE,
						  core)))
		if (hwloc_bitmap_intersects(core->cpuset, card->cpus))
			bit_set(&card->device->cores, core->logical_index);
}

void gpus_detect(struct vec *gpus)
{
	hwloc_topology_t topology = NULL;
	struct vec cards = { 0 };
	bool loaded;

	find_nvidia(&cards);
	find_amd(&cards);
	loaded = cards.n && hwloc_topology_init(&topology) == 0 &&
		 hwloc_topology_load(topology) == 0;
	EACH (struct card, card, &cards) {
		if (loaded)
			find_cores(topology, card);
		vec_add(gpus, card->device);
		hwloc_bitmap_free(card->cpus);
		free(card);
	}
	if (topology)
		hwloc_topology_destroy(topology);
	vec_free(&cards);
}
