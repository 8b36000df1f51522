/* bsub's small languages: resource requirements, GPUs and dependencies. */
#include <ctype.h>

#include "core/model/lsf.h"
#include "core/text/quantity.h"

struct needs {
	struct translation *t;
	const char *unit;
	uint64_t per_node, per_task; /* megabytes */
	struct buf features, excluded;
};

#define TERM_READER(name) \
	static int name(struct needs *n, const char *ours UNUSED, \
			const char *value, struct err *err UNUSED)

TERM_READER(pass_on)
{
	translate_to(n->t, ours, "%.*s", (int)strcspn(value, ")"), value);
	return 0;
}

/* SIZE[/task|/host|/job]. The limit and the reservation are one here, so the
 * job gets the greatest that it names. */
TERM_READER(need_memory)
{
	int digits = (int)strspn(value, "0123456789."),
	    len = (int)strcspn(value, "/");
	char *size = xasprintf("%.*s%s", len, value,
			       digits == len ? n->unit ?: "" : "");
	uint64_t *slot = str_eq(value + len, "/task") ? &n->per_task
						      : &n->per_node,
		 megabytes = 0;
	int rc = parse_megabytes(size, &megabytes, err);

	*slot = MAX(*slot, megabytes);
	free(size);
	return rc;
}

TERM_READER(avoid_host)
{
	buf_sep(&n->excluded, ",");
	buf_adds(&n->excluded, value);
	return 0;
}

static const struct {
	const char *section, *start, *ours;
	int (*read)(struct needs *n, const char *ours, const char *value,
		    struct err *err);
} terms[] = {
	{ "span", "hosts=", "nodes", pass_on },
	{ "span", "ptile=", "ntasks-per-node", pass_on },
	{ "affinity", "core(", "cpus-per-task", pass_on },
	{ "affinity", "thread(", "cpus-per-task", pass_on },
	{ "rusage", "mem=", NULL, need_memory },
	{ "rusage", "tmp=", "tmp", pass_on },
	{ "rusage", "ngpus_physical=", "gpus-per-node", pass_on },
	{ "rusage", "ngpus_excl_p=", "gpus-per-node", pass_on },
	{ "select", "mem>=", NULL, need_memory },
	{ "select", "mem>", NULL, need_memory },
	{ "select", "hname==", "nodelist", pass_on },
	{ "select", "hname!=", NULL, avoid_host },
};

static bool is_feature(const char *term)
{
	for (; *term; term++)
		if (!isalnum((unsigned char)*term) && !strchr("_-.|", *term))
			return false;
	return true;
}

static void add_feature(struct buf *features, const char *term)
{
	struct strs choices = { 0 };
	char *any;

	strs_split(&choices, term, "|");
	any = strs_join(&choices, "|");
	buf_sep(features, "&");
	buf_printf(features, choices.n > 1 ? "(%s)" : "%s", any);
	free(any);
	strs_free(&choices);
}

static int read_term(struct needs *n, const char *section, const char *term,
		     struct err *err)
{
	for (size_t i = 0; i < LEN(terms); i++)
		if (str_eq(terms[i].section, section) &&
		    str_after(term, terms[i].start))
			return terms[i].read(n, terms[i].ours,
					     str_after(term, terms[i].start),
					     err);
	if (str_eq(section, "select") && is_feature(term))
		add_feature(&n->features, term);
	else
		strs_give(&n->t->ignored, xasprintf("%s[%s]", section, term));
	return 0;
}

/* Whether it is terms joined by &&, with each || inside one of them. Only then
 * does it mean the same without its brackets. */
static bool is_conjunction(const char *text, size_t len)
{
	enum { AND = 1, OR = 2, DEEPEST = 32 };
	uint8_t seen[DEEPEST] = { 0 }; /* in each bracket that is open */
	size_t depth = 0;

	for (size_t i = 0; i < len; i++) {
		if (text[i] == '(') {
			if (++depth == DEEPEST)
				return false;
			seen[depth] = 0;
		} else if (text[i] == ')' && depth) {
			depth--;
			seen[depth] |= seen[depth + 1] & AND;
		} else {
			seen[depth] |= text[i] == '&'	? AND
				       : text[i] == '|' ? OR
							: 0;
		}
		if (seen[depth] == (AND | OR))
			return false;
	}
	return true;
}

static int read_section(struct needs *n, const char *section, const char *text,
			size_t len, struct err *err)
{
	bool selects = str_eq(section, "select");
	struct strs list = { 0 };
	struct buf bare = { 0 };
	int rc = 0;

	if (selects && !is_conjunction(text, len))
		return err_set(
			err,
			"|| cannot join terms that have &&; write it like a && (b || c)");
	for (size_t i = 0; i < len; i++)
		if (!strchr(selects ? " \t'\"()" : " \t'\"", text[i]))
			buf_addc(&bare, text[i]);
	strs_split(&list, bare.p, selects ? "&" : ":,");
	for (uint32_t i = 0; rc == 0 && i < list.n; i++)
		rc = read_term(n, section, list.v[i], err);
	strs_free(&list);
	buf_free(&bare);
	return rc;
}

