/* core/model/tuning.h - the options that say how tasks run on their nodes:
 * binding, MPI and sampling.
 */
#pragma once

#include "core/base/wire.h"
#include "core/text/value.h"

/* With none given, tasks are offered every interface. */
enum mpi { MPI_ANY, MPI_NONE, MPI_PMI2, MPI_PMIX, MPI_LIST };

#define TUNING(F) \
	F(1, STR, cpu_bind) /* these two as written, and checked */ \
	F(2, STR, mem_bind) \
	F(3, U32, sample_seconds) /* INFINITE: only at the end */ \
	F(4, U8, mpi) \
	F(7, BOOL, links_mpi) /* its program needs PMIx even as one task */ \
	F(5, U8, profile) /* enum answer */ \
	F(6, U8, oom_kills_step) /* enum answer */
RECORD(tuning, TUNING)

enum bind_kind {
	PIN_AUTO,
	PIN_NONE,
	PIN_THREADS,
	PIN_CORES,
	PIN_SOCKETS,
	PIN_LDOMS,
	PIN_RANK,
	PIN_LOCAL, /* memory: where the task's CPUs are */
	PIN_LISTED, /* CPUs, or for memory, NUMA nodes */
	PIN_LISTED_LDOMS,
};

/* --cpu-bind or --mem-bind, parsed. */
struct binding {
	enum bind_kind kind;
	bool verbose, prefer;
	struct vec masks; /* of struct bitmap, for tasks in turn */
};

/* NULL gives PIN_AUTO. The binding needs binding_free() either way. */
int binding_parse(const char *text, bool memory, struct binding *b,
		  struct err *err);
void binding_free(struct binding *b);
/* 0x0F, with a digit for each four of `width` bits. */
void mask_print(struct buf *out, const struct bitmap *mask, uint32_t width);

/* Borrows from the job's what the step's leaves out. */
struct tuning tuning_of_step(const struct tuning *step,
			     const struct tuning *job);

extern const struct type type_cpu_bind, type_mem_bind; /* char * */
extern const struct type type_hint; /* uint32_t threads in each core */
extern const struct type type_mpi; /* uint8_t enum mpi */
extern const struct type type_profile; /* uint8_t enum answer */
extern const struct type type_sampling; /* uint32_t, from 30 or task=30 */
extern const struct type type_oom_kills; /* uint8_t enum answer */
