#include "core/model/batch.h"

#include "core/model/fold.h"
SCHEMA(job_row, JOB_ROW)
SCHEMA(step_row, STEP_ROW)
SCHEMA(entry, ENTRY)
SCHEMA(blob_row, BLOB_ROW)
SCHEMA(batch, BATCH)

enum { TYPICAL_ROW = 400 };

void batch_put_job(struct batch *b, const struct job *j)
{
	struct job_row *row = NEW(struct job_row);
	struct whole_job space;

	*row = (struct job_row){
		.serial = j->serial,
		.id = j->id,
		.array_id = j->array_id ?: j->het_id,
		.uid = j->uid,
		.submit = j->submit,
		.done = job_is_done(j) ? j->end : 0,
	};
	buf_room(&row->body, TYPICAL_ROW);
	wire_put(&row->body, job_schema, job_whole(j, &space));
	vec_add(&b->jobs, row);
}

void batch_put_step(struct batch *b, const struct step *step)
{
	struct step_row *row = NEW(struct step_row);

	*row = (struct step_row){ .serial = step->serial,
				  .id = step->id,
				  .ended = step->end != 0 };
	wire_put(&row->body, step_schema, step);
	vec_add(&b->steps, row);
}

void batch_put_entry(struct batch *b, const char *kind, const char *key,
		     schema_fn *schema, const void *record)
{
	struct entry *entry = NEW(struct entry);

	*entry = (struct entry){ .kind = xstrdup(kind),
				 .key = xstrdup(key),
				 .removed = !record };
	if (record)
		wire_put(&entry->body, schema, record);
	vec_add(&b->entries, entry);
}

void batch_put_blob(struct batch *b, const struct hash *hash,
		    const struct buf *body)
{
	struct blob_row *row = NEW(struct blob_row);

	row->hash = *hash;
	if (body)
		buf_add(&row->body, body->p, body->len);
	vec_add(&b->blobs, row);
}

bool batch_is_empty(const struct batch *b)
{
	return !b->jobs.n && !b->steps.n && !b->entries.n && !b->blobs.n &&
	       !b->stints.n && !b->purged.n;
}
