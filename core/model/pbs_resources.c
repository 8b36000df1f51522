/* The items of qsub's -l and -W, as in select=2:ncpus=4 and depend=afterok:7.
 */
#include <ctype.h>

#include "core/model/pbs.h"
#include "core/text/quantity.h"

/* Each passes a value on to sbatch's option `ours`. */
#define CONVERTER(name) \
	static int name(struct translation *t UNUSED, const char *ours UNUSED, \
			const char *value UNUSED, struct err *err UNUSED)

CONVERTER(as_it_is)
{
	translate_to(t, ours, "%s", value);
	return 0;
}

CONVERTER(unless_zero)
{
	return str_eq(value, "0") ? 0 : as_it_is(t, ours, value, err);
}

CONVERTER(if_true)
{
	if (list_has("true,t,yes,y,1", value))
		strs_give(&t->args, xasprintf("--%s", ours));
	else if (!list_has("false,f,no,n,0", value))
		return err_set(err, "write true or false");
	return 0;
}

CONVERTER(as_access)
{
	if (str_ieq(value, "singlejob"))
		strs_add(&t->args, "--exclusive");
	else if (str_ieq(value, "singleuser"))
		strs_add(&t->args, "--exclusive=user");
	else if (!str_ieq(value, "shared"))
		strs_give(&t->ignored, xasprintf("naccesspolicy=%s", value));
	return 0;
}

CONVERTER(needs_nothing)
{
	return 0;
}

/* [[[DD:]HH:]MM:]SS[.MILLISECONDS] */
CONVERTER(as_duration)
{
	static const uint32_t units[] = { 1, 60, 3600, 86400 };
	uint64_t parts[LEN(units)], seconds = 0;
	const char *p = value;
	size_t n = 0;

	while (n < LEN(parts) && scan_number(&p, UINT32_MAX, &parts[n]) &&
	       ++n && *p == ':' && p[1])
		p++;
	if (!n || (*p && *p != '.'))
		return as_it_is(t, ours, value, err);
	for (size_t i = 0; i < n; i++)
		seconds += parts[i] * units[n - 1 - i];
	translate_to(t, ours, "%ju", (uintmax_t)DIV_UP(seconds, 60));
	return 0;
}

/* Bytes unless there is a unit, which may count words of eight bytes. */
CONVERTER(as_size)
{
	const char *unit = value;
	uint64_t n;

	if (!scan_number(&unit, UINT64_C(1) << 56, &n))
		return as_it_is(t, ours, value, err);
	if (*unit && tolower((unsigned char)unit[strlen(unit) - 1]) == 'w')
		n *= 8;
	if (!*unit || list_has("b,w", unit))
		translate_to(t, ours, "%juK", (uintmax_t)DIV_UP(n, 1024));
	else if (list_has("kw,mw,gw,tw", unit))
		translate_to(t, ours, "%ju%c", (uintmax_t)n, *unit);
	else
		return as_it_is(t, ours, value, err);
	return 0;
}

/* Each chunk has a node of its own, whatever is asked. */
CONVERTER(as_placement)
{
	struct strs words = { 0 };

	strs_split(&words, value, ":");
	EACH (const char, word, &words)
		if (list_has("excl,exclhost", word))
			strs_add(&t->args, "--exclusive");
		else if (!list_has("free,scatter,vscatter,shared", word))
			strs_give(&t->ignored, xasprintf("place=%s", word));
	strs_free(&words);
	return 0;
}

static int add_condition(struct buf *out, const char *text, struct err *err)
{
	static const struct placeholder kinds[] = {
		{ "afterstartarray", "after" },
		{ "afteranyarray", "afterany" },
		{ "afterokarray", "afterok" },
		{ "afternotokarray", "afternotok" },
		{ 0 }
	};
	struct strs words = { 0 };

	if (str_after(text, "before") || str_after(text, "on:") ||
	    str_after(text, "sync") || str_after(text, "runone"))
		return err_set(
			err,
			"%s is not offered; give the later job an \"after\" dependency",
			text);
	strs_split(&words, text, ":");
	for (uint32_t i = 0; i < words.n; i++) {
		char *word = job_id_translate(words.v[i]);

		buf_sep(out, i ? ":" : ",");
		pattern_translate(out, word, kinds);
		free(word);
	}
	strs_free(&words);
	return 0;
}

CONVERTER(as_dependency)
{
	struct strs conditions = { 0 };
	struct buf text = { 0 };
	int rc = 0;

	strs_split(&conditions, value, ",");
	for (uint32_t i = 0; rc == 0 && i < conditions.n; i++)
		rc = add_condition(&text, conditions.v[i], err);
	if (!conditions.n)
		rc = err_set(err, "it is empty");
	translate_to(t, ours, "%s", buf_str(&text));
	strs_free(&conditions);
	buf_free(&text);
	return rc;
}

static int translate_item(const char *item, struct translation *t,
			  struct err *err);

/* What the chunks of select= or nodes= have said so far. */
struct chunks {
	uint64_t count;
	struct strs hosts, features, terms;
};

