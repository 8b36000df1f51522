#include "core/model/constraint.h"

#include "core/text/quantity.h"
#include "core/text/words.h"

struct parser {
	const struct site *site;
	const char *p;
	struct constraint *out;
	int depth;
	bool bracketed, had_brackets;
	struct err *err;
};

static int expression(struct parser *ps, struct bitmap *nodes);

static int fail(struct parser *ps, const char *problem)
{
	return err_code(ps->err, E_INVALID_FEATURE, "%s at %s%.40s", problem,
			*ps->p ? "" : "the end", ps->p);
}

static int add_group(struct parser *ps, struct vec *groups,
		     const struct bitmap *nodes, uint32_t count)
{
	struct node_group *group;

	if (groups->n == CONSTRAINT_MAX_GROUPS)
		return fail(ps, "there are too many counts or choices");
	group = NEW(struct node_group);
	bitmap_assign(&group->nodes, nodes);
	group->count = count;
	vec_add(groups, group);
	return 0;
}

static int unknown(const struct parser *ps, size_t n)
{
	char *name = xstrndup(ps->p, n);
	struct speller speller = { .typed = name };
	struct strs known = { 0 };

	EACH (const struct node, node, &ps->site->nodes)
		strs_split(&known, node->features, ",");
	EACH (const char, feature, &known)
		speller_try(&speller, feature);
	err_code(ps->err, E_INVALID_FEATURE, "no node has the feature %s",
		 name);
	speller_suggest(&speller, "", ps->err);
	strs_free(&known);
	free(name);
	return -1;
}

static int feature(struct parser *ps, struct bitmap *nodes)
{
	size_t n = strcspn(ps->p, "&|,*()[]");
	const struct bitmap *having = map_get(&ps->site->features, ps->p, n);

	if (!n)
		return fail(ps, "a feature is missing");
	if (!having)
		return unknown(ps, n);
	bitmap_assign(nodes, having);
	ps->p += n;
	return 0;
}

static int enclosed(struct parser *ps, struct bitmap *nodes)
{
	bool brackets = *ps->p == '[', outer = ps->bracketed;

	if (ps->depth == CONSTRAINT_MAX_DEPTH)
		return fail(ps, "it is nested too deeply");
	if (brackets && ps->had_brackets)
		return fail(ps, "there is a second pair of brackets");
	ps->had_brackets |= brackets;
	ps->bracketed = brackets;
	ps->depth++;
	ps->p++;
	if (expression(ps, nodes) < 0)
		return -1;
	if (*ps->p != (brackets ? ']' : ')'))
		return fail(ps, brackets ? "a ] is missing" : "a ) is missing");
	ps->p++;
	ps->depth--;
	ps->bracketed = outer;
	return 0;
}

/* Returns 1 if it has a count. */
static int term(struct parser *ps, struct bitmap *nodes)
{
	uint64_t count;

	if ((*ps->p == '(' || *ps->p == '[' ? enclosed : feature)(ps, nodes) <
	    0)
		return -1;
	if (*ps->p != '*')
		return ps->bracketed ? add_group(ps, &ps->out->alike, nodes, 0)
				     : 0;
	ps->p++;
	if (!scan_number(&ps->p, SITE_NODES_MAX, &count) || !count)
		return fail(ps, "a number of nodes is missing");
	if (add_group(ps, &ps->out->counted, nodes, count) < 0)
		return -1;
	if (!ps->bracketed) /* the job's other nodes may be any */
		for (uint32_t i = 0; i < ps->site->nodes.n; i++)
			bit_set(nodes, i);
	return 1;
}

/* In brackets, a&b is one choice. */
static void join_last_choices(struct vec *alike)
{
	struct node_group *last = alike->v[--alike->n];

	bitmap_and(&((struct node_group *)alike->v[alike->n - 1])->nodes,
		   &last->nodes);
	bitmap_free(&last->nodes);
	free(last);
}

static int expression(struct parser *ps, struct bitmap *nodes)
{
	struct bitmap next = { 0 };
	int counted = term(ps, nodes);

	while (counted >= 0 && *ps->p && strchr("&|,", *ps->p)) {
		bool either = *ps->p++ == '|';
		int before = counted;

		counted = term(ps, &next);
		if (counted < 0)
			break;
		if (either && (before || counted))
			counted = fail(
				ps,
				"counts can be joined only by &, not by |,");
		else if (ps->bracketed && before != counted)
			counted = fail(
				ps,
				"in brackets all features have counts or none does,");
		else if (ps->bracketed && !either && !counted)
			join_last_choices(&ps->out->alike);
		(either || ps->bracketed ? bitmap_or : bitmap_and)(nodes,
								   &next);
	}
	bitmap_free(&next);
	return MIN(counted, 0);
}

int constraint_parse(struct constraint *c, const struct site *site,
		     const char *text, struct err *err)
{
	struct parser ps = { .site = site, .p = text, .out = c, .err = err };

	*c = (struct constraint){ .given = text && *text };
	if (!text || !*text)
		return 0;
	if (expression(&ps, &c->nodes) < 0)
		return -1;
	return *ps.p ? fail(&ps, "& or | is missing") : 0;
}

static void free_groups(struct vec *groups)
{
	EACH (struct node_group, group, groups) {
		bitmap_free(&group->nodes);
		free(group);
	}
	vec_free(groups);
}

void constraint_free(struct constraint *c)
{
	bitmap_free(&c->nodes);
	free_groups(&c->alike);
	free_groups(&c->counted);
}
