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
	void *library = dlopen(LIBM_SO, RTLD_NOW | RTLD_LOCAL);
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

#define FUNCTIONS(F1, F2) \
	F1(acos) \
	F1(acosh) \
	F1(asin) \
	F1(asinh) \
	F1(atan) F1(atanh) F1(ceil) F1(cos) F1(cosh) F1(exp) F1(expm1) \
		F1(floor) F1(log) F1(log10) F1(log2) F1(sin) F1(sinh) F1(sqrt) \
			F1(tan) F1(tanh) F1(trunc) F2(atan2) F2(fmod) F2(pow)
FUNCTIONS(UNARY, BINARY)
