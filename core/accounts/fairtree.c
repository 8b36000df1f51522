/* Fair Tree: of two siblings, all users of the one that has had less of its
 * share rank above all users of the other.
 */
#include <math.h>

#include "core/accounts/books.h"

/* A ranking waits a second for each of so many associations. */
enum { ASSOCS_PER_SECOND = 100 };

struct ranking {
	struct books *books;
	uint32_t nusers, ranked;
};

/* An account that takes its parent's shares stands aside for its children. */
static void add_contenders(const struct assoc *a, struct vec *out)
{
	EACH (struct assoc, child, &a->children) {
		if (!child->user && child->shares == SHARES_OF_PARENT)
			add_contenders(child, out);
		else
			vec_add(out, child);
	}
}

static void measure(struct ranking *r, struct assoc *a)
{
	struct books *b = r->books;
	double all;

	a->standing = (struct standing){ .raw_usage = ledger_used(b, &a->ledger,
								  "billing") };
	all = b->root->standing.raw_usage;
	a->standing.norm_usage =
		all > 0 ? MIN(a->standing.raw_usage / all, 1) : 0;
	r->nusers += a->user != NULL;
	if (a->limits.n)
		b->top_assoc_priority =
			MAX(b->top_assoc_priority, assoc_priority(a));
	EACH (struct assoc, child, &a->children)
		measure(r, child);
}

/* Adds the account's contenders, with their standing among each other. */
static void add_level(const struct assoc *account, struct vec *out)
{
	double shares = 0, usage = account->standing.raw_usage;
	uint32_t first = out->n;

	add_contenders(account, out);
	for (uint32_t i = first; i < out->n; i++) {
		const struct assoc *a = out->v[i];

		shares += a->shares == SHARES_OF_PARENT ? 0 : a->shares;
	}
	for (uint32_t i = first; i < out->n; i++) {
		struct assoc *a = out->v[i];
		struct standing *s = &a->standing;

		s->effective_usage =
			usage > 0 ? MIN(s->raw_usage / usage, 1) : 0;
		if (a->shares == SHARES_OF_PARENT) {
			s->norm_shares = account->standing.norm_shares;
			s->level = INFINITY;
		} else if (a->shares) {
			s->norm_shares = a->shares / shares;
			s->level = s->effective_usage > 0
					   ? s->norm_shares / s->effective_usage
					   : INFINITY;
		}
	}
}

static int by_level(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct assoc *a = pa, *b = pb;

	return CMP(b->standing.level, a->standing.level);
}

/* Users who tie share a rank, also with the best of an account that they tie
 * with: `tied` is the rank that the best here shares, or zero. The children of
 * accounts that tie are ranked as one level. */
static void rank_level(struct ranking *r, struct vec *level, uint32_t tied)
{
	vec_sort(level, by_level, NULL);
	for (uint32_t i = 0; i < level->n; tied = 0) {
		const struct assoc *first = level->v[i];
		struct vec below = { 0 };

		for (; i < level->n && !by_level(first, level->v[i], NULL);
		     i++) {
			struct assoc *a = level->v[i];

			if (!a->user) {
				add_level(a, &below);
				continue;
			}
			tied = tied ?: r->nusers - r->ranked;
			a->standing.fair_share = (double)tied / r->nusers;
			r->ranked++;
		}
		if (below.n)
			rank_level(r, &below, tied);
		vec_free(&below);
	}
}

static void books_rank_now(struct books *b)
{
	struct ranking r = { b };
	struct vec all = { 0 };

	b->top_assoc_priority = b->top_qos_priority = 0;
	measure(&r, b->root);
	b->root->standing.effective_usage = 1;
	add_level(b->root, &all);
	rank_level(&r, &all, 0);
	all.n = 0;
	map_values(&b->qos, &all);
	EACH (const struct qos, qos, &all)
		b->top_qos_priority = MAX(b->top_qos_priority, qos->priority);
	vec_free(&all);
	b->ranked_at = *b->host.now;
	b->revision += b->edited;
	b->edited = false;
}

void books_rank(struct books *b)
{
	int64_t age = *b->host.now - b->ranked_at;
	int64_t rest = MIN(b->assocs.n / ASSOCS_PER_SECOND,
			   (*b->host.site)->conf.calc_period * INT64_C(60));

	if (age < 0 || (age >= rest && (age || b->edited)))
		books_rank_now(b);
}
