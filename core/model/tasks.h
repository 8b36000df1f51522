/* core/model/tasks.h - what srun and the nodes must agree on about a step's
 * tasks: the program of each, and where its streams lead.
 */
#pragma once

#include "core/model/spec.h"

/* Adds a struct program for each line of a --multi-prog file. */
int programs_parse(const char *text, struct vec *programs, struct err *err);
/* One more than the highest rank named; zero if a line is for any rank. */
uint32_t programs_count(const struct vec *programs);
int programs_check(const struct vec *programs, uint32_t ntasks,
		   struct err *err);
/* Adds the rank's command, with %t and %o filled in. */
void programs_command(const struct vec *programs, uint32_t rank,
		      struct strs *argv);

enum route_kind {
	ROUTE_ALL, /* every task has srun's own stream */
	ROUTE_RANK, /* only one has */
	ROUTE_NONE,
	ROUTE_SRUN_FILE,
	ROUTE_NODE_FILE, /* its name depends on the node or the task */
};

struct route {
	enum route_kind kind;
	uint32_t rank;
	const char *pattern; /* of a file; borrowed from the spec */
};

/* Of standard input, output or error, in a step of that many tasks. */
struct route route_of(const struct spec *spec, const struct step_spec *how,
		      int fd, uint32_t ntasks);
/* Whether that stream of the task passes through srun. */
bool route_reaches_srun(const struct route *route, uint32_t rank);
