/* sacctmgr: shows and changes accounts, users and QOS. */
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/accounts/federation.h"

enum { DUMP_MAX = 12 << 20 }; /* its orders must fit in one message */

#define SYNOPSIS \
	"[OPTION...] [COMMAND]\n\n" \
	"  add    account|user|qos|coordinator NAME,... [KEY=VALUE...]\n" \
	"  modify account|user|qos|cluster NAME,... [where KEY=VALUE...] set KEY=VALUE...\n" \
	"  modify job where jobid=ID set derivedexitcode=N comment=TEXT\n" \
	"  delete account|user|qos|coordinator NAME,... [KEY=VALUE...]\n" \
	"  show   account|user|association|qos|cluster|tres|wckey [NAME,...] [KEY=VALUE...]\n" \
	"         [format=KEY%WIDTH,...] [withassoc] [withcoord] [tree] [woplimits]\n" \
	"  add|modify|delete|show federation NAME [set] [clusters=|+=|-=NAME,...]\n" \
	"  dump   [CLUSTER] [file=FILE]\n" \
	"  load   [file=]FILE [cluster=NAME]\n\n" \
	"Without a command, it reads commands from standard input."

struct options {
	struct table table;
	bool immediate, read_only, quiet, with_assoc, verbose;
	struct rpc rpc;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "associations", 's', &type_flag, AT(with_assoc), NULL,
	  "show accounts and users with their associations" },
	{ "immediate", 'i', &type_flag, AT(immediate), NULL,
	  "do not ask before a change" },
	TABLE_OPTIONS(struct options),
	{ "quiet", 'Q', &type_flag, AT(quiet), NULL, "print only errors" },
	{ "readonly", 'r', &type_flag, AT(read_only), NULL,
	  "refuse any change" },
	{ "verbose", 'v', &type_flag, AT(verbose) },
	{ 0 },
};

static void print_report(const struct books_report *report)
{
	struct buf text = { 0 };

	EACH (const char, line, &report->changes)
		buf_printf(&text, " %s\n", line);
	if (report->unlisted)
		buf_printf(&text, " and %u more\n", report->unlisted);
	output(&text);
	buf_free(&text);
}

bool sacctmgr_confirmed(void)
{
	struct buf text = { 0 };
	char answer[64];

	buf_adds(&text, "Would you like to commit changes? (N/y): ");
	output(&text);
	buf_free(&text);
	return fgets(answer, sizeof answer, stdin) && (answer[0] | ' ') == 'y';
}

/* `nothing` is the error for a change that changes nothing. */
static int send_change(struct options *o, const struct books_change *change,
		       const char *nothing, bool shown, struct err *err)
{
	struct books_report *report =
		rpc_call(&o->rpc, MSG_CHANGE_BOOKS, change, err);
	int rc = 0;

	if (!report)
		return -1;
	if (shown)
		print_report(report);
	if (change->commit || !report->changes.n)
		EACH (const char, warning, &report->warnings)
			if (!o->quiet)
				say("warning: %s", warning);
	if (!report->changes.n && !report->warnings.n)
		rc = err_set(err, "%s", nothing);
	wire_free(books_report_schema, report);
	return rc;
}

static int check_writable(const struct options *o, struct err *err)
{
	return o->read_only
		       ? err_set(err, "nothing can be changed with --readonly")
		       : 0;
}

/* Without -i the change is tried first, so that the question is about what
 * would really happen. */
static int make_change(struct options *o, struct books_change *change,
		       const char *nothing, struct err *err)
{
	if (check_writable(o, err) < 0)
		return -1;
	if (!o->immediate && send_change(o, change, nothing, true, err) < 0)
		return -1;
	if (!o->immediate && !sacctmgr_confirmed())
		return err_set(err, "Changes Discarded");
	change->commit = true;
	return send_change(o, change, nothing, o->immediate && !o->quiet, err);
}

