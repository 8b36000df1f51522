#include "core/cluster/inquiry.h"

#include "core/text/quantity.h"

void tell_end(struct inquiry *q)
{
	if (q->line.len)
		strs_give(q->lines, xasprintf("%s.", q->line.p));
	buf_cut(&q->line, 0);
}

void tell_span(struct inquiry *q, int64_t seconds)
{
	print_seconds(&q->line, MAX(seconds, 0), true);
}

void tell_nodes(struct inquiry *q, const struct bitmap *nodes)
{
	char *names = site_fold(q->c->site, nodes);

	buf_adds(&q->line, names);
	free(names);
}

bool inquiry_may_name(const struct inquiry *q, const struct job *j)
{
	return may_see_job(q->c, q->call, j);
}

void tell_jobs(struct inquiry *q, const char *lead, struct idmap *jobs)
{
	uint32_t named = 0;

	IDMAP_EACH (const struct job, j, jobs) {
		if (named == NAMED_MOST)
			break;
		if (!inquiry_may_name(q, j))
			continue;
		buf_adds(&q->line, named++ ? ", " : lead);
		job_print_id(&q->line, j);
		TELL(q, " (%s)", j->user);
	}
	if (jobs->n > named && named)
		TELL(q, " and %u more", jobs->n - named);
	else if (jobs->n > named)
		TELL(q, "%s%u of other users", lead, jobs->n);
	idmap_free(jobs);
	*jobs = (struct idmap){ 0 };
}
