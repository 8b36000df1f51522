/* Dependencies, times, caps and mail, on a virtual clock. */
#include <signal.h>

#include "core/model/dep.h"
#include "core/text/ranges.h"
#include "test/unit/rig.h"

#define SITE \
	"MaxArraySize=1000001\nNodeName=n[1-2] CPUs=4 RealMemory=8000\nDefMemPerCPU=100\n" \
	"PartitionName=all Nodes=ALL Default=YES\nPartitionName=short Nodes=ALL MaxTime=10 MaxNodes=1\n"

static struct job *task_of(struct rig *r, uint32_t id, uint32_t index)
{
	struct job_ref ref = { .id = id };
	struct idmap found = { 0 };
	struct job *j;

	ranges_append(&ref.tasks, index);
	jobs_named(r->c, &ref, &found);
	assert_int_equal(found.n, 1);
	j = idmap_next(&found, &(uint64_t){ 0 });
	idmap_free(&found);
	u32s_free(&ref.tasks);
	return j;
}

static void act(struct rig *r, enum action what, const char *jobs)
{
	struct job_action action = { .action = what };
	struct caller root = rig_user(0);
	struct err err;

	assert_int_equal(job_refs_parse(jobs, &action.filter.refs, &err), 0);
	assert_true(rig_call(r, &root, MSG_ACT_ON_JOBS, &action));
	wire_clear(job_action_schema, &action);
}

static void expect_mail(struct rig *r, const char *subjects)
{
	char *got = strs_join(&r->mail, "\n");

	assert_string_equal(got, subjects);
	free(got);
	strs_free(&r->mail);
}

TEST(aftercorr_splits_off_only_what_is_decided)
{
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-a 0-999999%2");
	rig_submit(&r, "-a 0-1000000 -d aftercorr:1");
	rig_exit(&r, task_of(&r, 1, 1)->id, 0);
	assert_int_equal(task_of(&r, 4, 1)->state, RUNNING);
	assert_int_equal(task_of(&r, 4, 0)->reason, R_DEPENDENCY);
	rig_exit(&r, task_of(&r, 1, 0)->id, 1);
	assert_int_equal(task_of(&r, 4, 0)->reason, R_DEPENDENCY_NEVER);
	act(&r, ACT_CANCEL, "1_[500000-999999]");
	assert_int_equal(task_of(&r, 4, 700000)->reason, R_DEPENDENCY_NEVER);
	assert_int_equal(task_of(&r, 4, 499999)->reason, R_DEPENDENCY);
	assert_int_equal(task_of(&r, 4, 1000000)->reason, R_DEPENDENCY);
	assert_in_range(r.c->jobs.n, 1, 12);
	rig_stop(&r);
}

TEST(aftercorr_catches_up_at_submission_and_after_a_restart)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, SITE);
	rig_submit(&r, "-a 0-3");
	rig_exit(&r, task_of(&r, 1, 0)->id, 1);
	rig_exit(&r, task_of(&r, 1, 2)->id, 0);
	id = rig_submit(&r, "-a 0-4 -d aftercorr:1");
	assert_int_equal(task_of(&r, id, 0)->reason, R_DEPENDENCY_NEVER);
	assert_int_equal(task_of(&r, id, 2)->state, RUNNING);
	rig_restart(&r);
	rig_wait(&r, 0);
	rig_register(&r, "n1", 1, (struct vec){ 0 });
	rig_exit(&r, task_of(&r, 1, 3)->id, 0);
	assert_int_equal(task_of(&r, id, 3)->state, RUNNING);
	assert_int_equal(task_of(&r, id, 1)->reason, R_DEPENDENCY);
	rig_exit(&r, task_of(&r, 1, 1)->id, 0);
	assert_int_equal(task_of(&r, id, 1)->state, RUNNING);
	assert_int_equal(task_of(&r, id, 4)->reason, R_DEPENDENCY_NEVER);
	rig_stop(&r);
}

TEST(a_dependency_is_decided_before_its_job_is_forgotten)
{
	struct rig r;

	rig_start(&r, SITE "MinJobAge=0\n");
	rig_submit(&r, "");
	rig_submit(&r, "-d afterok:1");
	rig_submit(&r, "-d after:1+2");
	rig_exit(&r, 1, 0);
	assert_int_equal(rig_state(&r, 1), NO_STATE);
	assert_int_equal(rig_state(&r, 2), RUNNING);
	rig_wait(&r, 119);
	assert_int_equal(rig_state(&r, 3), PENDING);
	rig_wait(&r, 1);
	assert_int_equal(rig_state(&r, 3), RUNNING);
	rig_stop(&r);
}

