/* The languages of PBS and LSF, translated into sbatch's. */
#include "core/model/lsf.h"
#include "core/model/pbs.h"
#include "core/text/words.h"
#include "test/unit/unit.h"

/* What is ignored follows a "!", and an error is "error: " and a part of it. */
struct row {
	const char *theirs, *ours;
};

static void compare(const struct row *row, int rc, const struct translation *t,
		    const struct err *err)
{
	struct buf got = { 0 };

	EACH (const char, arg, &t->args)
		buf_printf(&got, "%s%s", got.len ? " " : "", arg);
	EACH (const char, what, &t->ignored)
		buf_printf(&got, " !%s", what);
	if (rc < 0 ? !str_after(row->ours, "error: ") ||
			     !strstr(err->msg, str_after(row->ours, "error: "))
		   : !str_eq(buf_str(&got), row->ours))
		fail_msg("%s gave %s", row->theirs, rc < 0 ? err->msg : got.p);
	buf_free(&got);
}

TEST(qsub_options)
{
	static const struct row rows[] = {
		{ "-l nodes=2:ppn=4:big:fast,walltime=1:30:00",
		  "--nodes=2 --constraint=big&fast --ntasks-per-node=4 --time=90" },
		{ "-l nodes=n1:ppn=2+n3:ppn=2",
		  "--nodes=2 --nodelist=n1,n3 --ntasks-per-node=2" },
		{ "-l select=2:ncpus=8:mpiprocs=4:mem=2gb:ngpus=0",
		  "--nodes=2 --mincpus=8 --ntasks-per-node=4 --mem=2gb" },
		{ "-l select=ncpus=2", "--nodes=1 --mincpus=2" },
		{ "-l select=4:ngpus=1 -l select=1", "--nodes=1" },
		{ "-l select=1:ncpus=2+1:ncpus=4",
		  "error: must all ask for the same" },
		{ "-l select=1:ncpus=2+1", "error: must all ask for the same" },
		{ "-l select=", "error: select" },
		{ "-l walltime=3600", "--time=60" },
		{ "-l walltime=10:01", "--time=11" },
		{ "-l walltime=2:00:00:00", "--time=2880" },
		{ "-l walltime=100:00:00:mem=1mb", "--time=6000 --mem=1mb" },
		{ "-l mem=1048576,pmem=2mw", "--mem=1024K --mem-per-cpu=16m" },
		{ "-l place=pack:excl,cput=5",
		  "--exclusive !place=pack !cput" },
		{ "-W depend=afterok:7.pbs.org:8[].pbs,afterany:9[2] -W block=true",
		  "--wait --dependency=afterok:7:8,afterany:9_2" },
		{ "-W depend=afterokarray:7[]", "--dependency=afterok:7" },
		{ "-W block=maybe", "error: true or false" },
		{ "-l naccesspolicy=singleuser,naccesspolicy=uniqueuser",
		  "--exclusive=user !naccesspolicy=uniqueuser" },
		{ "-W depend=", "error: it is empty" },
		{ "-W depend=beforeok:7", "error: is not offered" },
		{ "-J 1-9:2 -W max_run_subjobs=2", "--array=1-9:2%2" },
		{ "-t 0-3%1", "--array=0-3%1" },
		{ "-a 1830", "--begin=18:30:00" },
		{ "-a 203012241830.15", "--begin=2030-12-24T18:30:15" },
		{ "-a 18", "error: hhmm" },
		{ "-m abe -M a@b -r n -p -5",
		  "--mail-type=NONE,FAIL,BEGIN,END --nice=5 --mail-user=a@b --no-requeue" },
		{ "-p high", "error: a number" },
		{ "-p +5", " !a priority above zero" },
		{ "-m x", "error: the letters are" },
		{ "-j both", "error: oe, eo or n" },
		{ "-q long@server -h", "--hold --partition=long" },
		{ "-o host:/tmp/100%/$PBS_JOBID.^array_index^",
		  "--output=/tmp/100%%/%j.%a" },
	};

	for (const struct row *row = rows; row < rows + LEN(rows); row++) {
		struct pbs_request r = { 0 };
		struct translation t = { 0 };
		struct strs words = { 0 };
		struct err err;

		assert_int_equal(words_split(row->theirs, &words, &err), 0);
		assert_int_equal(opts_parse(&(struct opts){ pbs_options, &r },
					    words.v, &err),
				 0);
		compare(row, pbs_request_translate(&r, &t, &err), &t, &err);
		request_clear(pbs_options, &r);
		translation_free(&t);
		strs_free(&words);
	}
}

static void find_jobs(const char *name, struct u32s *ids, void *arg UNUSED)
{
	for (uint32_t id = 11; str_eq(name, "fit*") && id <= 12; id++)
		u32s_add(ids, id);
}

