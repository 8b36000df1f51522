/* sluice import slurm: makes a cluster from a Slurm site's configuration,
 * accounts and history. Every input is read before anything is changed, and
 * each change can be repeated.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "core/accounts/orders.h"
#include "core/accounts/past.h"
#include "core/os/file.h"
#include "core/text/quantity.h"
#include "core/text/words.h"
#include "exec/admin/admin.h"
#include "exec/admin/import.h"
#include "exec/command.h"
#include "exec/home.h"

#define SYNOPSIS \
	"slurm [OPTION...] [FOLDER] [FILE...]\n\n" \
	"FOLDER holds slurm.conf. Each FILE, in any order, is the output of one of\n" \
	"  sacctmgr dump CLUSTER file=FILE\n" \
	"  sacctmgr -P show qos\n" \
	"  sacct -aP -S DATE -o " PAST_FORMAT "\n" \
	"  scontrol show config"

enum { BOOKS_TEXT_MAX = 12 << 20 }; /* its orders must fit in one message */

struct move {
	char *dir, *live;
	bool dry_run;

	const char *home, *dump_name;
	struct site_files files;
	struct vec qos, accounts; /* orders */
	struct vec histories; /* inputs */
	struct past_import past;
	uint32_t next_id;
	struct strs remarks;
};

PARSER(live_parse)
{
	str_set(member, text ?: "/usr/bin");
	return 0;
}

static const struct type type_live = { live_parse, .takes = TAKES_OPTIONAL };

#define AT(member) offsetof(struct move, member)

static const struct opt options[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR", "the cluster's folder" },
	{ "dry-run", 'n', &type_flag, AT(dry_run), NULL,
	  "only check and report" },
	{ "live", 0, &type_live, AT(live), "BIN",
	  "get the files from Slurm's commands, in /usr/bin or BIN" },
	{ "skip-bad-rows", 0, &type_flag, AT(past.skips_bad), NULL,
	  "import the jobs whose rows are sound" },
	{ 0 },
};

static char *whole_text(const struct input *in)
{
	struct buf text = { 0 };

	if (fseek(in->file, 0, SEEK_SET) != 0)
		fatal("cannot read %s: %m", in->name);
	for (size_t n;
	     text.len <= BOOKS_TEXT_MAX &&
	     (n = fread(buf_room(&text, BUFSIZ), 1, BUFSIZ, in->file));)
		buf_grew(&text, n);
	if (ferror(in->file) || text.len > BOOKS_TEXT_MAX)
		fatal("%s is unreadable, or larger than %d MiB", in->name,
		      BOOKS_TEXT_MAX >> 20);
	return buf_take(&text);
}

static void take_dump(struct move *m, struct input *in)
{
	struct err err;

	if (m->dump_name)
		fatal("%s and %s are both dumps; a cluster has one",
		      m->dump_name, in->name);
	m->dump_name = in->name;
	if (dump_read(whole_text(in), &m->accounts, &err) < 0)
		fatal("%s: %s; nothing was imported", in->name, err.msg);
}

static void take_qos(struct move *m, struct input *in)
{
	struct err err;

	if (qos_table_read(whole_text(in), &m->qos, &m->remarks, &err) < 0)
		fatal("%s: %s; nothing was imported", in->name, err.msg);
}

static void take_settings(struct move *m, struct input *in)
{
	struct err err;

	if (parse_u32(slurm_setting(in, "NEXT_JOB_ID") ?: "", &m->next_id,
		      &err) < 0 ||
	    !m->next_id)
		fatal("%s has no NEXT_JOB_ID; nothing was imported", in->name);
	m->next_id &= (1u << JOB_ID_BITS) -
		      1; /* the rest names a federation's member */
	m->past.used_ids = MAX(m->past.used_ids + 1, m->next_id) - 1;
}

static void take_history(struct move *m, struct input *in)
{
	past_check(&m->past, in);
	vec_add(&m->histories, in);
}

