#include "core/model/update.h"

#include <strings.h>

#include "core/model/options.h"
#include "core/text/date.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

/* A key may be cut down to this many letters. */
enum { SHORTEST_KEY = 3 };

struct given {
	const char *text;
	char sign;
	int64_t now;
};

typedef int key_fn(struct job_update *u, const struct given *g,
		   struct err *err);

/* Reads a time limit, or with a sign, a change of one. */
static int limit_change_parse(const char *text, char sign, uint32_t *limit,
			      int32_t *more_minutes, struct err *err)
{
	uint32_t minutes;

	if (!sign && (*text == '+' || (*text == '-' && !is_unlimited(text))))
		sign = *text++;
	if (!sign)
		return type_minutes.parse(&type_minutes, limit, text, err);
	if (parse_minutes(text, &minutes, err) < 0)
		return -1;
	if (minutes > INT32_MAX)
		return err_set(err, "a limit cannot be moved by \"%s\"", text);
	*more_minutes = sign == '+' ? (int32_t)minutes : -(int32_t)minutes;
	return 0;
}

uint32_t limit_moved(uint32_t limit, int32_t more_minutes)
{
	if (!more_minutes || limit == INFINITE)
		return limit;
	return MIN(MAX((int64_t)limit + more_minutes, 1), INFINITE);
}

static int set_time_limit(struct job_update *u, const struct given *g,
			  struct err *err)
{
	return limit_change_parse(g->text, g->sign, &u->spec->time_limit,
				  &u->more_minutes, err);
}

static int set_start(struct job_update *u, const struct given *g,
		     struct err *err)
{
	return parse_date(g->text, g->now, DATE_NEXT, &u->spec->begin, err);
}

static int set_deadline(struct job_update *u, const struct given *g,
			struct err *err)
{
	return parse_date(g->text, g->now, DATE_NEXT, &u->spec->deadline, err);
}

static int set_end(struct job_update *u, const struct given *g, struct err *err)
{
	return parse_date(g->text, g->now, DATE_NEXT, &u->end, err);
}

static int set_throttle(struct job_update *u, const struct given *g,
			struct err *err)
{
	if (parse_u32(g->text, &u->throttle, err) < 0)
		return -1;
	u->throttle = u->throttle ?: INFINITE;
	return 0;
}

static int set_priority(struct job_update *u, const struct given *g,
			struct err *err)
{
	if (parse_u32(g->text, &u->spec->priority, err) < 0)
		return -1;
	u->spec->hold = !u->spec->priority;
	return 0;
}

static int set_admin_comment(struct job_update *u, const struct given *g,
			     struct err *err)
{
	u->admin_comment_appends = g->sign == '+';
	if (!g->sign)
		strs_add(&u->replaced, "admin_comment");
	return type_text.parse(&type_text, &u->spec->admin_comment, g->text,
			       err);
}

static int set_site_factor(struct job_update *u, const struct given *g,
			   struct err *err)
{
	bool negative = *g->text == '-';
	uint64_t size;

	if (parse_number(g->text + negative, INT32_MAX, &size, err) < 0)
		return -1;
	strs_add(&u->replaced, "site_factor");
	u->spec->site_factor = negative ? -(int32_t)size : (int32_t)size;
	return 0;
}

static int set_requeue(struct job_update *u, const struct given *g,
		       struct err *err)
{
	return type_answer.parse(&type_answer, &u->spec->requeue, g->text, err);
}

static int set_kept_nodes(struct job_update *u, const struct given *g,
			  struct err *err)
{
	return type_hostlist.parse(&type_hostlist, &u->kept_nodes, g->text,
				   err);
}

static int set_cpus(struct job_update *u, const struct given *g,
		    struct err *err)
{
	char *least = xstrndup(g->text, strcspn(g->text, "-"));
	int rc = type_count.parse(&type_count, &u->cpus, least, err);

	free(least);
	return rc;
}

static int reset_age(struct job_update *u, const struct given *g UNUSED,
		     struct err *err UNUSED)
{
	u->reset_age = true;
	return 0;
}

/* Of the keys that a short one could mean, the first is taken. */
static const struct job_key {
	const char *name, *option;
	key_fn *set; /* if it is not an option */
	bool relative; /* it takes += and -= */
} job_keys[] = {
	{ "Account", "account" },
	{ "AdminComment", .set = set_admin_comment, .relative = true },
	{ "ArrayTaskThrottle", .set = set_throttle },
	{ "Comment", "comment" },
	{ "Contiguous", "contiguous" },
	{ "CPUsPerTask", "cpus-per-task" },
	{ "Deadline", .set = set_deadline },
	{ "Dependency", "dependency" },
	{ "EligibleTime", .set = set_start },
	{ "EndTime", .set = set_end },
	{ "ExcNodeList", "exclude" },
	{ "Extra", "extra" },
	{ "Features", "constraint" },
	{ "Gres", "gres" },
	{ "JobName", "job-name" },
	{ "Licenses", "licenses" },
	{ "MailType", "mail-type" },
	{ "MailUser", "mail-user" },
	{ "MinCPUsNode", "mincpus" },
	{ "MinMemoryNode", "mem" },
	{ "MinMemoryCPU", "mem-per-cpu" },
	{ "MinTmpDiskNode", "tmp" },
	{ "Name", "job-name" },
	{ "Nice", "nice" },
	{ "NodeList", .set = set_kept_nodes },
	{ "NumCPUs", .set = set_cpus },
	{ "NumNodes", "nodes" },
	{ "NumTasks", "ntasks" },
	{ "OverSubscribe", "oversubscribe" },
	{ "Partition", "partition" },
	{ "Prefer", "prefer" },
	{ "Priority", .set = set_priority },
	{ "QOS", "qos" },
	{ "ReqCores", "cores-per-socket" },
	{ "ReqNodeList", "nodelist" },
	{ "ReqNodes", "nodes" },
	{ "ReqProcs", "ntasks" },
	{ "ReqSockets", "sockets-per-node" },
	{ "ReqThreads", "threads-per-core" },
	{ "Requeue", .set = set_requeue },
	{ "ReservationName", "reservation" },
	{ "ResetAccrueTime", .set = reset_age },
	{ "Shared", "oversubscribe" },
	{ "SiteFactor", .set = set_site_factor },
	{ "StartTime", .set = set_start },
	{ "StdErr", "error" },
	{ "StdIn", "input" },
	{ "StdOut", "output" },
	{ "Switches", "switches" },
	{ "TasksPerNode", "ntasks-per-node" },
	{ "TimeLimit", .set = set_time_limit, .relative = true },
	{ "TimeMin", "time-min" },
	{ "TresPerNode", "gres" },
	{ "WCKey", "wckey" },
	{ "WorkDir", "chdir" },
};

