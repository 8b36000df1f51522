/* The jobs in memory: their ids, and the indices that find them. */
#include "core/cluster/federation.h"
#include "core/cluster/parts.h"
#include "core/text/ranges.h"

/* Past this many, jobs that are done are forgotten before MinJobAge. */
enum { DONE_KEPT_MOST = 100000 };

struct job *job_find(const struct cluster *c, uint32_t id)
{
	return idmap_get(&c->jobs, id);
}

uint64_t next_serial(struct cluster *c)
{
	c->counters_dirty = true;
	return ++c->counters.last_serial;
}

int job_number(struct cluster *c, struct job *j, struct err *err)
{
	const struct conf *conf = &c->site->conf;
	uint32_t id = c->counters.last_id, bits = federation_id_bits(c);

	if (c->jobs.n + c->arrays.n > conf->max_job_id - conf->first_job_id)
		return err_set(err, "all job ids up to MaxJobId are in use");
	do
		id = id < conf->first_job_id || id >= conf->max_job_id
			     ? conf->first_job_id
			     : id + 1;
	while (job_find(c, bits | id) || idmap_get(&c->arrays, bits | id));
	c->counters.last_id = id;
	j->id = bits | id;
	j->serial = next_serial(c);
	return 0;
}

void job_count(struct cluster *c, struct job *j, int sign)
{
	bool done = job_is_done(j), pending = j->state == PENDING;

	*(done ? &c->ndone : pending ? &c->npending : &c->nrunning) += sign;
	if (j->array && !done) {
		j->array->unfinished += sign;
		j->array->running += pending ? 0 : sign;
	}
}

struct job *job_of_request(const struct cluster *c, uint32_t uid,
			   uint64_t request)
{
	uint32_t hash = key_hash(VAR_KEY(request));

	for (struct knot *k = index_chain(&c->requests, hash); k; k = k->next) {
		struct job *j = OWNER(k, struct job, by_request);

		if (k->hash == hash && j->request == request && j->uid == uid)
			return j;
	}
	return NULL;
}

static struct job *youngest_namesake(const struct cluster *c,
				     const struct job *j)
{
	for (struct knot *k = index_chain(&c->namesakes, j->by_name.hash); k;
	     k = k->next) {
		struct job *other = OWNER(k, struct job, by_name);

		if (k->hash == j->by_name.hash && other->uid == j->uid &&
		    str_eq(job_name(other), job_name(j)))
			return other;
	}
	return NULL;
}

void namesakes_join(struct cluster *c, struct job *j, struct job *before)
{
	struct link *link = &j->namesakes;
	struct job *elder;

	j->by_name.hash =
		key_hash(STR_KEY(job_name(j))) + key_hash(VAR_KEY(j->uid));
	if (before) {
		*link = (struct link){ before->namesakes.prev,
				       &before->namesakes };
		before->namesakes.prev = link;
	} else {
		elder = youngest_namesake(c, j);
		*link = (struct link){ elder ? &elder->namesakes : NULL };
		if (elder)
			index_remove(&c->namesakes, &elder->by_name);
		index_add(&c->namesakes, &j->by_name, j->by_name.hash);
	}
	if (link->prev)
		link->prev->next = link;
}

static struct job *namesake_at(struct link *link)
{
	return link ? OWNER(link, struct job, namesakes) : NULL;
}

void namesakes_leave(struct cluster *c, struct job *j)
{
	struct job *elder = namesake_at(j->namesakes.prev),
		   *younger = namesake_at(j->namesakes.next);

	if (elder)
		elder->namesakes.next = j->namesakes.next;
	if (younger)
		younger->namesakes.prev = j->namesakes.prev;
	else
		index_remove(&c->namesakes, &j->by_name);
	if (elder && !younger)
		index_add(&c->namesakes, &elder->by_name, elder->by_name.hash);
	if (younger && !elder && younger->deps.n)
		review_later(c, younger);
	j->namesakes = (struct link){ 0 };
}

bool job_is_eldest_namesake(const struct job *j)
{
	return !j->namesakes.prev;
}

void job_insert(struct cluster *c, struct job *j, struct job *before)
{
	idmap_put(&c->jobs, j->id, j);
	owners_add(c, j);
	if (j->request)
		index_add(&c->requests, &j->by_request,
			  key_hash(VAR_KEY(j->request)));
	j->array = j->array_id ? idmap_get(&c->arrays, j->array_id) : NULL;
	if (j->array)
		idmap_put(&j->array->records, j->id, j);
	if (j->array && !j->array_tasks.n)
		idmap_put(&j->array->by_index, j->array_task, j);
	if (!job_is_done(j))
		namesakes_join(c, j, before);
	job_count(c, j, +1);
}

int64_t job_unlisted_time(const struct cluster *c, const struct job *j)
{
	return j->end + c->site->conf.min_job_age;
}

int64_t job_purge_time(const struct cluster *c, const struct job *j)
{
	int64_t at =
		c->ndone > DONE_KEPT_MOST ? j->end : job_unlisted_time(c, j);

	/* Its sbatch may still be trying again, and must find it. */
	return MAX(at, j->request ? j->submit + INT64_C(2) * RETRY_SECONDS : 0);
}

int64_t cluster_horizon(const struct cluster *c)
{
	return c->now - MAX(c->site->conf.min_job_age, 2 * RETRY_SECONDS);
}

void job_purge(struct cluster *c, struct job *j)
{
	if (list_holds(&c->dirty_jobs, &j->dirty))
		job_flush(c, j);
	job_count(c, j, -1);
	idmap_del(&c->jobs, j->id);
	owners_remove(c, j);
	if (j->request)
		index_remove(&c->requests, &j->by_request);
	if (j->array) {
		idmap_del(&j->array->records, j->id);
		if (!j->array_tasks.n)
			idmap_del(&j->array->by_index, j->array_task);
		array_release(c, j->array);
	}
	blob_drop(c, &j->script);
	blob_drop(c, &j->env);
	timer_set(c, &j->timer, 0);
	job_free(j);
}

void job_shelve(struct cluster *c, struct job *j)
{
	if (job_is_dormant(j))
		job_fold(j, &c->shared_specs);
}

void job_free(struct job *j)
{
	job_drop_folded(j);
	EACH (struct step, step, &j->steps)
		viewers_free(step);
	wire_free_all(step_schema, &j->steps);
	wire_free(job_schema, j);
}

bool jobs_named(const struct cluster *c, const struct job_ref *ref,
		struct idmap *found)
{
	const struct array *array = idmap_get(&c->arrays, ref->id);
	struct job *j = job_find(c, ref->id);

	if (array && ranges_count(&ref->tasks) == 1)
		j = idmap_get(&array->by_index, ref->tasks.v[0]) ?: j;
	if (array && (!j || ranges_count(&ref->tasks) != 1 ||
		      !job_ref_matches(ref, j))) {
		IDMAP_EACH (struct job, task, &array->records)
			if (job_ref_matches(ref, task))
				idmap_put(found, task->id, task);
	} else if (j && j->het_jobs.n) {
		struct vec components = { 0 };

		het_components(c, j, &components);
		EACH (struct job, component, &components)
			if (job_ref_matches(ref, component))
				idmap_put(found, component->id, component);
		vec_free(&components);
	} else if (j && job_ref_matches(ref, j)) {
		idmap_put(found, j->id, j);
	}
	return array || j;
}
