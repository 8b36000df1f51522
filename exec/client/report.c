#include "exec/client/report.h"

#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/date.h"
#include "exec/command.h"

/* Since v0.0.40, Slurm's keys have mostly been added to. */
static int json_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	if (text && !str_eq(text, "latest") && !str_after(text, "v0.0.4"))
		return err_set(
			err,
			"\"%s\" is not offered; leave it out, or name v0.0.40 or later",
			text);
	*(bool *)member = true;
	return 0;
}

const struct type type_json = { json_parse, NULL, TAKES_OPTIONAL };

/* Lists add up, so a variable that the command line overrides is not read at
 * all. */
static void override(const struct opt *opt, const char *text UNUSED,
		     void *prefix)
{
	struct strs names = { 0 };

	if (opt_is_idle(opt))
		say("warning: --%s has no effect here", opt->name);
	strs_split(&names, opt->env, ",");
	EACH (const char, name, &names) {
		char *variable = xasprintf("%s%s", (const char *)prefix, name);

		unsetenv(variable);
		free(variable);
	}
	strs_free(&names);
}

void report_parse(struct opts *o, const char *prefix, char *const *args,
		  const char *usage)
{
	struct err err;

	o->seen = override;
	o->arg = (void *)prefix;
	command_parse(o, args, usage);
	o->seen = NULL;
	must(opts_from_env(o, prefix, environ, &err), &err);
}

void report_parse_options(const struct opt *table, void *target,
			  const char *prefix, char *const *args)
{
	struct opts o = { table, target };

	report_parse(&o, prefix, args, "[OPTION...]");
	if (o.operands.n)
		fatal("unexpected argument \"%s\"; see --help",
		      o.operands.v[0]);
}

static const struct cluster_info *identify(struct rpc *rpc)
{
	static const struct cluster_info *info;
	struct err err;

	info = info ?: rpc_call(rpc, MSG_PING, NULL, &err);
	if (!info)
		fatal("%s", err.msg);
	return info;
}

void report_cluster(struct rpc *rpc, const struct report *r)
{
	if (r->verbose)
		say("cluster %s, whose controller is sluice %s on %s",
		    identify(rpc)->name, identify(rpc)->version,
		    identify(rpc)->host);
}

struct style report_style(const struct report *r, enum dialect dialect)
{
	struct style style = query_style(dialect);

	style.unit = r->no_convert ? 'M' : '\0';
	return style;
}

void report_columns(const char *names, const char *letters,
		    const struct field *table, struct vec *columns)
{
	struct err err;

	must(names ? columns_from_names(names, table, columns, &err)
		   : columns_from_letters(letters, table, columns, &err),
	     &err);
}

static void print_each(struct rpc *rpc, struct report *r,
		       void (*print)(void *arg), void *arg)
{
	TOUR (t, rpc, &r->scope) {
		if (!r->no_header)
			tour_print_heading(&t);
		print(arg);
	}
}

void report_repeat(struct rpc *rpc, struct report *r, bool dated,
		   void (*print)(void *arg), void *arg)
{
	struct buf text = { 0 };

	report_cluster(rpc, r);
	r->scope.repeats = r->iterate;

	for (;; sleep(r->iterate)) {
		if ((dated || r->iterate) && !r->no_header && !r->json) {
			print_date(&text, clock_now(), "%a %b %d %H:%M:%S %Y",
				   0);
			buf_addc(&text, '\n');
		}
		output(&text);
		if (scope_named(&r->scope) && !r->json)
			print_each(rpc, r, print, arg);
		else
			print(arg);
		if (!r->iterate)
			break;
		buf_addc(&text, '\n');
		output(&text);
	}
	buf_free(&text);
}

void document_open(struct document *d, const char *key)
{
	*d = (struct document){ .json.out = &d->text };
	json_open(&d->json, NULL, '{');
	json_open(&d->json, key, '[');
}

void document_add(struct document *d, const struct json_layout *layout,
		  const void *row, struct style *style)
{
	json_row(&d->json, NULL, layout, row, style);
	output_some(&d->text);
}

void document_close(struct document *d, struct rpc *rpc)
{
	char *user = user_name(getuid());

	json_close(&d->json, ']');
	json_optional(&d->json, "last_update", V_DATE(clock_now()));
	json_trailer(&d->json, rpc ? identify(rpc)->name : NULL, user);
	json_close(&d->json, '}');
	output(&d->text);
	buf_free(&d->text);
	free(user);
}
