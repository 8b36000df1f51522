/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/base/buf.h"
#include "core/base/err.h"

#define TEST(name) static void name(void **state UNUSED)
#define CASE(name) cmocka_unit_test(name)
#define MAIN(...) \
	int main(void) \
	{ \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL); \
	}

/* A seeded number below n (xorshift; the seed is not zero). */
static inline uint32_t below(uint64_t *seed, uint32_t n)
{
	*seed ^= *seed << 13;
	*seed ^= *seed >> 7;
	*seed ^= *seed << 17;
	return (uint32_t)(*seed >> 20) % n;
}

/* Checks the text, and empties it. */
static inline void expect_text(struct buf *got, const char *wanted)
{
	assert_string_equal(buf_str(got), wanted);
	buf_free(got);
}

static inline void expect_error(const struct err *err, const char *part)
{
	if (!strstr(err->msg, part))
		fail_msg("\"%s\" does not say \"%s\"", err->msg, part);
}
