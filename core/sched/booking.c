/* Booking what a job holds, and totalling it. */
#include "core/model/license.h"
#include "core/model/pools.h"
#include "core/sched/preempt.h"
#include "core/sched/timeline.h"

void sched_node_changed(struct sched *s, const struct node *node)
{
	bool usable = node_is_usable(node);

	timeline_node_changed(s->timeline, node);

	(usable ? bit_set : bit_clear)(&s->usable, node->index);
	(usable && node->used.open_cpus < (int32_t)node->hw.cpus
		 ? bit_set
		 : bit_clear)(&s->open, node->index);
	s->stale = true;
}

void sched_take(struct sched *s, struct job *j)
{
	EACH (struct share, share, &j->shares) {
		if (!share->node)
			continue;
		share->lent = j->lending;
		share_book(share, +1);
		vec_add(&share->node->jobs, j);
		sched_node_changed(s, share->node);
	}
	if (j->shares.n)
		licenses_book(s->site, j, +1);
	timeline_job_booked(s, j, +1);
	preempt_job_booked(s, j, +1);
}

void sched_give_back(struct sched *s, struct job *j)
{
	EACH (struct share, share, &j->shares) {
		if (!share->node)
			continue;
		share_book(share, -1);
		vec_remove(&share->node->jobs, j);
		sched_node_changed(s, share->node);
	}
	if (j->shares.n)
		licenses_book(s->site, j, -1);
	timeline_job_booked(s, j, -1);
	preempt_job_booked(s, j, -1);
}

/* Takes the name. */
static void add_named(struct tres *sum, char *name, uint64_t count,
		      const struct site *site, bool always)
{
	if (count && (always || list_has(site->conf.tracked_tres, name)))
		amount_in(&sum->others, name)->count += count;
	free(name);
}

void placement_sum_gres(const struct placement *where, const struct need *need,
			const struct site *site, struct tres *sum)
{
	EACH (const struct gres_need, g, &need->gres) {
		uint64_t count = 0;

		for (const struct pick *pick = where->picks;
		     pick < where->picks + where->n; pick++)
			count += gres_wanted(g, need, (struct capacity){ need->ntasks ? pick->ntasks : need->tasks_per_node ?: 1, pick->spread });
		add_named(sum, xasprintf("gres/%s", g->name), count, site,
			  true);
		if (g->type)
			add_named(sum,
				  xasprintf("gres/%s:%s", g->name, g->type),
				  count, site, false);
		if (str_eq(g->name, "gpu"))
			sum->cpus = MAX(sum->cpus, count * need->cpus_per_gpu);
	}
}

void tres_add_tracked(struct tres *sum, const struct site *site,
		      const struct spec *spec, const struct vec *shares)
{
	struct u32s counts = { 0 };
	struct err err;

	EACH (const struct share, share, shares)
		EACH (const struct amount, amount, &share->gres)
			if (strchr(amount->name, ':'))
				add_named(sum, xstrdup(amount->name),
					  amount->count, site, false);
	licenses_parse(site, spec->licenses, &counts, &err);
	for (uint32_t i = 0; i < counts.n; i++)
		add_named(
			sum,
			xasprintf("license/%s",
				  ((const struct license *)site->licenses.v[i])
					  ->name),
			counts.v[i], site, false);
	u32s_free(&counts);
}