static bool is_dump(const char *line)
{
	return *line == '#' || str_after(line, "Cluster -") ||
	       str_after(line, "QOS -") || str_after(line, "Parent -");
}

/* Its first line that is not blank says what it is. */
static void take_input(struct move *m, struct input *in)
{
	char first[4096] = "";
	const char *line = "";

	if (fseek(in->file, 0, SEEK_SET) != 0)
		fatal("cannot read %s: %m", in->name);
	while (strchr("\r\n", *line) && fgets(first, sizeof first, in->file))
		line = str_after(first, "\xef\xbb\xbf") ?: first;
	if (is_dump(line))
		take_dump(m, in);
	else if (str_after(line, "Configuration data"))
		take_settings(m, in);
	else if (str_after(line, "Name|"))
		take_qos(m, in);
	else if (strcasestr(line, "JobID"))
		take_history(m, in);
	else
		fatal("%s is none of the files that --help lists; it must be UTF-8, and keep its headings",
		      in->name);
}

static void take_operand(struct move *m, const char *path)
{
	bool is_conf = str_eq(path_base(path), HOME_CONF);
	struct input *in;
	struct stat st;

	if (is_conf || (stat(path, &st) == 0 && S_ISDIR(st.st_mode))) {
		if (m->files.site)
			fatal("name one configuration folder");
		site_files_read(&m->files, is_conf ? path_dir(path) : path);
		return;
	}
	in = NEW(struct input);
	*in = input_open(path);
	take_input(m, in);
}

static void take_live(struct move *m)
{
	char *keep = m->dry_run ? NULL : path_in(m->home, "imported");
	struct vec inputs = { 0 };
	struct err err;

	if (keep)
		must(make_dirs(keep, 0755, &err), &err);
	slurm_ask(m->live, keep, &inputs);
	EACH (struct input, in, &inputs) {
		if (!m->files.site && slurm_setting(in, "SLURM_CONF"))
			site_files_read(&m->files, path_dir(slurm_setting(
							   in, "SLURM_CONF")));
		take_input(m, in);
	}
}

/* Without a controller, on books of our own. */
static int try_books(struct site *site, const struct books_change *change,
		     struct books_report *report, struct err *err)
{
	struct batch *batch = NEW(struct batch);
	int64_t now = clock_now();
	struct books *books =
		books_new(&(struct books_host){ &now, &site, &batch });
	int rc = books_change(books, change,
			      &(struct editor){ "root", LEVEL_ADMIN }, report,
			      err);

	books_free(books);
	return rc;
}

static const struct cluster_info *ping(const struct move *m)
{
	struct err err;

	return rpc_call(&(struct rpc){ m->home }, MSG_PING, NULL, &err)
		       ?: (fatal("%s", err.msg), NULL);
}

static void change_books(struct move *m)
{
	bool alone = m->dry_run && !home_daemon(m->home, NULL);
	struct site *site = m->files.site ?: site_new();
	const char *cluster = alone ? site->conf.cluster_name : ping(m)->name;
	struct books_change change = { .commit = !m->dry_run };
	struct books_report *report = NEW(struct books_report);
	struct err err;

	EACH (struct books_order, order, &m->qos)
		vec_add(&change.orders, order);
	EACH (struct books_order, order, &m->accounts) {
		if (order->entity == OF_CLUSTER)
			str_set(&order->names.v[0], cluster);
		vec_add(&change.orders, order);
	}
	if (alone ? try_books(site, &change, report, &err) < 0
		  : !(report = rpc_call(&(struct rpc){ m->home },
					MSG_CHANGE_BOOKS, &change, &err)))
		fatal("%s: %s; no account or job was imported%s",
		      m->dump_name ?: "QOS", err.msg,
		      !m->qos.n && strcasestr(err.msg, "qos")
			      ? ". An older dump has no QOS, so add the output of `sacctmgr -P show qos`"
			      : "");
	strs_extend(&m->remarks, report->warnings.v);
}

