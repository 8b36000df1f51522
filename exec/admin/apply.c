/* sluice apply: shows what an edited slurm.conf changes, and puts it in force.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/admin/admin.h"
#include "exec/admin/provider.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/in_force.h"

#define SYNOPSIS \
	"[OPTION...] [FILE]\n\nFILE takes the place of the cluster's slurm.conf, which by default has been edited."

struct options {
	char *dir;
	bool dry_run, yes;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR", "the cluster's folder" },
	{ "dry-run", 'n', &type_flag, AT(dry_run), NULL,
	  "only show the changes" },
	{ "yes", 'y', &type_flag, AT(yes), NULL,
	  "do not ask, even on a terminal" },
	{ 0 },
};

/* The new text is read as if it stood in the old one's place, since that is
 * where its Include lines and the files beside it will be looked for. */
static struct {
	char *conf, *name; /* the latter is in the same folder */
	struct buf text;
} proposal;

static int read_proposal(const char *path, struct buf *out, size_t max,
			 struct err *err)
{
	if (!str_eq(path, proposal.name))
		return file_read(path, out, max, err);
	buf_add(out, buf_str(&proposal.text), proposal.text.len);
	return 0;
}

static const struct site *read_site(const char *file)
{
	const struct site *site;
	struct err err;

	must(file_read(file ?: proposal.conf, &proposal.text, CONF_MAX_BYTES,
		       &err),
	     &err);
	proposal.name = file ? xasprintf("%s/(%s)", path_dir(proposal.conf),
					 path_base(file))
			     : proposal.conf;
	site = site_read(proposal.name, read_proposal, &err);
	if (!site)
		fatal("%s", err.msg);
	check_providers(site, proposal.conf);
	EACH (const char, warning, &site->warnings)
		say("warning: %s", warning);
	return site;
}

static bool show_changes(const char *home, const struct site *site)
{
	struct outline after = { 0 };
	struct buf text = { 0 };
	struct err err;
	const struct outline *before = in_force_read(home, &err);

	if (!before)
		fatal("cannot tell what is in force: %s; run this as the cluster's owner on the controller's host",
		      err.msg);
	outline_make(site, &after);
	outline_compare(before, &after, &text);
	if (!text.len)
		return false;
	output(&text);
	return true;
}

static bool confirmed(void)
{
	char answer[16];

	fputs("Apply these changes? [y/N] ", stdout);
	fflush(stdout);
	return fgets(answer, sizeof answer, stdin) &&
	       list_has("y\n,yes\n", answer);
}

/* Keeps the file's owner and mode, which the controller may need to read it. */
static void write_like(const char *path, const struct buf *text,
		       const struct stat *like)
{
	struct err err;

	must(file_replace(path, buf_str(text), text->len, like->st_mode & 0777,
			  &err),
	     &err);
	if (geteuid() == 0 && chown(path, like->st_uid, like->st_gid) < 0)
		say("warning: cannot give %s to its owner: %m", path);
}

static void put_in_force(struct rpc *rpc)
{
	struct buf old = { 0 };
	struct stat st;
	struct err err;
	bool replaced;

	must(file_read(proposal.conf, &old, CONF_MAX_BYTES, &err), &err);
	if (stat(proposal.conf, &st) < 0)
		fatal("cannot inspect %s: %m", proposal.conf);
	replaced = !str_eq(buf_str(&old), buf_str(&proposal.text));
	if (replaced && proposal.name == proposal.conf)
		fatal("%s has been edited again; nothing was applied",
		      proposal.conf);
	if (replaced) {
		write_like(xasprintf("%s.old", proposal.conf), &old, &st);
		write_like(proposal.conf, &proposal.text, &st);
	}
	if (!rpc_call(rpc, MSG_RECONFIGURE, NULL, &err)) {
		if (replaced)
			write_like(proposal.conf, &old, &st);
		fatal("%s", err.msg);
	}
	/* This is answered from the new configuration, once that is loaded. */
	if (!rpc_call(rpc, MSG_PING, NULL, &err))
		fatal("%s", err.msg);
	if (replaced)
		printf("The previous file is %s.old.\n", proposal.conf);
}

int apply_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	struct rpc rpc = { 0 };
	const char *file;
	struct err err;
	bool changes;

	command_parse(&opts, args, SYNOPSIS);
	if (opts.operands.n > 1)
		fatal("name at most one file");
	file = opts.operands.n ? opts.operands.v[0] : NULL;
	rpc.home = existing_home(o.dir);
	proposal.conf = home_conf(rpc.home, &err);
	if (!proposal.conf || !rpc_call(&rpc, MSG_PING, NULL, &err))
		fatal("%s", err.msg);
	changes = show_changes(rpc.home, read_site(file));
	if (!changes)
		puts("No setting, node or partition changes.");
	if (o.dry_run)
		return 0;
	if (changes && !o.yes && isatty(STDIN_FILENO) && !confirmed())
		fatal("nothing was applied");
	put_in_force(&rpc);
	puts("The file is in force.");
	return 0;
}
