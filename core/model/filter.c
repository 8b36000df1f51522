#include "core/model/filter.h"

#include "core/model/fold.h"

#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "core/text/ranges.h"

SCHEMA(job_ref, JOB_REF)
SCHEMA(bounds, BOUNDS)
SCHEMA(filter, FILTER)

/* Reads what follows the "_": *, an index or [ranges]. */
static bool scan_tasks(const char **p, struct u32s *tasks)
{
	bool bracketed = **p == '[';
	const char *start = *p + bracketed;
	size_t n = bracketed ? strcspn(start, "%]") : strcspn(start, ",. ");
	char *text = xstrndup(start, n);
	struct err err;
	bool valid = str_eq(text, "*") || ranges_parse(text, tasks, &err) == 0;

	free(text);
	*p = bracketed ? strchrnul(start, ']') : start + n;
	return valid && (!bracketed || (**p == ']' && ++*p));
}

static bool scan_ref(const char **p, struct job_ref *ref)
{
	uint64_t number;

	if (!scan_number(p, UINT32_MAX, &number) || !number)
		return false;
	ref->id = number;
	if (**p == '_' && (++*p, !scan_tasks(p, &ref->tasks)))
		return false;
	if (**p == '+') {
		++*p;
		if (!scan_number(p, INT32_MAX, &number))
			return false;
		ref->component = number + 1;
	}
	ref->has_step = **p == '.';
	if (!ref->has_step)
		return true;
	if (str_after(++*p, "batch")) {
		*p += strlen("batch");
		ref->step = STEP_BATCH;
		return true;
	}
	if (str_after(*p, "interactive")) {
		*p += strlen("interactive");
		ref->step = STEP_INTERACTIVE;
		return true;
	}
	if (!scan_number(p, STEP_FIRST_SPECIAL - 1, &number))
		return false;
	ref->step = number;
	return true;
}

int job_refs_parse(const char *text, struct vec *refs, struct err *err)
{
	for (const char *p = text; *(p += strspn(p, ", "));) {
		struct job_ref *ref = NEW(struct job_ref);
		const char *start = p;

		vec_add(refs, ref);
		if (!scan_ref(&p, ref) || !strchr(", ", *p))
			return err_code(
				err, E_INVALID_JOB_ID, "Invalid job id: %.*s",
				(int)MIN(strcspn(start, ", "), 80), start);
	}
	return 0;
}

void job_ref_print(struct buf *out, const struct job_ref *ref)
{
	bool several = ranges_count(&ref->tasks) > 1;

	buf_addu(out, ref->id);
	if (ref->component)
		buf_printf(out, "+%u", ref->component - 1);
	if (ref->tasks.n) {
		buf_adds(out, several ? "_[" : "_");
		ranges_print(out, &ref->tasks, 64);
		buf_adds(out, several ? "]" : "");
	}
	if (ref->has_step) {
		buf_addc(out, '.');
		step_print_id(out, ref->step);
	}
}

bool job_ref_matches(const struct job_ref *ref, const struct job *j)
{
	if (ref->component)
		return ref->id == j->het_id &&
		       ref->component == j->het_offset + 1;
	if (!ref->tasks.n)
		return ref->id == j->id || ref->id == j->array_id ||
		       (ref->id == j->het_id && !ref->has_step);
	if (ref->id != j->array_id)
		return false;
	if (!j->array_tasks.n)
		return ranges_has(&ref->tasks, j->array_task);
	RANGES_EACH (task, &ref->tasks)
		if (ranges_has(&j->array_tasks, task))
			return true;
	return false;
}

static bool any_in_list(const struct strs *wanted, const char *list)
{
	EACH (const char, item, wanted)
		if (list_has(list, item))
			return true;
	return !wanted->n;
}

static bool on_any_node(const struct strs *wanted, const struct job *j)
{
	struct strs nodes = { 0 };
	bool found = false;
	struct err err;

	if (!wanted->n)
		return true;
	hostlist_expand(j->node_list ?: "", &nodes, &err);
	for (uint32_t i = 0; !found && i < nodes.n; i++)
		found = strs_has(wanted, nodes.v[i]);
	strs_free(&nodes);
	return found;
}

/* Whether a name stands in text such as "a:2,b" or "(a|b)&c*2". */
static bool mentions(const char *text, const char *name)
{
	static const char marks[] = ",:&|()[]*";

	for (const char *p = text ?: ""; *(p += strspn(p, marks));
	     p += strcspn(p, marks))
		if (strcspn(p, marks) == strlen(name) && str_after(p, name))
			return true;
	return false;
}

static uint32_t count_mentioned(const struct strs *names, const char *text)
{
	uint32_t count = 0;

	EACH (const char, name, names)
		count += mentions(text, name);
	return count;
}

static bool within(const struct bounds *b, uint32_t number)
{
	return number >= b->least && (!b->most || number <= b->most);
}

