#include "core/model/job.h"

#include <sys/wait.h>

#include "core/text/quantity.h"
#include "core/text/ranges.h"

SCHEMA(step, STEP)
SCHEMA(dep, DEP)
SCHEMA(array, ARRAY)
SCHEMA(job, JOB)

enum { TASKS_TEXT_MAX = 4096 };

static const struct {
	const char *name, *brief;
} states[NSTATES] = { [NO_STATE] = { "UNKNOWN", "?" },
#define F(name, brief) [name] = { #name, brief },
		      JOB_STATES(F)
#undef F
};

const char *const started_by_names[] = { "SchedNotSet", "SchedSubmit",
					 "SchedMain", "SchedBackfill", NULL };

const char *state_name(enum job_state state)
{
	return states[state < NSTATES ? state : NO_STATE].name;
}

const char *state_brief(enum job_state state)
{
	return states[state < NSTATES ? state : NO_STATE].brief;
}

enum job_state state_parse(const char *text)
{
	for (enum job_state s = PENDING; s < NSTATES; s++)
		if (str_ieq(text, states[s].name) ||
		    str_ieq(text, states[s].brief))
			return s;
	return NO_STATE;
}

const char *reason_name(enum reason reason)
{
	static const char *const names[] = {
#define F(name, text) text,
		REASONS(F)
#undef F
	};

	_Static_assert(LEN(names) <= FIRST_LIMIT_REASON, "too many reasons");
	return reason < NREASONS ? names[reason] : limit_reason_name(reason) ?: "Unknown";
}

int job_move(struct job *j, enum job_state to, int64_t now, struct err *err)
{
#define TO(state) (1U << (state))
	enum {
		ENDS = TO(COMPLETED) | TO(CANCELLED) | TO(FAILED) |
		       TO(TIMEOUT) | TO(NODE_FAIL) | TO(PREEMPTED) |
		       TO(BOOT_FAIL) | TO(DEADLINE) | TO(OUT_OF_MEMORY) |
		       TO(REQUEUED)
	};
	static const uint32_t allowed[NSTATES] = {
		[PENDING] =
			TO(RUNNING) | TO(CANCELLED) | TO(FAILED) | TO(DEADLINE),
		[RUNNING] = TO(SUSPENDED) | ENDS,
		[SUSPENDED] = TO(RUNNING) | ENDS,
	};

	if (!(allowed[j->state] & TO(to)))
		return err_code(err,
				job_has_ended(j)      ? E_ALREADY_DONE
				: j->state == PENDING ? E_JOB_PENDING
						      : E_DISABLED,
				"job %u is %s", j->id, state_name(j->state));
#undef TO
	if (j->state == PENDING && to == RUNNING)
		j->start = now;
	j->state = to;
	if (job_has_ended(j))
		j->end = MAX(now, j->start);
	return 0;
}

enum job_state job_shown_state(const struct job *j)
{
	if (j->state == PENDING && j->held == R_SPECIAL_EXIT)
		return SPECIAL_EXIT;
	if (j->state == RUNNING && j->hooks_left &&
	    j->hook <= HOOK_CONTROLLER_PROLOG)
		return CONFIGURING;
	return j->completing ? COMPLETING : j->state;
}

const char *job_partition(const struct job *j)
{
	return j->partition ?: j->spec->partition;
}

uint32_t job_task_count(const struct job *j)
{
	return j->array_tasks.n ? ranges_count(&j->array_tasks) : 1;
}

int64_t job_limit_time(const struct job *j)
{
	if (j->preempt_end)
		return j->preempt_end;
	if (!j->start || j->spec->time_limit == INFINITE)
		return 0;
	return j->start + j->suspended + j->spec->time_limit * INT64_C(60);
}

int64_t job_elapsed(const struct job *j, int64_t now)
{
	int64_t until = j->lending ? j->suspend_time : j->end ?: now;

	return j->start ? MAX(until - j->start - j->suspended, 0) : 0;
}

void job_print_tasks(struct buf *out, const struct job *j)
{
	if (!j->array_tasks.n) {
		buf_addu(out, j->array_task);
		return;
	}
	ranges_print(out, &j->array_tasks, TASKS_TEXT_MAX);
	if (j->array_throttle)
		buf_printf(out, "%%%u", j->array_throttle);
}

void job_print_id(struct buf *out, const struct job *j)
{
	buf_addu(out, j->array_id ?: j->het_id ?: j->id);
	if (j->het_id)
		buf_printf(out, "+%u", j->het_offset);
	if (!j->array_id)
		return;
	buf_adds(out, j->array_tasks.n ? "_[" : "_");
	job_print_tasks(out, j);
	buf_adds(out, j->array_tasks.n ? "]" : "");
}

void step_print_id(struct buf *out, uint32_t id)
{
	if (id == STEP_BATCH)
		buf_adds(out, "batch");
	else if (id == STEP_INTERACTIVE)
		buf_adds(out, "interactive");
	else
		buf_addu(out, id);
}

int status_exit_code(uint32_t status)
{
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status)
				   : WEXITSTATUS(status);
}

uint32_t status_worse(uint32_t a, uint32_t b)
{
	return status_exit_code(b) > status_exit_code(a) ? b : a;
}

void job_redact(struct job *copy)
{
	copy->script = copy->env = (struct hash){ 0 };
	copy->request = 0;
}

void step_redact(struct step *copy)
{
	copy->shares = (struct vec){ 0 };
	copy->profile = (struct vec){ 0 };
	copy->spec = NULL;
	copy->how = NULL;
	copy->env = (struct hash){ 0 };
	copy->request = 0;
}
