/* Huge pages for a large heap. A million jobs are reached in no order, so with
 * small pages most of the time goes to page faults and to missing the TLB. */
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exec/controller/controller.h"

/* A heap of this size is large, and from then on it grows by as much. */
enum { STEP_BYTES = 32 << 20 };

void huge_pages_advise(void)
{
	static char *first, *advised;
	char *end = sbrk(0);

	if (!first)
		first = end - (uintptr_t)end % getpagesize();
	if (end - first < STEP_BYTES || end == advised)
		return;
	mallopt(M_TOP_PAD, STEP_BYTES);
	madvise(first, end - first, MADV_HUGEPAGE);
	advised = end;
}
