#include "core/model/given.h"

#include <stdarg.h>
#include <stdio.h>

enum { HINTS_MOST = 5 };

void add_hint(struct job_opts *o, const char *format, ...)
{
	char text[HINTS_MAX / HINTS_MOST];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	text[strcspn(text, "\n")] = '\0';
	if (o->hints.n < HINTS_MOST && !strs_has(&o->hints, text))
		strs_add(&o->hints, text);
}

static void describe(struct buf *out, const struct given *g)
{
	buf_printf(out, "--%s", g->opt->name);
	if (g->text)
		buf_printf(out, "=%.40s", g->text);
	if (g->layer == FROM_SCRIPT)
		buf_printf(out, " on line %u", g->line);
	else if (g->layer == FROM_ENVIRONMENT)
		buf_adds(out, " in the environment");
}

/* To go over a script or a variable from the command line is what it is for. */
static void hint_at_override(struct job_opts *o, const struct given *old,
			     const struct given *new)
{
	struct buf text = { 0 };

	if ((old->opt->type == new->opt->type &&str_eq(old->text, new->text)) ||
	    old->layer == FROM_PBS || old->layer == FROM_ENVIRONMENT ||
	    (new->layer == FROM_COMMAND_LINE && old->layer != new->layer))
		return;
	describe(&text, old);
	buf_adds(&text, " has no effect, because ");
	describe(&text, new);
	add_hint(o, "%s overrides it; remove one of them", text.p);
	buf_free(&text);
}

static bool adds_up(const struct opt *opt)
{
	return opt->type == &type_mail || opt->type == &type_tally;
}

static bool same_member(const struct opt *a, const struct opt *b)
{
	if (opt_is_idle(a) || opt_is_idle(b))
		return a == b;
	/* A record and its first member have the same offset. */
	return a->offset == b->offset && a->type->parse == b->type->parse;
}

/* Memory is asked for in one way, so a later layer's way is the only one. */
static bool rules_out(const struct given *new, const struct given *old)
{
	return new->layer != old->layer &&str_after(new->opt->name, "mem") &&
	       new->opt->type == &type_memory && old->opt->type == &type_memory;
}

static void forget(struct job_opts *o, struct given *old)
{
	vec_remove(&o->given, old);
	free(old->text);
	free(old);
}

static void on_option(const struct opt *opt, const char *text, void *arg)
{
	struct job_opts *o = arg;
	struct given *new = NEW(struct given);

	*new = (struct given){ opt, xstrdup(text), o->layer, o->line };
	for (uint32_t i = o->given.n; i-- > 0;) {
		struct given *old = o->given.v[i];
		void *member = (char *)o + old->opt->offset;

		if (rules_out(new, old))
			*(uint64_t *)member = 0;
		else if (!same_member(opt, old->opt))
			continue;
		if (adds_up(opt) && old->layer != new->layer)
			*(uint32_t *)member = 0;
		else if (!adds_up(opt) && !opt_is_idle(opt))
			hint_at_override(o, old, new);
		forget(o, old);
	}
	vec_add(&o->given, new);
}

struct opts given_reader(struct job_opts *o, uint32_t cmd, enum layer layer,
			 uint32_t line)
{
	o->layer = layer;
	o->line = line;
	return (struct opts){ job_options, o, cmd, .seen = on_option,
			      .arg = o };
}

void given_free(struct vec *given)
{
	EACH (struct given, g, given) {
		free(g->text);
		free(g);
	}
	vec_free(given);
}
