#include "core/model/rlimits.h"

#include <sys/resource.h>

#include "core/base/vec.h"

enum { ALL = (1 << NRLIMITS) - 1 };

const struct rlimit_kind rlimit_kinds[NRLIMITS] = {
	{ "AS", RLIMIT_AS },	     { "CORE", RLIMIT_CORE },
	{ "CPU", RLIMIT_CPU },	     { "DATA", RLIMIT_DATA },
	{ "FSIZE", RLIMIT_FSIZE },   { "MEMLOCK", RLIMIT_MEMLOCK },
	{ "NOFILE", RLIMIT_NOFILE }, { "NPROC", RLIMIT_NPROC },
	{ "RSS", RLIMIT_RSS },	     { "STACK", RLIMIT_STACK },
};

static uint32_t bits_of(const char *name)
{
	for (int i = 0; i < NRLIMITS; i++)
		if (str_ieq(str_after(name, "RLIMIT_") ?: name,
			    rlimit_kinds[i].name))
			return 1u << i;
	return str_ieq(name, "ALL") ? ALL : 0;
}

int rlimit_set_parse(const char *text, uint32_t *set, struct err *err)
{
	struct strs names = { 0 };
	uint32_t bits = RLIMITS_GIVEN;
	int rc = 0;

	strs_split(&names, text, ",");
	EACH (const char, name, &names) {
		bits |= bits_of(name);
		if (!bits_of(name) && !str_ieq(name, "NONE"))
			rc = err_set(
				err,
				"\"%s\" is not ALL, NONE or a limit such as STACK or NOFILE",
				name);
	}
	strs_free(&names);
	if (rc == 0)
		*set = bits;
	return rc;
}

void rlimit_set_print(struct buf *out, uint32_t set)
{
	const char *comma = "";

	if (set == RLIMITS_GIVEN || (set & ALL) == ALL) {
		buf_adds(out, set & ALL ? "ALL" : "NONE");
		return;
	}
	for (int i = 0; i < NRLIMITS; i++) {
		if (set & 1u << i) {
			buf_printf(out, "%s%s", comma, rlimit_kinds[i].name);
			comma = ",";
		}
	}
}
