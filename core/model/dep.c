#include "core/model/dep.h"

#include "core/text/quantity.h"

static const char *const kinds[NDEP_KINDS] = {
	[DEP_AFTER] = "after",	       [DEP_AFTERANY] = "afterany",
	[DEP_AFTEROK] = "afterok",     [DEP_AFTERNOTOK] = "afternotok",
	[DEP_AFTERCORR] = "aftercorr", [DEP_SINGLETON] = "singleton",
};

static struct dep *add(struct vec *deps, enum dep_kind kind, bool any)
{
	struct dep *dep = NEW(struct dep);

	*dep = (struct dep){ .kind = kind, .any = any };
	vec_add(deps, dep);
	return dep;
}

/* ID[_TASK|_*][+MINUTES] */
static bool scan_job(const char **p, struct dep *dep)
{
	uint64_t job, task = 0, delay = 0;

	if (!scan_number(p, UINT32_MAX, &job))
		return false;
	if (str_after(*p, "_*"))
		*p += 2;
	dep->has_task = **p == '_';
	if (dep->has_task && (++*p, !scan_number(p, UINT32_MAX, &task)))
		return false;
	if (**p == '+' && (++*p, !scan_number(p, INT32_MAX, &delay)))
		return false;
	dep->job = job;
	dep->task = task;
	dep->delay = delay;
	return true;
}

/* KIND:JOB[:JOB]..., singleton, or a job alone, which means afterany. */
static bool scan_condition(const char **p, struct vec *deps, bool any)
{
	size_t n = strcspn(*p, ":,?");

	for (int kind = 0; kind < NDEP_KINDS; kind++) {
		if (strncasecmp(*p, kinds[kind], n) != 0 || kinds[kind][n])
			continue;
		*p += n;
		if (kind == DEP_SINGLETON)
			return add(deps, kind, any);
		do {
			if (*(*p)++ != ':' ||
			    !scan_job(p, add(deps, kind, any)))
				return false;
		} while (**p == ':');
		return true;
	}
	return scan_job(p, add(deps, DEP_AFTERANY, any));
}

int deps_parse(const char *text, struct vec *deps, struct err *err)
{
	bool any = text && strchr(text, '?');

	if (!text || !*text || str_eq(text, "0"))
		return 0;
	if (any && strchr(text, ','))
		return err_code(
			err, E_DEPENDENCY,
			"a dependency joins its conditions by \",\" or by \"?\", not both");
	for (const char *p = text; scan_condition(&p, deps, any); p++) {
		if (deps->n > DEPS_MAX)
			return err_code(err, E_DEPENDENCY,
					"the limit is %d conditions", DEPS_MAX);
		if (!*p)
			return 0;
		if (*p != ',' && *p != '?')
			break;
	}
	return err_code(
		err, E_DEPENDENCY,
		"\"%.80s\" is not a dependency; write it like afterok:JOBID",
		text);
}

void deps_print(struct buf *out, const struct vec *deps)
{
	for (uint32_t i = 0; i < deps->n; i++) {
		const struct dep *dep = deps->v[i];

		if (i)
			buf_addc(out, dep->any ? '?' : ',');
		buf_adds(out, kinds[dep->kind % NDEP_KINDS]);
		if (dep->kind != DEP_SINGLETON)
			buf_printf(out, ":%u", dep->job);
		if (dep->has_task)
			buf_printf(out, "_%u", dep->task);
		if (dep->delay)
			buf_printf(out, "+%u", dep->delay);
		buf_adds(out, dep->failed ? "(failed)" : "(unfulfilled)");
	}
}
