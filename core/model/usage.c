#include "core/model/usage.h"

SCHEMA(gauge, GAUGE)
SCHEMA(usage, USAGE)
SCHEMA(sample, SAMPLE)

static void gauge_add(struct gauge *sum, const struct gauge *part,
		      bool stands_out)
{
	uint64_t total = sum->total + part->total;

	if (stands_out)
		*sum = *part;
	sum->total = total;
}

static void add_greatest(struct gauge *sum, const struct gauge *part,
			 bool first)
{
	gauge_add(sum, part, first || part->extreme > sum->extreme);
}

void usage_add(struct usage *sum, const struct usage *part)
{
	bool first = !sum->tasks;

	sum->user_time += part->user_time;
	sum->system_time += part->system_time;
	sum->max_rss = MAX(sum->max_rss, part->max_rss);
	if (!part->tasks)
		return;
	sum->tasks += part->tasks;
	gauge_add(&sum->cpu, &part->cpu,
		  first || part->cpu.extreme < sum->cpu.extreme);
	add_greatest(&sum->rss, &part->rss, first);
	add_greatest(&sum->vm, &part->vm, first);
	add_greatest(&sum->faults, &part->faults, first);
	add_greatest(&sum->read, &part->read, first);
	add_greatest(&sum->written, &part->written, first);
}
