/* The linker takes a function that is missing here from libm itself. */
#include "core/os/libm.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static void *find(const char *name)
{
	void *library = dlopen(LIBM_SO, RTLD_NOW | RTLD_GLOBAL);
	void *function = library ? dlsym(library, name) : NULL;

	if (!function) {
		fprintf(stderr, "sluice: %s\n", dlerror());
		abort();
	}
	return function;
}

void libm_load(void)
{
	find("pow");
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FORWARD(name, parameters, ...) \
	__attribute__((visibility("hidden"))) double name parameters \
	{ \
		static double(*_Atomic real) parameters; \
\
		if (!real) \
			real = find(#name); \
		return real(__VA_ARGS__); \
	}
/* NOLINTEND(bugprone-macro-parentheses) */
#define UNARY(name) FORWARD(name, (double x), x)
#define BINARY(name) FORWARD(name, (double x, double y), x, y)

UNARY(acos)
UNARY(acosh)
UNARY(asin)
UNARY(asinh)
UNARY(atan)
UNARY(atanh)
UNARY(ceil)
UNARY(cos)
UNARY(cosh)
UNARY(exp)
UNARY(expm1)
UNARY(floor)
UNARY(log)
UNARY(log10)
UNARY(log2)
UNARY(sin)
UNARY(sinh)
UNARY(sqrt)
UNARY(tan)
UNARY(tanh)
UNARY(trunc)
BINARY(atan2)
BINARY(fmod)
BINARY(pow)
