/* What is committed comes back whole and in order, and the log stays short. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "store/db.h"
#include "test/unit/unit.h"

struct fixture {
	char dir[32], *path;
	struct event_base *base;
	struct store *store;
	uint32_t stored, loaded, fail_at;
};

static void start(struct fixture *f)
{
	struct err err;

	*f = (struct fixture){ "/tmp/sluice-db.XXXXXX",
			       .base = event_base_new() };
	f->path = path_in(mkdtemp(f->dir), "db");
	f->store = store_open(f->path, f->base, &err);
	assert_non_null(f->store);
}

static void stop(struct fixture *f)
{
	store_close(f->store);
	event_base_free(f->base);
	assert_true(unlink(f->path) == 0 && rmdir(f->dir) == 0);
	free(f->path);
}

static void commit_jobs(struct fixture *f, uint32_t count, size_t bytes)
{
	struct batch b = { .number = 1 };
	struct err err;

	while (count--) {
		struct job_row *row = NEW(struct job_row);

		row->serial = row->id = ++f->stored;
		buf_fill(&row->body, (char)row->id, bytes);
		vec_add(&b.jobs, row);
	}
	assert_int_equal(db_commit(&f->store->writer, &b, &err), 0);
	wire_clear(batch_schema, &b);
}

static int load(void *arg, const struct batch *b, struct err *err)
{
	struct fixture *f = arg;

	EACH (const struct job_row, row, &b->jobs) {
		assert_int_equal(row->id, ++f->loaded);
		assert_int_equal(row->body.p[0], (char)row->id);
		if (row->id == f->fail_at)
			return err_set(err, "job %u is refused", row->id);
	}
	return 0;
}

TEST(every_job_is_loaded_once_and_in_order)
{
	static const uint32_t totals[] = { 0, 1, 2047, 2048, 2049, 4096, 7000 };
	struct fixture f;
	struct err err;

	start(&f);
	for (size_t i = 0; i < LEN(totals); i++) {
		commit_jobs(&f, totals[i] - f.stored, 1);
		f.loaded = 0;
		assert_int_equal(store_load(f.store, 1, load, &f, &err), 0);
		assert_int_equal(f.loaded, totals[i]);
	}
	stop(&f);
}

TEST(a_load_that_fails_stops_there_and_can_be_repeated)
{
	struct fixture f;
	struct err err;

	start(&f);
	commit_jobs(&f, 7000, 1);
	f.fail_at = 2500;
	assert_int_equal(store_load(f.store, 1, load, &f, &err), -1);
	expect_error(&err, "job 2500 is refused");
	f.loaded = f.fail_at = 0;
	assert_int_equal(store_load(f.store, 1, load, &f, &err), 0);
	assert_int_equal(f.loaded, 7000);
	stop(&f);
}

/* The controller's reserve of disk space counts on that. */
TEST(the_largest_job_fits_in_the_log_whenever_it_comes)
{
	struct fixture f;
	struct stat st;
	char *log;

	start(&f);
	for (int before = 2; before <= 16; before += 2) {
		for (int i = 0; i < before; i++)
			commit_jobs(&f, 300, 3000);
		commit_jobs(&f, 1, SCRIPT_MAX + ENV_MAX);
	}
	log = xasprintf("%s-wal", f.path);
	assert_int_equal(stat(log, &st), 0);
	assert_in_range(st.st_size, 12 << 20, STORE_LOG_BYTES);
	free(log);
	stop(&f);
}

MAIN(CASE(every_job_is_loaded_once_and_in_order),
     CASE(a_load_that_fails_stops_there_and_can_be_repeated),
     CASE(the_largest_job_fits_in_the_log_whenever_it_comes))