static const struct job_key *find_key(const char *typed, struct err *err)
{
	struct speller speller = { .typed = typed };
	size_t n = MAX(strlen(typed), SHORTEST_KEY);

	for (const struct job_key *key = job_keys;
	     key < job_keys + LEN(job_keys); key++) {
		if (strncasecmp(key->name, typed, n) == 0)
			return key;
		speller_try(&speller, key->name);
	}
	err_set(err, "Update of this parameter is not supported: %s", typed);
	speller_suggest(&speller, "", err);
	return NULL;
}

static const struct opt *find_option(const char *name)
{
	for (const struct opt *opt = job_options; opt->name; opt++)
		if (str_eq(opt->name, name) && opt->type &&
		    (!opt->cmds || opt->cmds & SBATCH))
			return opt;
	return NULL;
}

/* The member of a spec that the option sets the whole of, or NULL. */
static const struct member *member_of(const struct opt *opt)
{
	const struct schema *schema = spec_schema();

	for (const struct member *m = schema->members;
	     m < schema->members + schema->n; m++)
		if (offsetof(struct job_opts, spec) + m->offset ==
			    opt->offset &&
		    m->kind != W_REC)
			return m;
	return NULL;
}

/* A flag is written YES or NO, and an empty value takes an option away. */
static int set_option(struct job_update *u, const struct opt *opt,
		      const char *text, struct err *err)
{
	const struct member *member = opt ? member_of(opt) : NULL;
	struct job_opts o = { .spec = *u->spec };
	bool wanted = opt && (*text || opt->type->takes == TAKES_OPTIONAL);
	int rc = 0;

	if (!opt)
		return err_code(err, E_NOT_SUPPORTED,
				"jobs have no such setting here");
	if (opt->type->takes == TAKES_NOTHING &&
	    type_bool.parse(&type_bool, &wanted, text, err) < 0)
		return -1;
	if (!wanted && !member)
		return err_code(err, E_NOT_SUPPORTED,
				"it can be changed, but not taken away");
	if (member)
		strs_add(&u->replaced, member->name);
	if (wanted)
		rc = opt->type->parse(opt->type, (char *)&o + opt->offset,
				      *text && opt->type->takes != TAKES_NOTHING
					      ? text
					      : NULL,
				      err);
	*u->spec = o.spec;
	o.spec = (struct spec){ 0 };
	job_opts_free(&o);
	return rc;
}

int job_update_set(struct job_update *u, const char *name, char sign,
		   const char *value, int64_t now, struct err *err)
{
	const struct job_key *key = find_key(name, err);

	if (!key)
		return -1;
	if (sign && !key->relative)
		return err_set(err, "%s takes a value after =, not after %c=",
			       key->name, sign);
	if (!u->spec)
		u->spec = NEW(struct spec);
	if ((key->set
		     ? key->set(u, &(struct given){ value, sign, now }, err)
		     : set_option(u, find_option(key->option), value, err)) < 0)
		return err_wrap(err, "%s", key->name);
	return 0;
}

struct spec *job_update_apply(const struct job_update *u,
			      const struct spec *spec)
{
	const struct schema *schema = spec_schema();
	struct spec *after = wire_dup(spec_schema, spec);

	for (const struct member *m = schema->members;
	     m < schema->members + schema->n; m++)
		if (strs_has(&u->replaced, m->name))
			wire_clear_member(m, after);
	if (u->spec->mem_per_node || u->spec->mem_per_cpu)
		after->mem_per_node = after->mem_per_cpu = 0;
	if (u->spec->priority)
		after->nice = 0;
	wire_merge(spec_schema, after, u->spec);
	after->hold = spec->hold;
	after->time_limit = limit_moved(after->time_limit, u->more_minutes);
	if (u->cpus)
		after->ntasks = DIV_UP(u->cpus, MAX(after->cpus_per_task, 1));
	if (u->admin_comment_appends && spec->admin_comment &&
	    u->spec->admin_comment) {
		free(after->admin_comment);
		after->admin_comment = xasprintf("%s,%s", spec->admin_comment,
						 u->spec->admin_comment);
	}
	return after;
}
