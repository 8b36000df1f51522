/* core/model/trace.h - a workload to replay, and what became of its jobs. */
#pragma once

#include "core/model/job.h"

enum { TRACE_JOBS_MAX = 10000000 };

struct trace_job {
	int64_t submit;
	uint32_t run, limit; /* seconds; the limit may be INFINITE */
	uint32_t cpus, uid;
	char *user, *account;
	struct spec *spec; /* NULL: it asks for its CPUs, anywhere */
	uint32_t line; /* in its file, or its job's id */
	int64_t end; /* zero if it never ran to its end */
};

struct trace {
	struct vec jobs; /* after trace_finish(), by their time of submission */
	uint32_t dropped; /* rows that cannot be replayed */
	uint32_t cpus; /* of the machine, if the trace says */
};

/* Reads one line of a file in the Standard Workload Format. */
int trace_add_swf(struct trace *t, const char *line, uint32_t number,
		  struct err *err);
/* Adds a run from a cluster's history, with the time at which it ended there.
 */
void trace_add_job(struct trace *t, const struct job *j);
void trace_finish(struct trace *t);

/* Over the jobs that ended. A wait is all of a job's time but its last run. */
struct score {
	char *account; /* NULL for all */
	uint32_t jobs;
	double mean_wait, mean_slowdown, utilisation;
	int64_t longest_wait;
};

/* Adds struct score: for all jobs, and then for each account by name. */
void trace_measure(const struct trace *t, uint64_t cpus, struct vec *scores);
