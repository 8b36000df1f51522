/* core/model/fold.h - the small form of a job that waits or is done.
 *
 * Most of a request is the same for many jobs, and only a few texts, such as
 * its name and paths, are its own. A folded job shares the rest of its spec and
 * its user's name with others, and keeps of those texts only what differs from
 * the first such job's.
 *
 * So while `j->folded`, `j->spec` has none of the texts that fold.c lists. The
 * scheduler needs none of them; others read them through job_name() or
 * job_whole(), or unfold the job.
 */
#pragma once

#include "core/base/map.h"
#include "core/model/job.h"

/* Whether it is worth folding: it is done, or is a single job that waits. */
bool job_is_dormant(const struct job *j);
/* `shared` holds what jobs have in common, and must outlast them. A job with
 * more than FOLDED_ARGS_MAX arguments stays as it is. */
void job_fold(struct job *j, struct map *shared);
/* Like wire_new(), but a dormant job is folded without decoding its spec. */
struct job *job_decode(const struct buf *row, struct map *shared,
		       struct err *err);
void job_unfold(struct job *j); /* if it is folded */
struct spec *job_own_spec(struct job *j); /* unfolds it, for a change */
/* Leaves a folded job without spec and user, for wire_free(). */
void job_drop_folded(struct job *j);

/* Of the jobs that share its spec, the last for which this was called. May be
 * NULL. */
struct job *job_greet_kin(struct job *j);

const char *job_name(const struct job *j);

enum { FOLDED_ARGS_MAX = 63, FOLDED_MODEL_MAX = 2048 };

struct whole_job {
	struct job job;
	struct spec spec;
	char *argv[FOLDED_ARGS_MAX + 1];
	char texts[FOLDED_MODEL_MAX];
};

/* A shallow copy with all of its spec, which lasts while the job is as it is.
 */
struct job *job_whole(const struct job *j, struct whole_job *space);
