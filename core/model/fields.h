/* core/model/fields.h - the one table of output fields for jobs and steps, and
 * the one for nodes and partitions.
 */
#pragma once

#include "core/model/node.h"
#include "core/model/partition.h"
#include "core/text/format.h"

/* A row of job_fields: a job, or one of its steps. */
struct job_view {
	const struct job *job;
	const struct step *step;
	const char *cluster;
	struct vec steps; /* the job's, if they were asked for; borrowed */
};

/* A step's own, or the sum over a job's steps. */
struct usage job_view_usage(const struct job_view *view);

/* A row of node_fields: some nodes of a partition, a node, or a partition. */
struct node_view {
	const struct partition *partition;
	struct vec nodes;
	struct vec partitions; /* of a node by itself */
	const struct vec
		*members; /* of some nodes: all those of the partition */
	const char *cluster;
	uint32_t place; /* of the partition, among the cluster's */
};

struct tally {
	uint32_t allocated, idle, other, total;
};

/* Of the view's nodes, or of their CPUs. */
struct tally node_view_tally(const struct node_view *view, bool cpus);

/* step_fields is job_fields, but for what a listing of steps names otherwise.
 */
extern const struct field job_fields[], step_fields[];
/* node_fields goes on in partition_fields. */
extern const struct field node_fields[], partition_fields[];

/* Their rows are struct reservation, license and net_switch. */
extern const struct field reservation_fields[], license_fields[],
	switch_fields[];
