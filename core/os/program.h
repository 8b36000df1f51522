/* core/os/program.h - running someone else's program, and waiting for it. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

enum { PROGRAM_OUTPUT_MAX = 1 << 20 };

struct program_call {
	char *const *argv; /* the first is its path */
	char *const *env;
	uint32_t seconds; /* UINT32_MAX for no limit */
	bool take_errors; /* standard error goes with the output */
	struct buf output; /* what is past PROGRAM_OUTPUT_MAX is dropped */
};

/* Runs it in a process group of its own, which is killed when time is up.
 * Fails, and says how it ended, unless it exits with 0. */
int program_run(struct program_call *p, struct err *err);
