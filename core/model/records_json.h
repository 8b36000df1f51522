/* core/model/records_json.h - jobs, nodes and partitions under the keys of
 * Slurm's JSON, for json_row(). Each says which row and dialect it takes.
 */
#pragma once

#include "core/model/fields.h"
#include "core/text/json.h"

/* A struct job_view of a job: with its shares, FOR_SQUEUE; and with its steps,
 * FOR_SACCT. */
extern const struct json_layout queued_job_json, accounted_job_json;
/* A struct job_view of a running step, FOR_SQUEUE. */
extern const struct json_layout running_step_json;

/* A struct node_view, FOR_SQUEUE: of a node, a partition, and some of its
 * nodes. */
extern const struct json_layout node_json, partition_json, node_group_json;

/* A struct reservation, and a struct license. */
extern const struct json_layout reservation_json, license_json;

/* The members that end each of Slurm's documents: meta, errors and warnings. */
void json_trailer(struct json *w, const char *cluster, const char *user);
