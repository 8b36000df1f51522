/* core/model/conf.h - the cluster-wide settings of slurm.conf. */
#pragma once

#include "core/model/account.h"
#include "core/model/confinement.h"
#include "core/model/hook.h"
#include "core/model/job_rules.h"
#include "core/model/partition.h"
#include "core/model/tuning.h"

struct conf {
	/* Key=Value as given, in order: all that is needed to make this again,
	 * and so what agents and commands are sent. */
	struct strs given;

	char *cluster_name;
	struct strs controller_hosts; /* NAME or NAME(ADDRESS) */
	char *controller_user, *shared_folder;
	uint32_t controller_port, agent_port;
	char *controller_debug, *agent_debug;
	char *agent_parameters;
	uint32_t agent_timeout;
	uint32_t return_to_service;
	char *reboot_program;
	char *select_parameters;
	char *job_submit_plugins;
	uint32_t enforce, private_data; /* bits: see account.h */
	uint32_t decay_half_life, calc_period; /* minutes */
	uint8_t reset_period;
	struct mem_rules mem;
	struct scheduling scheduling;
	char *tracked_tres;
	char *gres_types, *licenses, *topology_plugin;
	uint32_t def_cpus_per_gpu, reservation_overrun;
	uint64_t def_mem_per_gpu;
	struct confinement confine;
	uint8_t mpi_default;
	uint32_t sample_seconds;
	uint32_t first_job_id, max_job_id;
	uint32_t max_job_count, max_array_size;
	uint32_t min_job_age;
	uint32_t kill_wait, wait_time;
	uint32_t tree_width;
	bool kill_on_bad_exit, use_interactive_step;
	char *interactive_options;
	uint32_t over_time_limit; /* minutes */
	char *dependency_parameters;
	char *federation_parameters;
	char *mail_program, *mail_domain;
	struct exit_codes requeue_exit, requeue_exit_hold;
	uint32_t propagate, propagate_except; /* see rlimits.h */
	uint8_t enforce_part_limits;
	bool job_file_append;
	char *reconfig_flags;
	struct hooks_conf hooks;
	struct power_conf power;
	bool job_requeue;
	bool disable_root_jobs;
};

/* The keys that are honoured. */
extern const struct setting conf_settings[];

void conf_init(struct conf *conf);
/* Returns 1 for a key that Slurm has and that is not honoured here. */
int conf_set(struct conf *conf, const char *key, const char *value,
	     struct err *err);
/* Makes a conf from another one's `given`, skipping keys of later releases. */
void conf_init_from(struct conf *conf, const struct strs *given);
void conf_free(struct conf *conf);

/* Adds the name of every key that a file may have. */
void conf_list_keys(struct vec *keys);
bool conf_ignores(const char *key); /* it is known, and not honoured */
/* Appends a "Key = value" line for each key, and one for Slurm's version. */
typedef void conf_show_fn(const char *key, const char *value, void *arg);
void conf_show(const struct conf *conf, const char *version, conf_show_fn *show,
	       void *arg);

/* Whether memory is a resource that jobs are given, and can run out of. */
bool conf_counts_memory(const struct conf *conf);
/* Whether a job gets all threads of each core that it uses. */
bool conf_allocates_cores(const struct conf *conf);
/* After this many silent seconds a session counts as cut; zero for never. */
uint32_t conf_silence(const struct conf *conf);
enum { TWIN_SILENCE_SECONDS = 3 };
/* The name, or the address, of one of the controller_hosts. */
NONNULL char *conf_controller(const struct conf *conf, uint32_t i,
			      bool address);