/* As the store does: the last row of each job with that id or array id. */
static void recall(void *arg, uint32_t id, struct vec *jobs)
{
	struct idmap last = { 0 };
	struct err err;

	EACH (const struct batch, b, &((struct rig *)arg)->batches)
		EACH (struct job_row, row, &b->jobs)
			if (row->id == id || row->array_id == id)
				idmap_put(&last, row->id, row);
	IDMAP_EACH (const struct job_row, row, &last)
		vec_add(jobs,
			wire_new(job_schema, row->body.p, row->body.len, &err));
	idmap_free(&last);
}

TEST(history_decides_when_the_job_is_long_gone)
{
	struct rig r;
	uint32_t id;

	rig_start(&r, SITE);
	r.c->host.recall = recall;
	rig_submit(&r, "-a 0-1");
	rig_exit(&r, task_of(&r, 1, 0)->id, 0);
	rig_exit(&r, task_of(&r, 1, 1)->id, 1);
	rig_wait(&r, 86400);
	assert_int_equal(r.c->jobs.n, 0);
	assert_int_equal(rig_state(&r, rig_submit(&r, "-d afterok:1_0")),
			 RUNNING);
	assert_int_equal(rig_state(&r, rig_submit(&r, "-d afternotok:1")),
			 RUNNING);
	id = rig_submit(&r, "-d aftercorr:1 -a 0-1");
	assert_int_equal(task_of(&r, id, 0)->state, RUNNING);
	assert_int_equal(task_of(&r, id, 1)->reason, R_DEPENDENCY_NEVER);
	assert_int_equal(rig_submit(&r, "-d afterok:1_2"), 0);
	rig_stop(&r);
}

TEST(a_throttle_lets_every_released_task_run_in_turn)
{
	uint32_t id, ran = 0;
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-a 0-99%1");
	id = rig_submit(&r, "-a 0-99%2 -d aftercorr:1");
	for (uint32_t i = 0; i < 100; i++)
		rig_exit(&r, task_of(&r, 1, i)->id, 0);
	act(&r, ACT_HOLD, "3_[2-29]");
	for (bool more = true; more;) {
		more = false;
		for (uint32_t i = 0; i < 100; i++) {
			if (task_of(&r, id, i)->state != RUNNING)
				continue;
			assert_in_range(task_of(&r, id, i)->array->running, 1,
					2);
			rig_exit(&r, task_of(&r, id, i)->id, 0);
			more = ++ran;
		}
	}
	assert_int_equal(ran, 72);
	rig_stop(&r);
}

TEST(a_cycle_is_refused_however_long)
{
	struct job changed = { .id = 1 };
	struct err err;
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-H");
	rig_submit(&r, "-d afterok:1 -a 1-3");
	rig_submit(&r, "-d afterok:2_2");
	rig_submit(&r, "-H");
	deps_parse("afterany:4", &changed.deps, &err);
	assert_int_equal(deps_check(r.c, &changed, &err), 0);
	deps_parse("afterany:3", &changed.deps, &err);
	assert_int_equal(deps_check(r.c, &changed, &err), -1);
	expect_error(&err, "wait for itself");
	wire_free_all(dep_schema, &changed.deps);
	rig_stop(&r);
}

TEST(the_warning_comes_once_and_the_end_after_the_overtime)
{
	struct rig r;

	rig_start(&r, SITE "OverTimeLimit=2\n");
	rig_submit(&r, "-t 10 --signal=B:USR1@90");
	rig_wait(&r, 509);
	assert_int_equal(r.controls.n, 0);
	rig_wait(&r, 1);
	assert_int_equal(r.controls.n, 1);
	assert_int_equal(((struct run_control *)r.controls.v[0])->signal,
			 SIGUSR1);
	rig_wait(&r, 210);
	assert_int_equal(r.controls.n, 1);
	assert_int_equal(rig_state(&r, 1), RUNNING);
	rig_wait(&r, 1);
	assert_int_equal(job_find(r.c, 1)->state, TIMEOUT);
	rig_stop(&r);
}

TEST(a_deadline_shortens_a_job_or_drops_it)
{
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-N2 --exclusive");
	rig_submit(&r, "-t 60 --time-min=10");
	rig_submit(&r, "-t 29");
	for (uint32_t id = 2; id <= 3; id++) {
		job_own_spec(job_find(r.c, id))->deadline = RIG_EPOCH + 30 * 60;
		job_review(r.c, job_find(r.c, id));
	}
	rig_wait(&r, 60);
	assert_int_equal(rig_state(&r, 3), PENDING);
	rig_wait(&r, 60);
	assert_int_equal(rig_state(&r, 3), DEADLINE);
	rig_exit(&r, 1, 0);
	assert_int_equal(job_find(r.c, 2)->spec->time_limit, 28);
	rig_stop(&r);
}

