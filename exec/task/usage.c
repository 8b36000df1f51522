/* What a step's processes use. */
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

enum { BLOCK_BYTES = 512 };

static uint64_t microseconds(struct timeval t)
{
	return t.tv_sec * UINT64_C(1000000) + t.tv_usec;
}

static void end(struct shepherd *s)
{
	struct rusage used;

	getrusage(RUSAGE_CHILDREN, &used);
	s->result.usage =
		(struct usage){ microseconds(used.ru_utime),
				microseconds(used.ru_stime),
				used.ru_maxrss * UINT64_C(1024),
				used.ru_inblock * (uint64_t)BLOCK_BYTES,
				used.ru_oublock * (uint64_t)BLOCK_BYTES };
}

const struct feature usage_feature = { .end = end };
