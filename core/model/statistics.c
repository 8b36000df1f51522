#include "core/model/statistics.h"

#include "core/model/job.h"

SCHEMA(job_counts, JOB_COUNTS)
SCHEMA(series, SERIES)
SCHEMA(request_times, REQUEST_TIMES)
SCHEMA(statistics, STATISTICS)

void series_add(struct series *s, uint64_t value)
{
	*s = (struct series){ s->count + 1, s->total + value, value,
			      MAX(s->most, value) };
}

uint64_t series_mean(const struct series *s)
{
	return s->count ? s->total / s->count : 0;
}

void job_counts_end(struct job_counts *counts, unsigned state, uint32_t jobs)
{
	if (state == COMPLETED || state == FAILED)
		counts->completed += jobs;
	else if (state == CANCELLED)
		counts->cancelled += jobs;
	else if (state != REQUEUED)
		counts->failed += jobs;
}
