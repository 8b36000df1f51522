#include "core/model/sums.h"

SCHEMA(sum, SUM)
SCHEMA(sums, SUMS)
SCHEMA(stint, STINT)
SCHEMA(total, TOTAL)

const int64_t total_spans[NSPANS] = { 3600, 86400, INT64_C(16) * 86400 };

static struct sum *find_other(const struct sums *s, const char *name)
{
	EACH (struct sum, sum, &s->others)
		if (str_ieq(sum->name, name))
			return sum;
	return NULL;
}

static void add_other(struct sums *s, const char *name, double value)
{
	struct sum *sum = find_other(s, name);

	if (!sum) {
		sum = NEW(struct sum);
		sum->name = xstrdup(name);
		vec_add(&s->others, sum);
	}
	sum->value += value;
}

double sums_get(const struct sums *s, const char *resource)
{
	const struct sum *other;

	if (!resource)
		return s->jobs;
	if (str_ieq(resource, "cpu"))
		return s->cpus;
	if (str_ieq(resource, "mem"))
		return s->mem;
	if (str_ieq(resource, "node"))
		return s->nodes;
	if (str_ieq(resource, "billing"))
		return s->billing;
	other = find_other(s, resource);
	return other ? other->value : 0;
}

void sums_add(struct sums *s, const struct sums *more, double times)
{
	s->jobs += more->jobs * times;
	s->cpus += more->cpus * times;
	s->mem += more->mem * times;
	s->nodes += more->nodes * times;
	s->billing += more->billing * times;
	EACH (const struct sum, sum, &more->others)
		add_other(s, sum->name, sum->value * times);
}

void sums_scale(struct sums *s, double factor)
{
	s->jobs *= factor;
	s->cpus *= factor;
	s->mem *= factor;
	s->nodes *= factor;
	s->billing *= factor;
	EACH (struct sum, sum, &s->others)
		sum->value *= factor;
}

void sums_add_job(struct sums *s, const struct tres *tres)
{
	s->jobs++;
	s->cpus += tres->cpus;
	s->mem += (double)tres->mem;
	s->nodes += tres->nodes;
	s->billing += (double)tres->billing;
	EACH (const struct amount, amount, &tres->others)
		add_other(s, amount->name, (double)amount->count);
}

uint64_t tres_amount(const struct tres *tres, const char *resource)
{
	const struct sums plain = { 1, tres->cpus, (double)tres->mem,
				    tres->nodes, (double)tres->billing };

	EACH (const struct amount, amount, &tres->others)
		if (str_ieq(amount->name, resource))
			return amount->count;
	return (uint64_t)sums_get(&plain, resource);
}