static bool any_of(const struct u32s *wanted, uint32_t number)
{
	return !wanted->n || u32s_has(wanted, number);
}

static bool matches_request(const struct filter *f, const struct job *j)
{
	return any_in_list(&f->reservations, j->spec->reservation) &&
	       any_in_list(&f->wckeys, j->spec->wckey) &&
	       (!f->licenses.n ||
		count_mentioned(&f->licenses, j->spec->licenses)) &&
	       count_mentioned(&f->features, j->spec->constraint) ==
		       f->features.n &&
	       within(&f->node_count, j->tres.nodes) &&
	       within(&f->cpu_count, j->tres.cpus) &&
	       within(&f->time_limit, j->spec->time_limit);
}

bool filter_matches_rest(const struct filter *f, const struct job *j)
{
	return (!f->states || f->states & STATE_BIT(job_shown_state(j))) &&
	       any_of(&f->uids, j->uid) && any_of(&f->gids, j->gid) &&
	       any_of(&f->associations, j->assoc_id) &&
	       any_of(&f->started_by, j->started_by) &&
	       (!f->reasons.n ||
		any_in_list(&f->reasons, reason_name(j->reason))) &&
	       matches_request(f, j) &&
	       (!f->names.n || strs_has(&f->names, job_name(j))) &&
	       any_in_list(&f->accounts, j->spec->account) &&
	       any_in_list(&f->partitions, job_partition(j)) &&
	       any_in_list(&f->qos, j->spec->qos) && on_any_node(&f->nodes, j);
}

bool filter_matches(const struct filter *f, const struct job *j)
{
	bool named = !f->refs.n;

	for (uint32_t i = 0; !named && i < f->refs.n; i++)
		named = job_ref_matches(f->refs.v[i], j);
	return named && filter_matches_rest(f, j);
}

bool filter_matches_step(const struct filter *f, const struct job *j,
			 const struct step *step)
{
	EACH (const struct job_ref, ref, &f->refs)
		if ((!ref->has_step || ref->step == step->id) &&
		    job_ref_matches(ref, j))
			return true;
	return !f->refs.n;
}

void filter_narrow(const struct filter *f, struct job *j)
{
	struct u32s unnamed = { 0 }, named = { 0 };

	if (!j->array_tasks.n || !f->refs.n)
		return;
	EACH (const struct job_ref, ref, &f->refs)
		if (!ref->tasks.n && job_ref_matches(ref, j))
			return;
	for (uint32_t i = 0; i < j->array_tasks.n; i++)
		u32s_add(&unnamed, j->array_tasks.v[i]);
	EACH (const struct job_ref, ref, &f->refs) {
		if (ref->id == j->array_id)
			ranges_take(&unnamed, &ref->tasks, &named);
		u32s_free(&named);
	}
	ranges_take(&j->array_tasks, &unnamed, &named);
	if (ranges_count(&j->array_tasks) == 1) {
		j->array_task = j->array_tasks.v[0];
		u32s_free(&j->array_tasks);
	}
	u32s_free(&named);
	u32s_free(&unnamed);
}

static int refs_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	return job_refs_parse(text, member, err);
}

static int states_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	struct strs names = { 0 };
	int rc = 0;

	strs_split(&names, text, ",");
	if (!names.n)
		rc = err_set(err, "the list is empty");
	EACH (const char, name, &names) {
		if (str_ieq(name, "all"))
			*(uint32_t *)member = STATES_ALL;
		else if (state_parse(name))
			*(uint32_t *)member |= STATE_BIT(state_parse(name));
		else
			rc = err_set(
				err,
				"\"%s\" is not a job state, such as PENDING, R or all",
				name);
	}
	strs_free(&names);
	return rc;
}

static int numbers_parse(const struct type *type UNUSED, void *member,
			 const char *text, struct err *err)
{
	uint64_t number;

	for (const char *p = text; *(p += strspn(p, ","));) {
		if (!scan_number(&p, UINT32_MAX, &number))
			return err_set(err, "\"%s\" is not a list of numbers",
				       text);
		u32s_add(member, number);
	}
	return 0;
}

/* MIN or MIN-MAX */
static int bounds_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	uint64_t least = 0, most;
	const char *p = text;
	bool valid = scan_number(&p, UINT32_MAX, &least);

	most = least;
	if (valid && *p == '-')
		valid = (p++, scan_number(&p, UINT32_MAX, &most));
	if (!valid || *p || !most || most < least)
		return err_set(
			err,
			"\"%s\" is not a count or a range, such as 4 or 2-8",
			text);
	*(struct bounds *)member = (struct bounds){ least, most };
	return 0;
}

const struct type type_numbers = { numbers_parse };
const struct type type_bounds = { bounds_parse };
const struct type type_job_refs = { refs_parse };
const struct type type_states = { states_parse };
