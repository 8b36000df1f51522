/* core/sched/need.h - a spec, worked out against a site, and what one node
 * would give to it.
 */
#pragma once

#include "core/model/constraint.h"

/* One name and type of generic resource. A node gives the largest of these. */
struct gres_need {
	char *name, *type;
	uint64_t per_node, per_socket, per_task;
	bool spread; /* it is the one whose total is the need's `spread` */
};

struct need {
	uint32_t min_nodes, max_nodes;
	uint32_t wanted_nodes; /* it takes this many if it can */
	struct u32s node_counts; /* ranges: if any, the only counts allowed */
	uint32_t ntasks; /* zero: each node takes tasks_per_node, or one */
	uint32_t tasks_per_node; /* zero: as many as fit */
	uint32_t tasks_per_socket, tasks_per_core, tasks_per_gpu;
	uint32_t cpus_per_task, cpus_per_gpu, min_cpus;
	uint64_t mem_per_node, mem_per_cpu, mem_per_gpu, tmp_disk;
	struct node_parts parts;
	struct vec gres; /* typed ones first */
	uint64_t spread; /* --gpus: a total, of which each node gives some */
	uint8_t gres_flags;
	struct u32s licenses; /* by the site's */
	uint32_t switches; /* the most leaf switches; zero is any */
	bool exclusive, user_only, oversubscribe, overcommit, contiguous,
		evenly;
	bool whole_cores, counts_memory;
	struct bitmap required, excluded;
	struct constraint constraint, prefer;
	bool narrowed;
	struct bitmap eligible; /* see need_narrow() */
	/* Of its job: */
	uint32_t uid;
	char *user, *account, *reservation;
	/* Of a partition, in the copy that need_in() makes: */
	uint32_t jobs_per_cpu, max_cpus;
};

/* need_free() is due either way. */
int need_init(struct need *need, const struct spec *spec,
	      const struct site *site, struct err *err);
int need_of_job(struct need *need, const struct job *j, const struct site *site,
		struct err *err);
/* Reads only the generic resources, into a need that is otherwise zero. */
int need_read_gres(struct need *need, const struct spec *spec, struct err *err);
void need_free(struct need *need);
/* Appends bytes that are equal for jobs whose needs are. */
void need_key(struct buf *key, const struct job *j);
/* Removes the nodes that lack its features or resources, or are excluded. */
void need_narrow(const struct need *need, struct bitmap *nodes);
/* A shallow copy, under the rules of the partition, which may be NULL. */
struct need need_in(const struct need *need, const struct partition *p);
