/* core/model/fold.h - the small form of a job that waits or is done.
 *
 * Most of a request is the same for many jobs, and only a few texts, such as
 * its name and paths, are its own. A folded job shares the rest of its spec and
 * its user's name with others, and keeps those texts in one block.
 *
 * So while `j->folded`, `j->spec` has none of the texts that fold.c lists. The
 * scheduler needs none of them; others read them through job_name() or
 * job_whole(), or unfold the job.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/job.h"

/* `shared` holds what jobs have in common, and must outlast them. */
void job_fold(struct job *j, struct map *shared);
void job_unfold(struct job *j); /* if it is folded */
struct spec *job_own_spec(struct job *j); /* unfolds it, for a change */
/* Leaves a folded job without spec and user, for wire_free(). */
void job_drop_folded(struct job *j);

const char *job_name(const struct job *j);

enum { FOLDED_ARGS_MAX = 63 };

struct whole_job {
	struct job job;
	struct spec spec;
	char *argv[FOLDED_ARGS_MAX + 1];
};

/* A shallow copy with all of its spec, which lasts while the job is as it is.
 */
struct job *job_whole(const struct job *j, struct whole_job *space);