static int give_order(struct options *o, enum books_verb verb,
		      char *const *words, const char *nothing, struct err *err)
{
	struct books_change change = { 0 };
	struct books_order *order;
	int rc;

	if (is_about_federation(verb, words))
		return check_writable(o, err)
			       ?: federation_change(
					  &o->rpc, verb, words,
					  (struct manners){ o->immediate,
							    o->quiet },
					  err);
	order = NEW(struct books_order);
	order->verb = verb;
	vec_add(&change.orders, order);
	rc = order_parse(order, words, NULL, NULL, err);
	if (rc == 0)
		rc = make_change(o, &change, nothing, err);
	wire_clear(books_change_schema, &change);
	return rc;
}

static int add(struct options *o, char *const *words, struct err *err)
{
	return give_order(o, BOOKS_ADD, words,
			  "Nothing new added: it already exists", err);
}

static int read_verdict(char *const *words, struct job_verdict *v,
			struct vec *refs, struct err *err)
{
	uint64_t code = 0;

	for (; *words; words++) {
		char *key = xstrndup(*words, strcspn(*words, "="));
		const char *value = strchr(*words, '=');
		int rc = 0;

		if (value && word_starts(key, "JobID"))
			rc = job_refs_parse(value + 1, refs, err);
		else if (value && word_starts(key, "Comment"))
			v->comment = (char *)value + 1;
		else if (value && word_starts(key, "DerivedExitCode,DerivedEC"))
			v->has_code = (rc = parse_number(value + 1, UINT8_MAX,
							 &code, err)) == 0;
		else if (!list_has("where,set", *words))
			rc = err_set(
				err,
				"a job is chosen by JobID, and has DerivedExitCode and Comment to set; not %s",
				*words);
		free(key);
		if (rc < 0)
			return -1;
	}
	v->code = code;
	if (refs->n != 1 || (!v->has_code && !v->comment))
		return err_set(
			err,
			"write: modify job where jobid=ID set derivedexitcode=N comment=TEXT");
	v->job = *(struct job_ref *)refs->v[0];
	return 0;
}

static int modify_job(struct options *o, char *const *words, struct err *err)
{
	struct job_verdict v = { 0 };
	struct vec refs = { 0 };
	int rc = read_verdict(words, &v, &refs, err);
	struct empty *reply = NULL;

	if (rc == 0 && o->read_only)
		rc = err_set(err, "nothing can be changed with --readonly");
	if (rc == 0 && !o->immediate && !sacctmgr_confirmed())
		rc = err_set(err, "Changes Discarded");
	if (rc == 0 && !(reply = rpc_call(&o->rpc, MSG_VERDICT, &v, err)))
		rc = -1;
	wire_free(empty_schema, reply);
	wire_free_all(job_ref_schema, &refs);
	return rc;
}

static int modify(struct options *o, char *const *words, struct err *err)
{
	if (words[0] && list_has("job,jobs", words[0]))
		return modify_job(o, words + 1, err);
	return give_order(o, BOOKS_MODIFY, words,
			  "Nothing modified: nothing matches", err);
}

static int delete (struct options *o, char *const *words, struct err *err)
{
	return give_order(o, BOOKS_DELETE, words,
			  "Nothing deleted: nothing matches", err);
}

static int show(struct options *o, char *const *words, struct err *err)
{
	if (is_about_federation(BOOKS_SHOW, words))
		return federation_show(&o->rpc, &o->table, words, err);
	return sacctmgr_show(&o->rpc, &o->table, o->with_assoc, words, err);
}

/* A word without a key is the one that `bare` points to. */
static int read_file_words(char *const *words, const char **file,
			   const char **cluster, const char **bare,
			   struct err *err)
{
	for (; *words; words++) {
		const char *value = strchr(*words, '=');

		if (str_ieq(*words, "clean"))
			return err_set(
				err,
				"`clean` is not supported: load the file, then delete what it lacks");
		if (value && strncasecmp(*words, "file", value - *words) == 0)
			*file = value + 1;
		else if (value &&
			 strncasecmp(*words, "cluster", value - *words) == 0)
			*cluster = value + 1;
		else if (!*bare)
			*bare = *words;
		else
			return err_set(err, "Unknown option: %s", *words);
	}
	return 0;
}

