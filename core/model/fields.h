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
	const struct vec *partitions; /* all of the cluster's */
};

/* step_fields is job_fields, but for what a listing of steps names otherwise.
 */
extern const struct field job_fields[], step_fields[], node_fields[];
