/* core/model/confinement.h - what TaskPlugin and cgroup.conf ask for. */
#pragma once

#include "core/text/conffile.h"
#include "core/text/value.h"

struct conf;

struct confinement {
	char *task_plugin, *task_parameters, *cgroup_plugin, *gather_parameters;
	bool cores, memory, swap, devices;
	uint32_t ram_percent, swap_percent;
	uint64_t least_ram; /* megabytes */
	uint32_t unkillable_seconds;
};

/* Rows of conf_settings, for a struct confinement at that offset. The keys from
 * CgroupPlugin on are those of cgroup.conf. */
#define CONFINE_AT(base, member) ((base) + offsetof(struct confinement, member))
#define CONFINEMENT_SETTINGS(base) \
	{ "JobAcctGatherParams", &type_text, \
	  CONFINE_AT(base, gather_parameters) }, \
		{ "TaskPlugin", &type_text, CONFINE_AT(base, task_plugin), \
		  "task/cgroup,task/affinity" }, \
		{ "TaskPluginParam", &type_text, \
		  CONFINE_AT(base, task_parameters) }, \
		{ "UnkillableStepTimeout", &type_count, \
		  CONFINE_AT(base, unkillable_seconds), "60" }, \
		{ "CgroupPlugin", &type_text, CONFINE_AT(base, cgroup_plugin), \
		  "autodetect" }, \
		{ "AllowedRAMSpace", &type_percent, \
		  CONFINE_AT(base, ram_percent), "100" }, \
		{ "AllowedSwapSpace", &type_percent, \
		  CONFINE_AT(base, swap_percent), "0" }, \
		{ "ConstrainCores", &type_bool, CONFINE_AT(base, cores), \
		  "yes" }, \
		{ "ConstrainDevices", &type_bool, CONFINE_AT(base, devices), \
		  "yes" }, \
		{ "ConstrainRAMSpace", &type_bool, CONFINE_AT(base, memory), \
		  "yes" }, \
		{ "ConstrainSwapSpace", &type_bool, CONFINE_AT(base, swap), \
		  "yes" }, \
	{ \
		"MinRAMSpace", &type_megabytes, CONFINE_AT(base, least_ram), \
			"30" \
	}

extern const struct type type_percent; /* uint32_t; a fraction is rounded */

/* Adds to the conf what the cgroup.conf beside that slurm.conf says, if there
 * is one. */
int cgroup_conf_read(const char *slurm_conf, conf_read_fn *read,
		     struct conf *conf, struct strs *warnings, struct err *err);

/* What is asked for; a node does as much of it as it can. */
bool confinement_uses_cgroups(const struct confinement *c);
bool confinement_fences_cores(const struct confinement *c); /* of a step */
bool confinement_binds_tasks(const struct confinement *c); /* within those */
bool confinement_limits_memory(const struct confinement *c);
/* In bytes, for a job or step that holds so many megabytes. */
uint64_t confinement_ram(const struct confinement *c, uint64_t megabytes);
uint64_t confinement_swap(const struct confinement *c, uint64_t megabytes);