/* The path may be /dev/stdout or a pipe, so it is not replaced by a rename. */
static int write_file(const char *path, const struct buf *text, struct err *err)
{
	FILE *f = fopen(path, "we");
	bool written = f && fwrite(text->p, 1, text->len, f) == text->len;

	if ((f && fclose(f) != 0) || !written)
		return err_set(err, "cannot write %s: %m", path);
	return 0;
}

static int dump(struct options *o, char *const *words, struct err *err)
{
	const char *file = NULL, *cluster = NULL;
	struct buf text = { 0 };
	struct books_copy copy;
	char *path;
	int rc;

	if (read_file_words(words, &file, &cluster, &cluster, err) < 0)
		return -1;
	copy = copy_fetch(&o->rpc, (struct books_query){ 0 });
	copy_check_cluster(&copy, cluster);
	path = file ? xstrdup(file)
		    : xasprintf("./%s.cfg", copy.conf.cluster_name);
	dump_write(&text, copy.books, copy.conf.cluster_name);
	rc = write_file(path, &text, err);
	if (rc == 0 && !file && !o->quiet)
		say("wrote %s", path);
	free(path);
	buf_free(&text);
	copy_free(&copy);
	return rc;
}

static int load(struct options *o, char *const *words, struct err *err)
{
	const char *file = NULL, *cluster = NULL;
	struct books_change change = { 0 };
	struct buf text = { 0 };
	int rc;

	if (read_file_words(words, &file, &cluster, &file, err) < 0)
		return -1;
	if (!file)
		return err_set(err, "say which file: sacctmgr load file=FILE");
	if (file_read(file, &text, DUMP_MAX, err) < 0)
		return -1;
	rc = strlen(buf_str(&text)) < text.len
		     ? err_set(err, "it is not UTF-8 text")
		     : dump_read(buf_str(&text), &change.orders, err);
	EACH (struct books_order, order, &change.orders)
		if (cluster && order->entity == OF_CLUSTER)
			str_set(&order->names.v[0], cluster);
	if (rc == 0)
		rc = make_change(o, &change, "it describes nothing", err);
	wire_clear(books_change_schema, &change);
	buf_free(&text);
	return rc < 0 ? err_wrap(err, "%s", file) : 0;
}

static int ping(struct options *o, char *const *words UNUSED, struct err *err)
{
	struct cluster_info *info = rpc_call(&o->rpc, MSG_PING, NULL, err);

	if (!info)
		return -1;
	printf("slurmdbd(primary) at %s is UP\n", info->host);
	fflush(stdout);
	wire_free(cluster_info_schema, info);
	return 0;
}

static int run(char *const *words, void *arg)
{
	static const struct {
		const char *names;
		int (*run)(struct options *o, char *const *words,
			   struct err *err);
	} commands[] = {
		{ "add,create", add },
		{ "show,list", show },
		{ "modify,update", modify },
		{ "delete,remove", delete },
		{ "dump", dump },
		{ "load", load },
		{ "ping", ping },
	};
	struct err err;

	err_set(&err,
		"invalid keyword: %s; the commands are add, modify, delete, show, dump and load",
		*words);
	for (size_t i = 0; i < LEN(commands); i++) {
		if (!word_starts(*words, commands[i].names))
			continue;
		if (commands[i].run(arg, words + 1, &err) == 0)
			return 0;
		break;
	}
	complain("%s", err.msg);
	return 1;
}

int sacctmgr_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };

	command_parse(&opts, args, SYNOPSIS);
	if (opts.operands.n && list_has("help,version", opts.operands.v[0]))
		command_parse(&opts,
			      (char *[]){ xasprintf("--%s", opts.operands.v[0]),
					  NULL },
			      SYNOPSIS);
	return opts.operands.n ? run(opts.operands.v, &o)
			       : read_commands(run, &o);
}
