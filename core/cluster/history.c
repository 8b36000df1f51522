/* Purging finished jobs, and putting archived ones back. It is done by batches,
 * like every other change to the store, so that a twin does the same.
 */
#include "core/cluster/parts.h"

static void move_rows(struct vec *to, struct vec *from)
{
	EACH (void, row, from)
		vec_add(to, row);
	vec_free(from);
}

int on_amend_history(struct cluster *c, struct call *call, struct err *err)
{
	struct batch *b = call->body;

	EACH (const struct job_row, row, &b->jobs)
		if (!row->done)
			return err_set(err, "job %u has not ended", row->id);
	/* The archive may be newer than a backup that was restored. */
	EACH (const struct job_row, row, &b->jobs) {
		c->counters_dirty |= row->serial > c->counters.last_serial;
		c->counters.last_serial =
			MAX(c->counters.last_serial, row->serial);
	}
	move_rows(&c->batch->jobs, &b->jobs);
	move_rows(&c->batch->steps, &b->steps);
	move_rows(&c->batch->purged, &b->purged);
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}
