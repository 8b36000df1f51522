/* Mail about jobs, worded as Slurm's is, since filters and smail read it.
 *
 * A message goes out after the commit of its event, and at most once.
 */
#include "core/cluster/parts.h"
#include "core/model/vars.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

static const struct {
	enum mail_event event;
	uint32_t percent;
	const char *words;
} milestones[] = {
	{ MAIL_TIME_50, 50, "Reached 50% of time limit" },
	{ MAIL_TIME_80, 80, "Reached 80% of time limit" },
	{ MAIL_TIME_90, 90, "Reached 90% of time limit" },
};

static bool speaks_for_array(const struct job *j)
{
	return j->array && !(j->spec->mail_type & MAIL_ARRAY_TASKS);
}

static void print_subject(struct buf *out, const struct job *j,
			  const char *what)
{
	if (speaks_for_array(j))
		buf_printf(out, "Slurm Array Summary Job_id=%u_* (%u)",
			   j->array_id, j->array_id);
	else if (j->array) {
		buf_adds(out, "Slurm Array Task Job_id=");
		job_print_id(out, j);
		buf_printf(out, " (%u)", j->id);
	} else
		buf_printf(out, "Slurm Job_id=%u", j->id);
	buf_adds(out, " Name=");
	print_safe(out, j->spec->name);
	buf_printf(out, " %s", what);
}

static void add_span(struct strs *vars, const char *name, int64_t seconds)
{
	struct buf text = { 0 };

	print_seconds(&text, seconds, true);
	env_set(vars, name, "%s", text.p);
	buf_free(&text);
}

static void add_vars(struct strs *vars, const struct cluster *c,
		     const struct job *j, const char *what)
{
	job_vars(vars, j, c->site->conf.cluster_name);
	env_set(vars, "SLURM_JOB_MAIL_TYPE", "%s", what);
	env_set(vars, "SLURM_JOB_STATE", "%s", state_name(j->state));
	env_set(vars, "SLURM_JOB_WORK_DIR", "%s", j->spec->work_dir);
	env_set(vars, "SLURM_JOB_EXIT_CODE", "%u", j->status);
	env_set(vars, "SLURM_JOB_EXIT_CODE2", "%u:%u", j->status >> 8,
		j->status & 0x7f);
	add_span(vars, "SLURM_JOB_QUEUED_TIME",
		 (j->start ?: c->now) - j->submit);
	add_span(vars, "SLURM_JOB_RUN_TIME", job_elapsed(j, c->now));
}

/* Takes the detail, which ends the subject. */
static void post(struct cluster *c, const struct job *job, const char *what,
		 struct buf *detail)
{
	struct whole_job space;
	const struct job *j = job_whole(job, &space);
	const char *to = j->spec->mail_user ?: j->user,
		   *domain = c->site->conf.mail_domain;
	struct buf subject = { 0 };
	struct mail mail = { 0 };

	if (is_mail_address(to)) {
		print_subject(&subject, j, what);
		buf_adds(&subject, buf_str(detail));
		mail.subject = buf_take(&subject);
		mail.address = domain && !strchr(to, '@')
				       ? xasprintf("%s@%s", to, domain)
				       : xstrdup(to);
		add_vars(&mail.vars, c, j, what);
		cluster_send(c, PEER_MAILER, MSG_MAIL, &mail);
	} else {
		cluster_log(
			c,
			"job %u: no mail is sent, as --mail-user is not an address",
			j->id);
	}
	wire_clear(mail_schema, &mail);
	buf_free(detail);
}

static struct buf run_time(const struct cluster *c, const struct job *j)
{
	struct buf detail = { 0 };

	buf_adds(&detail, ", Run time ");
	print_seconds(&detail, job_elapsed(j, c->now), true);
	return detail;
}

/* Whether the event is news: an array tells of each kind only once. */
static bool is_news(struct cluster *c, const struct job *j,
		    enum mail_event event)
{
	if (!(j->spec->mail_type & event))
		return false;
	if (!speaks_for_array(j))
		return true;
	if (j->array->mailed & event)
		return false;
	j->array->mailed |= event;
	array_changed(c, j->array);
	return true;
}

void mail_began(struct cluster *c, const struct job *j)
{
	struct buf detail = { 0 };

	if (!is_news(c, j, MAIL_BEGIN))
		return;
	if (!speaks_for_array(j)) {
		buf_adds(&detail, ", Queued time ");
		print_seconds(&detail, j->start - j->submit, true);
	}
	post(c, j, "Began", &detail);
}

void mail_invalid_dependency(struct cluster *c, const struct job *j)
{
	if (is_news(c, j, MAIL_INVALID_DEPEND))
		post(c, j, "Invalid dependency", &(struct buf){ 0 });
}

static void post_with_run_time(struct cluster *c, const struct job *j,
			       const char *what)
{
	struct buf detail = run_time(c, j);

	post(c, j, what, &detail);
}

int64_t mail_milestones(struct cluster *c, struct job *j)
{
	for (size_t i = 0; i < LEN(milestones); i++) {
		int64_t at = job_limit_time(j) -
			     j->spec->time_limit * INT64_C(60) *
				     (100 - milestones[i].percent) / 100;

		if (!(j->spec->mail_type & milestones[i].event) ||
		    j->milestone >= milestones[i].percent)
			continue;
		if (at > c->now)
			return at;
		j->milestone = milestones[i].percent;
		job_changed(c, j);
		if (is_news(c, j, milestones[i].event))
			post_with_run_time(c, j, milestones[i].words);
	}
	return 0;
}

static void post_outcome(struct cluster *c, const struct job *j, bool failed,
			 struct buf *detail)
{
	if (failed && j->spec->mail_type & MAIL_FAIL)
		post(c, j, "Failed", detail);
	else if (j->spec->mail_type & MAIL_END)
		post(c, j, "Ended", detail);
	buf_free(detail);
}

static void post_array_outcome(struct cluster *c, const struct job *j)
{
	const struct array *a = j->array;
	bool all = a->failed >= a->count;
	struct buf detail = { 0 };

	buf_printf(&detail, ", %s, ExitCode [%u-%d]",
		   !a->failed ? "COMPLETED"
		   : all      ? state_name(j->state)
			      : "Mixed",
		   all ? a->least_code : 0, status_exit_code(a->status));
	post_outcome(c, j, a->failed && (a->status || j->state != CANCELLED),
		     &detail);
}

void mail_left(struct cluster *c, const struct job *j)
{
	struct buf detail;

	if (j->state == TIMEOUT && is_news(c, j, MAIL_TIME_100))
		post_with_run_time(c, j, "Reached time limit");
	if (j->run_again && is_news(c, j, MAIL_REQUEUE))
		post_with_run_time(c, j, "Requeued");
	if (j->run_again || !(j->spec->mail_type & (MAIL_END | MAIL_FAIL)))
		return;
	if (speaks_for_array(j)) {
		if (!j->array->unfinished)
			post_array_outcome(c, j);
		return;
	}
	detail = run_time(c, j);
	buf_printf(&detail, ", %s, ExitCode %u", state_name(j->state),
		   j->status >> 8);
	post_outcome(c, j, j->state != COMPLETED && j->state != CANCELLED,
		     &detail);
}