TEST(bsub_options)
{
	static const struct row rows[] = {
		{ "-n 8 -R 'span[ptile=4]' -W 1:30",
		  "--ntasks=8 --time=90 --ntasks-per-node=4" },
		{ "-n4,8 -W30", "--ntasks=4 --time=30 !the upper end of -n" },
		{ "-W 1:2:3", "error: [HOURS:]MINUTES" },
		{ "-J 'fit[1-9:2]%3' -o o.%J.%I",
		  "--job-name=fit --array=1-9:2%3 --output=o.%A.%a --open-mode=append" },
		{ "-J -oo -oo 5%/", "--job-name=-oo --output=5%%/%A.out" },
		{ "-J a[b]", "--job-name=a[b]" },
		{ "-M 1000 -R 'select[mem>2000] rusage[mem=1.5GB]'",
		  "--mem=2000" },
		{ "-R rusage[mem=300/task]", "--mem-per-cpu=300" },
		{ "-M 9 -R rusage[mem=3/task]",
		  "--mem-per-cpu=3 !memory for each node, beside that for each task," },
		{ "-oo a -o b", "--output=b --open-mode=append" },
		{ "-o a -eo b",
		  "--output=a --error=b --open-mode=append !emptying just one of the two files" },
		{ "-n 2 -m 'a b c'",
		  "--nodelist=a,b,c --nodes=1-2 --ntasks=2" },
		{ "-n 4 -R span[ptile=2] -m 'a b c'",
		  "--nodelist=a,b,c --nodes=1-2 --ntasks=4 --ntasks-per-node=2" },
		{ "-n 2 -m 'a b'", "--nodelist=a,b --ntasks=2" },
		{ "-R '(a && b) || c'", "error: cannot join" },
		{ "-R 'select[a || b && c]'", "error: cannot join" },
		{ "-R '((a || b) && c) && (d || (e || f))'",
		  "--constraint=(a|b)&c&(d|e|f)" },
		{ "-cwd /tmp/%J", "error: -cwd cannot" },
		{ "-M lots", "error: not a size" },
		{ "-R 'fast && (a || b) span[hosts=1] order[ut]'",
		  "--nodes=1 --constraint=fast&(a|b) !order[ut]" },
		{ "-R 'select[hname!=n1 && hname!=n2] affinity[core(2)]'",
		  "--cpus-per-task=2 --exclude=n1,n2" },
		{ "-R span[hosts=1", "error: is not closed" },
		{ "-R '1*{a} + 2*{b}'", "error: heterogeneous" },
		{ "-gpu num=2:gmodel=a100:mps=yes",
		  "--gpus-per-node=a100:2 !-gpu mps=yes" },
		{ "-qgpu -Jfit", "--job-name=fit --partition=gpu" },
		{ "-gpu -", "--gpus-per-node=1" },
		{ "-w 'done(7) && ended(\"fit*\") && 8'",
		  "--dependency=afterok:7,afterany:11,afterany:12,afterok:8" },
		{ "-w 'exit(7[2]) || started(8)'",
		  "--dependency=afternotok:7_2?after:8" },
		{ "-w done(7[*])", "--dependency=aftercorr:7" },
		{ "-w done(none)", "error: No matching job" },
		{ "-w '7 || fit*'", "error: several jobs" },
		{ "-w '7 || 8 && 9'", "error: not both" },
		{ "-w exit(7,3)", "error: is not offered" },
		{ "-w !done(7)", "error: is not offered" },
		{ "-b 2030:1:2:3:4 -t 18:5",
		  "--begin=2030-01-02T03:04 --deadline=18:05" },
		{ "-q 'a b' -m 'n1 n2' -B -N -rn",
		  "--no-requeue --partition=a,b --nodelist=n1,n2 --nodes=1-1 --mail-type=NONE,BEGIN,END,FAIL" },
	};

	for (const struct row *row = rows; row < rows + LEN(rows); row++) {
		struct lsf_request r = { 0 };
		struct translation t = { 0 };
		struct strs words = { 0 }, respelt = { 0 };
		struct err err;

		assert_int_equal(words_split(row->theirs, &words, &err), 0);
		lsf_respell(lsf_options, words.v, &respelt);
		assert_int_equal(opts_parse(&(struct opts){ lsf_options, &r },
					    respelt.v, &err),
				 0);
		compare(row,
			lsf_request_translate(
				&r, &(struct lsf_context){ NULL, find_jobs },
				&t, &err),
			&t, &err);
		request_clear(lsf_options, &r);
		free(r.dependency);
		free(r.output.path);
		free(r.errors.path);
		translation_free(&t);
		strs_free(&words);
		strs_free(&respelt);
	}
}

TEST(hosts_are_listed_once_for_each_task)
{
	struct strs env = { 0 };
	struct buf hosts = { 0 };

	strs_split(
		&env,
		DIALECT_VAR
		"=lsf SLURM_JOB_ID=9 SLURM_NTASKS=5 SLURM_JOB_NODELIST=n[1-3] SLURM_TASKS_PER_NODE=2(x2),1 LSB_JOBINDEX=4",
		" ");
	foreign_vars(&env, "/hosts", &hosts);
	assert_string_equal(hosts.p, "n1\nn1\nn2\nn2\nn3\n");
	assert_string_equal(env_get(&env, "LSB_MCPU_HOSTS"), "n1 2 n2 2 n3 1");
	assert_string_equal(env_get(&env, "LSB_JOBINDEX"), "0");
	strs_free(&env);
	buf_free(&hosts);
}

MAIN(CASE(qsub_options), CASE(bsub_options),
     CASE(hosts_are_listed_once_for_each_task))