static uint32_t count_names(const struct move *m, enum books_entity entity)
{
	const struct vec *lists[] = { &m->qos, &m->accounts };
	struct map names = { 0 };
	uint32_t n;

	for (size_t i = 0; i < LEN(lists); i++)
		EACH (struct books_order, order, lists[i])
			if (order->entity == entity)
				map_put(&names, STR_KEY(order->names.v[0]),
					order);
	n = map_count(&names);
	map_free(&names, NULL);
	return n;
}

static void report_carried(const struct move *m)
{
	const struct site *site = m->files.site;
	const struct past_import *p = &m->past;

	puts(m->dry_run ? "Would carry over:" : "Carried over:");
	if (site)
		printf("  configuration: %u nodes, %u partitions, %u files\n",
		       site->nodes.n, site->partitions.n, m->files.copied.n);
	if (m->qos.n || m->accounts.n)
		printf("  accounts: %u accounts, %u users and %u QOS, with their limits\n",
		       count_names(m, OF_ACCOUNT), count_names(m, OF_USER),
		       count_names(m, OF_QOS));
	if (m->histories.n)
		printf("  history: %ju jobs with %ju steps, and their usage\n",
		       (uintmax_t)p->jobs, (uintmax_t)p->steps);
	if (m->histories.n && !m->dry_run && p->added < p->jobs)
		printf("    %ju of those jobs were known already\n",
		       (uintmax_t)(p->jobs - p->added));
	if (p->used_ids)
		printf("  next job id: %u\n",
		       m->dry_run ? p->used_ids + 1 : ping(m)->next_job);
}

static void remark_on_count(struct move *m, uint64_t n, const char *what)
{
	if (n)
		strs_give(&m->remarks,
			  xasprintf("%s: %ju", what, (uintmax_t)n));
}

static void report_left(struct move *m)
{
	struct buf text = { 0 };

	remark_on_count(
		m, m->past.unfinished,
		"jobs that have not ended (import again when they have)");
	remark_on_count(
		m, m->past.lost_steps,
		"steps that are extern, have not ended or lack their job");
	remark_on_count(m, m->past.bad, "bad rows");
	if (!m->files.site)
		strs_add(&m->remarks, "the configuration: no folder was given");
	if (!m->dump_name)
		strs_add(&m->remarks, "accounts: no dump was given");
	if (!m->histories.n)
		strs_add(
			&m->remarks,
			"past jobs and fair share: no output of sacct was given");
	strs_add(
		&m->remarks,
		"reservations, drained nodes and other changes made with scontrol: make them again");
	strs_extend(&m->files.remarks, m->remarks.v);
	buf_adds(&text, "Not carried over:\n");
	EACH (const char, remark, &m->files.remarks) {
		buf_adds(&text, "  ");
		print_safe(&text, remark);
		buf_addc(&text, '\n');
	}
	output(&text);
}

int import_slurm(char **args)
{
	struct move m = { 0 };
	struct opts opts = { options, &m };

	command_parse(&opts, args, SYNOPSIS);
	if (!opts.operands.n && !m.live)
		fatal("give Slurm's configuration folder and files, or --live; see --help");
	umask(022);
	m.past.home = m.home = home_find(m.dir, true);
	EACH (const char, path, &opts.operands)
		take_operand(&m, path);
	if (m.live)
		take_live(&m);
	if (m.files.site && !m.dry_run) {
		lock_home(m.home);
		site_files_install(&m.files, m.home);
	}
	if (m.qos.n || m.accounts.n)
		change_books(&m);
	if (!m.dry_run) {
		EACH (const struct input, in, &m.histories)
			past_send(&m.past, in);
		past_send(&m.past, NULL);
	}
	report_carried(&m);
	report_left(&m);
	if (m.files.site && !m.dry_run)
		printf("The controller is running. `sluice up --dir %s` starts this host's nodes, and with --hosts the others.\n",
		       m.home);
	return 0;
}
