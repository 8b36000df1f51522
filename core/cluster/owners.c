/* Each user's jobs, so that a listing of them costs by its answer.
 *
 * It is a list of ids, four bytes for a job. Ids mostly come in order, and go
 * lazily: the list is tidied before it is read out of order, and when half of
 * it is stale.
 */
#include "core/cluster/parts.h"

/* For more users than this, walking all jobs is as quick. */
enum { USERS_MOST = 32 };

struct owner {
	struct u32s ids;
	uint32_t jobs;
	bool unsorted;
};

static int compare_ids(const void *a, const void *b)
{
	return CMP(*(const uint32_t *)a, *(const uint32_t *)b);
}

static struct job *job_of(const struct cluster *c, uint32_t uid, uint32_t id)
{
	struct job *j = job_find(c, id);

	return j && j->uid == uid ? j : NULL;
}

static void tidy(const struct cluster *c, uint32_t uid, struct owner *owner)
{
	struct u32s kept = { 0 };

	if (owner->unsorted)
		qsort(owner->ids.v, owner->ids.n, sizeof *owner->ids.v,
		      compare_ids);
	for (uint32_t i = 0; i < owner->ids.n; i++)
		if ((!i || owner->ids.v[i] != owner->ids.v[i - 1]) &&
		    job_of(c, uid, owner->ids.v[i]))
			u32s_add(&kept, owner->ids.v[i]);
	u32s_free(&owner->ids);
	owner->ids = kept;
	owner->unsorted = false;
}

void owners_add(struct cluster *c, const struct job *j)
{
	struct owner *owner = idmap_get(&c->owners, j->uid);

	if (!owner) {
		owner = NEW(struct owner);
		idmap_put(&c->owners, j->uid, owner);
	}
	owner->unsorted |=
		owner->ids.n && j->id <= owner->ids.v[owner->ids.n - 1];
	u32s_add(&owner->ids, j->id);
	owner->jobs++;
}

static void owner_free(struct owner *owner)
{
	u32s_free(&owner->ids);
	free(owner);
}

void owners_remove(struct cluster *c, const struct job *j)
{
	struct owner *owner = idmap_get(&c->owners, j->uid);

	if (!--owner->jobs) {
		idmap_del(&c->owners, j->uid);
		owner_free(owner);
	} else if (owner->jobs < owner->ids.n / 2) {
		tidy(c, j->uid, owner);
	}
}

void owners_free(struct cluster *c)
{
	IDMAP_EACH (struct owner, owner, &c->owners)
		owner_free(owner);
	idmap_free(&c->owners);
}

static struct job *next_of(struct cluster *c, uint32_t uid, uint64_t from)
{
	struct owner *owner = idmap_get(&c->owners, uid);
	struct job *j = NULL;
	uint32_t low = 0;

	if (!owner)
		return NULL;
	if (owner->unsorted)
		tidy(c, uid, owner);
	for (uint32_t high = owner->ids.n; low < high;) {
		uint32_t middle = low + (high - low) / 2;

		if (owner->ids.v[middle] < from)
			low = middle + 1;
		else
			high = middle;
	}
	for (; !j && low < owner->ids.n; low++)
		j = job_of(c, uid, owner->ids.v[low]);
	return j;
}

struct job *owners_next_job(struct cluster *c, const struct u32s *uids,
			    uint64_t *id)
{
	struct job *first = NULL;

	if (!uids->n || uids->n > USERS_MOST)
		return idmap_next(&c->jobs, id);
	for (uint32_t i = 0; i < uids->n; i++) {
		struct job *j = next_of(c, uids->v[i], *id);

		if (j && (!first || j->id < first->id))
			first = j;
	}
	if (first)
		*id = first->id;
	return first;
}
