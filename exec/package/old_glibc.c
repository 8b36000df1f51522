/* What archives that were built beside a newer glibc call, and an older one
 * lacks. With these the release links against glibc 2.28.
 */
#include <features.h>

#if defined(__GLIBC__) && !__GLIBC_PREREQ(2, 36)
#include <sodium.h>

/* For libevent. */
__attribute__((weak)) uint32_t arc4random(void);
__attribute__((weak)) void arc4random_buf(void *bytes, size_t n);

uint32_t arc4random(void)
{
	return randombytes_random();
}

void arc4random_buf(void *bytes, size_t n)
{
	randombytes_buf(bytes, n);
}
#endif
