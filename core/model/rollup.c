#include "core/model/rollup.h"

void total_key(struct buf *out, const struct total *total)
{
	wire_put(out, total_schema,
		 &(struct total){ total->kind, total->account, total->user,
				  total->wckey, total->size });
}

void total_add(struct total *sum, const struct total *part)
{
	sums_add(&sum->seconds, &part->seconds, 1);
	sum->started += part->started;
}

struct total stint_total(const struct stint *stint, int64_t from, int64_t to)
{
	struct total total = { stint->kind, stint->account, stint->user,
			       stint->wckey };

	if (stint->kind == TOTAL_USED)
		total.size = (uint32_t)stint->held.cpus;
	sums_add(&total.seconds, &stint->held,
		 (double)MAX(MIN(stint->to, to) - MAX(stint->from, from), 0));
	total.started = stint->first && stint->from >= from && stint->from < to;
	return total;
}

void rollup_add(struct rollup *t, const struct totals_query *query,
		const struct total *total)
{
	struct total like = { total->kind, total->account, total->user,
			      query->by_wckey ? total->wckey : NULL,
			      query->by_size ? total->size : 0 };
	struct total *sum;

	if (total->kind == TOTAL_MACHINES &&
	    (!query->by_set || query->only_user))
		return;
	if (query->only_user && total->user &&
	    !str_eq(total->user, query->only_user))
		return;
	buf_cut(&t->key, 0);
	total_key(&t->key, &like);
	sum = map_get(&t->rows, buf_str(&t->key), t->key.len);
	if (!sum) {
		sum = wire_dup(total_schema, &like);
		map_put(&t->rows, buf_str(&t->key), t->key.len, sum);
	}
	total_add(sum, total);
}

void rollup_add_stint(struct rollup *t, const struct totals_query *query,
		      const struct stint *stint)
{
	struct total total = stint_total(stint, query->from, query->to);

	if (total.seconds.jobs > 0 || total.started)
		rollup_add(t, query, &total);
	wire_clear(sums_schema, &total.seconds);
}

struct totals rollup_take(struct rollup *t)
{
	struct totals totals = { 0 };

	map_values(&t->rows, &totals.rows);
	map_free(&t->rows, NULL);
	buf_free(&t->key);
	return totals;
}