/* [N|HOST][:NAME=VALUE|:FEATURE]... */
static void read_chunk(struct chunks *c, const char *text)
{
	struct strs words = { 0 };
	uint64_t count = 1;
	struct err err;

	strs_split(&words, text, ":");
	for (uint32_t i = 0; i < words.n; i++) {
		const char *word = words.v[i],
			   *host = str_after(word, "host=")
					   ?: str_after(word, "vnode=");

		if (host)
			strs_add(&c->hosts, host);
		else if (strchr(word, '='))
			strs_add(&c->terms, word);
		else if (i)
			strs_add(&c->features, word);
		else if (word[strspn(word, "0123456789")] ||
			 parse_number(word, UINT32_MAX, &count, &err) < 0)
			strs_add(&c->hosts, word);
	}
	c->count += count;
	strs_free(&words);
}

static void put_joined(struct translation *t, const char *ours,
		       const struct strs *list, const char *separator)
{
	char *joined = strs_join(list, separator);

	if (list->n)
		translate_to(t, ours, "%s", joined);
	free(joined);
}

/* Whether the list is one run of so many, again and again. */
static bool repeats(const struct strs *list, uint32_t run, uint32_t times)
{
	bool same = list->n == run * times;

	for (uint32_t i = run; same && i < list->n; i++)
		same = str_eq(list->v[i], list->v[i - run]);
	return same;
}

CONVERTER(as_chunks)
{
	struct strs parts = { 0 };
	struct chunks c = { 0 };
	int rc = 0;

	strs_split(&parts, value, "+");
	EACH (const char, part, &parts)
		read_chunk(&c, part);
	if (!parts.n || !repeats(&c.terms, c.terms.n / parts.n, parts.n) ||
	    !repeats(&c.features, c.features.n / parts.n, parts.n))
		rc = err_set(
			err,
			"the chunks must all ask for the same; for a mix, use a heterogeneous job of sbatch");
	translate_to(t, ours, "%ju", (uintmax_t)c.count);
	put_joined(t, "nodelist", &c.hosts, ",");
	put_joined(t, "constraint", &c.features, "&");
	for (uint32_t i = 0; rc == 0 && i < c.terms.n / parts.n; i++)
		rc = translate_item(c.terms.v[i], t, err);
	strs_free(&parts);
	strs_free(&c.hosts);
	strs_free(&c.features);
	strs_free(&c.terms);
	return rc;
}

static const struct {
	const char *names, *ours;
	int (*convert)(struct translation *t, const char *ours,
		       const char *value, struct err *err);
} resources[] = {
	{ "select,nodes", "nodes", as_chunks },
	{ "ncpus", "mincpus", as_it_is },
	{ "mpiprocs,ppn", "ntasks-per-node", as_it_is },
	{ "ompthreads", "cpus-per-task", as_it_is },
	{ "procs", "ntasks", as_it_is },
	{ "ngpus,gpus", "gpus-per-node", unless_zero },
	{ "mem", "mem", as_size },
	{ "pmem", "mem-per-cpu", as_size },
	{ "file", "tmp", as_size },
	{ "walltime,max_walltime", "time", as_duration },
	{ "min_walltime", "time-min", as_duration },
	{ "host", "nodelist", as_it_is },
	{ "feature", "constraint", as_it_is },
	{ "nice", "nice", as_it_is },
	{ "qos", "qos", as_it_is },
	{ "advres", "reservation", as_it_is },
	{ "place", NULL, as_placement },
	{ "naccesspolicy", NULL, as_access },
	{ "depend", "dependency", as_dependency },
	{ "block", "wait", if_true },
	{ "max_run_subjobs", NULL, needs_nothing }, /* it goes with the array */
};

static int translate_item(const char *item, struct translation *t,
			  struct err *err)
{
	const char *equals = strchrnul(item, '=');
	char *name = xstrndup(item, equals - item);
	size_t i = 0;
	int rc = 0;

	while (i < LEN(resources) && !list_has(resources[i].names, name))
		i++;
	if (i == LEN(resources) || !*equals)
		strs_add(&t->ignored, name);
	else if (resources[i].convert(t, resources[i].ours, equals + 1, err) <
		 0)
		rc = err_wrap(err, "%s", name);
	free(name);
	return rc;
}

static bool names_chunks(const char *item)
{
	return str_after(item, "select=") || str_after(item, "nodes=");
}

/* mem=1gb:walltime=1:00: a colon before NAME= separates too. */
static size_t item_length(const char *p)
{
	size_t n = strcspn(p, ":");

	if (names_chunks(p))
		return strlen(p);
	while (p[n] && p[n + 1 + strcspn(p + n + 1, "=:")] != '=')
		n += 1 + strcspn(p + n + 1, ":");
	return n;
}

/* A later select= replaces an earlier one whole, and dependencies add up. */
static void regroup(const struct strs *given, struct strs *items)
{
	struct buf depend = { 0 };
	const char *chunks = NULL;

	EACH (const char, item, given)
		chunks = names_chunks(item) ? item : chunks;
	EACH (const char, item, given) {
		const char *condition =
			str_after(item, "depend=")
				?: depend.len && !strchr(item, '=') ? item
								    : NULL;

		if (condition)
			buf_printf(&depend, "%s%s",
				   depend.len ? "," : "depend=", condition);
		else if (!names_chunks(item) || item == chunks)
			for (const char *p = item; *p; p += *p == ':') {
				strs_give(items, xstrndup(p, item_length(p)));
				p += item_length(p);
			}
	}
	if (depend.len)
		strs_give(items, buf_take(&depend));
}

int pbs_resources_translate(const struct strs *given, struct translation *t,
			    struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	regroup(given, &items);
	for (uint32_t i = 0; rc == 0 && i < items.n; i++)
		rc = translate_item(items.v[i], t, err);
	strs_free(&items);
	return rc;
}
