/* Rebuilding the cluster from its stored records. */
#include "core/cluster/federation.h"
#include "core/cluster/members.h"
#include "core/cluster/scaler.h"
#include "core/cluster/watchers.h"

SCHEMA(counters, COUNTERS)

void counters_save(struct cluster *c)
{
	if (c->counters_dirty)
		batch_put_entry(c->batch, "counters", "", counters_schema,
				&c->counters);
	c->counters_dirty = false;
}

static int counters_restore(struct cluster *c, const struct entry *entry,
			    struct err *err)
{
	return wire_get(counters_schema, &c->counters, entry->body.p,
			entry->body.len, err);
}

static int books_entry(struct cluster *c, const struct entry *entry,
		       struct err *err)
{
	return books_restore(c->books, entry, err);
}

static int restore_entry(struct cluster *c, const struct entry *entry,
			 struct err *err)
{
	static const struct {
		const char *kind;
		restore_fn *restore;
	} kinds[] = {
		{ "counters", counters_restore },
		{ "array", array_restore },
		{ "capacity", capacity_restore },
		{ "assoc", books_entry },
		{ "books", books_entry },
		{ "qos", books_entry },
		{ "trend", trend_restore },
		{ "usage", books_entry },
		{ "user", books_entry },
		{ "node", node_restore },
		{ "gpus", gpus_restore },
		{ "reservation", reservation_restore },
		{ "amendment", amendment_restore },
		{ MEMBER_KIND, member_restore },
		{ "token", token_restore },
		{ CREATED_KIND, created_node_restore },
		{ "power", power_restore },
		{ "fleet", fleet_restore },
		{ "lease", lease_restore },
		{ DIRECTORY_KIND, directory_restore },
	};

	for (size_t i = 0; i < LEN(kinds); i++)
		if (str_eq(entry->kind, kinds[i].kind) &&
		    kinds[i].restore(c, entry, err) < 0)
			return err_wrap(err, "stored %s %s", entry->kind,
					entry->key);
	return 0;
}

static void find_nodes(const struct cluster *c, const struct vec *shares)
{
	EACH (struct share, share, shares)
		share->node = site_node(c->site, share->name);
}

static int restore_job(struct cluster *c, const struct job_row *row,
		       struct err *err)
{
	struct job *j = job_decode(&row->body, &c->shared_specs, err);
	struct job *older = job_find(c, row->id);

	if (!j)
		return err_wrap(err, "stored job %u", row->id);
	if (!j->spec || j->state >= NSTATES) {
		job_free(j);
		return err_set(err, "stored job %u is damaged", row->id);
	}
	/* An array that is gone had been forgotten with all of its tasks. */
	if (j->superseded || j->imported ||
	    (j->array_id && !idmap_get(&c->arrays, j->array_id))) {
		job_free(j);
		return 0;
	}
	if (older)
		job_purge(c, older);
	if (job_is_done(j) && job_purge_time(c, j) < c->now) {
		job_free(j);
		return 0;
	}
	blob_keep(c, &j->script);
	blob_keep(c, &j->env);
	j->told = job_told_state(j);
	job_insert(c, j, NULL);
	find_nodes(c, &j->shares);
	sched_take(&c->sched, j);
	EACH (const struct share, share, &j->shares)
		if (share->node)
			share->node->completing += j->completing;
	return 0;
}

static int restore_step(struct cluster *c, const struct step_row *row,
			struct err *err)
{
	struct step *step =
		wire_new(step_schema, row->body.p, row->body.len, err);

	if (!step)
		return err_wrap(err, "a stored step");
	step->job = job_find(c, step->job_id);
	if (!step->job || step->job->serial != step->serial) {
		wire_free(step_schema, step);
		return err_set(err, "a stored step has no job");
	}
	blob_keep(c, &step->env);
	find_nodes(c, &step->shares);
	EACH (const struct share, share, &step->shares)
		step->shares_left += !share->done;
	vec_add(&step->job->steps, step);
	return 0;
}

int cluster_restore(struct cluster *c, const struct batch *b, struct err *err)
{
	c->committed = MAX(c->committed, b->number);
	c->batch->number = c->committed + 1;
	EACH (const struct entry, entry, &b->entries)
		if (restore_entry(c, entry, err) < 0)
			return -1;
	if (b->entries.n && map_count(&c->amendments))
		site_changed(c);
	if (cluster_absorb_nodes(c, err) < 0)
		return -1;
	EACH (const struct blob_row, row, &b->blobs)
		blob_restore(c, &row->hash);
	EACH (const struct job_row, row, &b->jobs)
		if (restore_job(c, row, err) < 0)
			return -1;
	EACH (const struct step_row, row, &b->steps)
		if (restore_step(c, row, err) < 0)
			return -1;
	return 0;
}

/* Its shares on nodes that have left the configuration have no node. */
static void fail_if_homeless(struct cluster *c, struct job *j)
{
	bool homeless = false;

	EACH (const struct share, share, &j->shares)
		homeless |= !share->node;
	if (homeless)
		job_lose_node(c, j, NULL);
}

void cluster_resume(struct cluster *c)
{
	charging_resume(c);
	IDMAP_EACH (struct array, array, &c->arrays)
		array_release(c, array);
	reservations_refresh(c);
	power_refresh(c);
	programs_resume(c);
	scaler_resume(c);
	EACH (struct node, node, &c->site->nodes) {
		node_expect(c, node);
		stuck_book(c, node);
	}
	IDMAP_EACH (struct job, j, &c->jobs) {
		hooks_ask_again(c, j, NULL);
		fail_if_homeless(c, j);
		job_review(c, j);
		expect_owners(c, j);
	}
	health_arm(c);
	blobs_sweep(c);
	capacity_recount(c);
}