TEST(the_site_caps_what_a_job_asks_for)
{
	static const struct {
		const char *conf, *options;
		uint32_t cpus; /* zero if it is refused */
		uint64_t mem;
	} rows[] = {
		{ SITE "MaxMemPerCPU=1000\n", "--mem-per-cpu=3000", 3, 3000 },
		{ SITE "MaxMemPerCPU=1000\n", "--mem=1500", 2, 1500 },
		{ SITE "MaxMemPerCPU=1000\n", "--mem=5000" },
		{ SITE "MaxMemPerNode=2000\n", "--mem=0", 1, 2000 },
		{ SITE "MaxMemPerNode=2000\n", "--mem=2001" },
		{ SITE "MaxMemPerNode=2000\n", "--mem-per-cpu=1000 -c3" },
		{ SITE "EnforcePartLimits=YES\n", "-p short -t 11" },
		{ SITE "EnforcePartLimits=ANY\n", "-p short -N2" },
		{ SITE "EnforcePartLimits=ANY\n", "-p short,all -t 11", 1,
		  100 },
		{ SITE "EnforcePartLimits=ALL\n", "-p short,all -t 11" },
	};

	for (size_t i = 0; i < LEN(rows); i++) {
		const struct job *j;
		struct rig r;

		rig_start(&r, rows[i].conf);
		j = job_find(r.c, rig_submit(&r, rows[i].options));
		if (j ? j->tres.cpus != rows[i].cpus ||
				    j->tres.mem != rows[i].mem
		      : rows[i].cpus)
			fail_msg("%s: %u CPUs", rows[i].options,
				 j ? (uint32_t)j->tres.cpus : 0);
		rig_stop(&r);
	}
}

TEST(chosen_exit_codes_requeue)
{
	struct rig r;

	rig_start(&r, SITE "RequeueExit=3,5-6\nRequeueExitHold=200\n");
	rig_submit(&r, "--mail-type=REQUEUE,FAIL");
	rig_exit(&r, 1, 6);
	expect_mail(&r, "Slurm Job_id=1 Name=job Requeued, Run time 00:00:00");
	rig_wait(&r, 200);
	assert_int_equal(rig_state(&r, 1), RUNNING);
	rig_exit(&r, 1, 200);
	rig_wait(&r, 200);
	assert_int_equal(job_find(r.c, 1)->reason, R_SPECIAL_EXIT);
	assert_int_equal(job_find(r.c, 1)->restarts, 2);
	rig_submit(&r, "");
	rig_exit(&r, 2, 4);
	assert_int_equal(rig_state(&r, 2), FAILED);
	rig_stop(&r);
}

TEST(mail_tells_of_time_and_of_arrays)
{
	struct rig r;

	rig_start(&r, SITE);
	rig_submit(&r, "-J a\x1b -t 10 --mail-type=TIME_LIMIT_80,FAIL");
	rig_wait(&r, 479);
	expect_mail(&r, "");
	rig_wait(&r, 1);
	rig_wait(&r, 1);
	expect_mail(
		&r,
		"Slurm Job_id=1 Name=a? Reached 80% of time limit, Run time 00:08:00");
	rig_submit(&r, "-J b -a 1-2 --mail-type=ALL");
	rig_exit(&r, 3, 7);
	rig_exit(&r, 2, 0);
	expect_mail(
		&r,
		"Slurm Array Summary Job_id=2_* (2) Name=b Began\nSlurm Array Summary Job_id=2_* (2) Name=b Failed, Mixed, ExitCode [0-7]");
	rig_submit(&r, "-J c -d afterok:2 --mail-type=ALL");
	expect_mail(&r, "Slurm Job_id=4 Name=c Invalid dependency");
	rig_submit(&r, "-J d -a 5 --mail-type=END,ARRAY_TASKS");
	rig_exit(&r, 5, 1);
	expect_mail(
		&r,
		"Slurm Array Task Job_id=5_5 (5) Name=d Ended, Run time 00:00:00, FAILED, ExitCode 1");
	rig_submit(&r, "--mail-type=BEGIN --mail-user=-option");
	expect_mail(&r, "");
	rig_stop(&r);
}

MAIN(CASE(aftercorr_splits_off_only_what_is_decided),
     CASE(aftercorr_catches_up_at_submission_and_after_a_restart),
     CASE(a_dependency_is_decided_before_its_job_is_forgotten),
     CASE(history_decides_when_the_job_is_long_gone),
     CASE(a_throttle_lets_every_released_task_run_in_turn),
     CASE(a_cycle_is_refused_however_long),
     CASE(the_warning_comes_once_and_the_end_after_the_overtime),
     CASE(a_deadline_shortens_a_job_or_drops_it),
     CASE(the_site_caps_what_a_job_asks_for), CASE(chosen_exit_codes_requeue),
     CASE(mail_tells_of_time_and_of_arrays))
