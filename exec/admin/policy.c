/* sluice policy test: what a job_submit.lua makes of a job, with no cluster. */
#include <stdio.h>
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/sbatch.h"
#include "exec/command.h"
#include "exec/home.h"
#include "lua/policy.h"

#define SYNOPSIS "test [OPTION...] FILE -- [SBATCH-ARGUMENT...]"

struct options {
	char *conf, *user;
};

static const struct opt options[] = {
	{ "conf", 0, &type_text, offsetof(struct options, conf), "FILE",
	  "take the partitions from this slurm.conf, and not the one beside the policy" },
	{ "user", 0, &type_text, offsetof(struct options, user), "USER",
	  "submit as this user" },
	{ 0 },
};

/* The cluster is empty. */
static void *ask(void *arg UNUSED, enum msg_type type,
		 const void *request UNUSED, struct err *err UNUSED)
{
	return xcalloc(1, message_of(type)->reply()->size);
}

static const struct site *find_site(const char *given, const char *script)
{
	const char *path = given ?: path_in(path_dir(script), HOME_CONF);
	struct site *site;
	struct err err;

	if (!given && access(path, F_OK) < 0)
		return site_new();
	site = site_read(path, file_read, &err);
	if (!site)
		fatal("%s", err.msg);
	return site;
}

static void print_line(const char *label, const char *text)
{
	struct buf line = { 0 };

	buf_printf(&line, "%s: ", label);
	print_safe(&line, text);
	buf_addc(&line, '\n');
	output(&line);
}

/* Lines up two lists of NAME=VALUE; returns how many differ. */
static int print_changes(const char *prefix, const struct strs *before,
			 const struct strs *after)
{
	const struct strs *sides[] = { after, before };
	int changes = 0;

	for (size_t side = 0; side < LEN(sides); side++) {
		EACH (const char, item, sides[side]) {
			const char *was = env_get(before, item),
				   *is = env_get(after, item);

			if (str_eq(was, is) || (side && is))
				continue;
			print_line(xasprintf("%s%.*s", prefix,
					     (int)strcspn(item, "="), item),
				   xasprintf("%s -> %s", was ?: "(not given)",
					     is ?: "(not given)"));
			changes++;
		}
	}
	return changes;
}

struct snapshot {
	struct strs fields, env;
	struct hash script;
};

static struct snapshot snapshot_of(struct policy *policy,
				   const struct submission *s)
{
	struct snapshot snapshot = { .script = hash_bytes(s->script.p,
							  s->script.len) };

	policy_describe(policy, s->spec, &snapshot.fields);
	env_unpack(&snapshot.env, &s->env);
	return snapshot;
}

static int report(struct policy *policy, const struct policy_case *c,
		  const struct snapshot *before)
{
	struct snapshot after = snapshot_of(policy, c->submission);
	struct err err;
	int changes;

	EACH (const char, line, &c->log)
		print_line("log", line);
	EACH (const char, line, &c->notes)
		print_line("to the user", line);
	if (c->code || spec_check(c->submission->spec, &err) < 0) {
		print_line("refused",
			   c->code ? err_text(c->code) ?: "Unspecified error"
				   : err.msg);
		return 1;
	}
	changes = print_changes("", &before->fields, &after.fields) +
		  print_changes("environment.", &before->env, &after.env);
	if (memcmp(&before->script, &after.script, sizeof after.script) != 0) {
		print_line("script", "rewritten");
		changes++;
	}
	puts(changes ? "accepted, with these changes" : "accepted unchanged");
	return 0;
}

int policy_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	struct policy_case c = { .uid = getuid() };
	const struct site *site;
	struct snapshot before;
	struct policy *policy;
	struct buf text = { 0 };
	struct identity user;
	struct err err;

	command_parse(&opts, args, SYNOPSIS);
	if (opts.operands.n < 2 || !str_eq(opts.operands.v[0], "test"))
		fatal("usage: sluice policy " SYNOPSIS);
	if (o.user)
		must(user_parse(o.user, &c.uid, &err), &err);
	must(identity_find(&user, c.uid, &err), &err);
	must(file_read(opts.operands.v[1], &text, POLICY_MAX_BYTES, &err),
	     &err);
	site = find_site(o.conf, opts.operands.v[1]);
	c.gid = user.gid;
	c.user = user.name;
	c.cluster = site->conf.cluster_name;
	c.partitions = site->partitions;
	c.submission = sbatch_read(opts.operands.v + 2);
	alarm(2 * POLICY_SECONDS + 1); /* for a script that blocks */
	policy =
		policy_load(opts.operands.v[1], &text, ask, NULL, &c.log, &err);
	if (!policy)
		fatal("%s", err.msg);
	before = snapshot_of(policy, c.submission);
	policy_judge(policy, &c);
	return report(policy, &c, &before);
}