/* SECTION[TERMS]...; text with no section is that of select. */
static int read_requirement(struct needs *n, const char *p, struct err *err)
{
	if (strchr(p, '{'))
		return err_set(
			err,
			"-R: for a mix of requirements, use a heterogeneous job of sbatch");
	while (*(p += strspn(p, " \t"))) {
		const char *open = strchrnul(p, '['),
			   *close = strchrnul(open, ']'), *name = open;
		char *section;
		int rc;

		while (*open && name > p && isalpha((unsigned char)name[-1]))
			name--;
		if (*open && !*close)
			return err_set(err, "-R: a \"[\" is not closed");
		section = xstrndup(name, open - name);
		rc = read_section(n, "select", p, name - p, err);
		if (rc == 0 && *open)
			rc = read_section(n, section, open + 1,
					  close - open - 1, err);
		free(section);
		if (rc < 0)
			return err_wrap(err, "-R");
		p = close + (*close != '\0');
	}
	return 0;
}

int lsf_requirements_translate(const struct lsf_request *r, const char *unit,
			       struct translation *t, struct err *err)
{
	struct needs n = { t, unit };
	int rc = r->memory && need_memory(&n, NULL, r->memory, err) < 0
			 ? err_wrap(err, "-M")
			 : 0;

	for (uint32_t i = 0; rc == 0 && i < r->requirements.n; i++)
		rc = read_requirement(&n, r->requirements.v[i], err);
	if (n.per_task || n.per_node)
		translate_to(t, n.per_task ? "mem-per-cpu" : "mem", "%ju",
			     (uintmax_t)(n.per_task ?: n.per_node));
	if (n.per_task && n.per_node)
		strs_add(&t->ignored,
			 "memory for each node, beside that for each task,");
	if (n.features.len)
		translate_to(t, "constraint", "%s", n.features.p);
	if (n.excluded.len)
		translate_to(t, "exclude", "%s", n.excluded.p);
	buf_free(&n.features);
	buf_free(&n.excluded);
	return rc;
}

/* A GPU is always the job's alone, so asking for that needs nothing. */
void lsf_gpus_translate(const char *text, struct translation *t)
{
	const char *count = "1", *model = NULL;
	struct strs list = { 0 };

	strs_split(&list, text, ": ");
	EACH (const char, term, &list) {
		if (str_after(term, "num="))
			count = str_after(term, "num=");
		else if (str_after(term, "gmodel="))
			model = str_after(term, "gmodel=");
		else if (
			!list_has(
				"-,j_exclusive=yes,mode=shared,mode=exclusive_process",
				term))
			strs_give(&t->ignored, xasprintf("-gpu %s", term));
	}
	translate_to(t,
		     strstr(count, "/task") ? "gpus-per-task" : "gpus-per-node",
		     "%s%s%.*s", model ?: "", model ? ":" : "",
		     (int)strcspn(count, "/"), count);
	strs_free(&list);
}

struct conditions {
	const struct lsf_context *context;
	const char *joint; /* ours */
	struct buf text;
};

static void add_job(struct conditions *c, const char *kind, const char *id)
{
	buf_sep(&c->text, c->joint);
	buf_printf(&c->text, "%s:%s", kind, id);
}

static int add_jobs(struct conditions *c, const char *kind, const char *who,
		    struct err *err)
{
	char *id = job_id_translate(who);
	struct u32s ids = { 0 };
	int rc = 0;

	if (*id && !id[strspn(id, "0123456789_")]) {
		add_job(c,
			strstr(who, "[*]") && str_eq(kind, "afterok")
				? "aftercorr"
				: kind,
			id);
		free(id);
		return 0;
	}
	free(id);
	c->context->find_jobs(who, &ids, c->context->arg);
	if (!ids.n)
		rc = err_set(err, "%s: No matching job found", who);
	else if (ids.n > 1 && *c->joint == '?')
		rc = err_set(
			err,
			"%s names several jobs, so it cannot stand beside ||",
			who);
	for (uint32_t i = 0; i < ids.n; i++) {
		id = xasprintf("%u", ids.v[i]);
		add_job(c, kind, id);
		free(id);
	}
	u32s_free(&ids);
	return rc;
}

/* STATE(JOB), or JOB alone, which means done(JOB). */
static int add_condition(struct conditions *c, const char *text,
			 struct err *err)
{
	static const struct placeholder kinds[] = { { "done", "afterok" },
						    { "post_done", "afterok" },
						    { "ended", "afterany" },
						    { "exit", "afternotok" },
						    { "started", "after" } };
	struct strs words = { 0 };
	const char *kind = NULL;
	int rc;

	strs_split(&words, text, "()'\" \t");
	for (size_t i = 0; words.n == 2 && i < LEN(kinds); i++)
		if (str_eq(kinds[i].theirs, words.v[0]))
			kind = kinds[i].ours;
	if ((!kind && words.n != 1) || strpbrk(text, "!,"))
		rc = err_set(
			err,
			"\"%s\" is not offered; use done(JOB), ended(JOB), exit(JOB) or started(JOB)",
			text);
	else
		rc = add_jobs(c, kind ?: "afterok", words.v[words.n - 1], err);
	strs_free(&words);
	return rc;
}

int lsf_dependency_translate(const char *text,
			     const struct lsf_context *context,
			     struct translation *t, struct err *err)
{
	struct conditions c = { context, strchr(text, '|') ? "?" : "," };
	struct strs list = { 0 };
	int rc = 0;

	if (strchr(text, '|') && strchr(text, '&'))
		return err_set(
			err,
			"-w joins its conditions by && or by ||, not both");
	strs_split(&list, text, "&|");
	for (uint32_t i = 0; rc == 0 && i < list.n; i++)
		rc = add_condition(&c, list.v[i], err);
	translate_to(t, "dependency", "%s", buf_str(&c.text));
	strs_free(&list);
	buf_free(&c.text);
	return rc < 0 ? err_wrap(err, "-w") : 0;
}
