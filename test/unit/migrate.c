/* A database is copied before it is migrated, and a step is all or nothing. */
#include <unistd.h>

#include "core/os/file.h"
#include "store/db.h"
#include "test/unit/unit.h"

static const char *const steps[] = {
	"CREATE TABLE t (a); INSERT INTO t VALUES (7);",
	"UPDATE t SET a = a + 1;",
	"UPDATE t SET a = 0; not SQL;",
};

static int migrate(const char *path, size_t n, int *value, struct err *err)
{
	struct db db = { 0 };
	sqlite3_stmt *query;
	int rc;

	assert_int_equal(db_open(&db, path, true, err), 0);
	rc = schema_migrate_by(&db, steps, n, err);
	query = db_query(&db, err, "SELECT a FROM t", "");
	assert_int_equal(db_next(&db, query, err), 1);
	*value = sqlite3_column_int(query, 0);
	db_close(&db);
	return rc;
}

TEST(an_upgrade_keeps_a_copy_and_loses_nothing)
{
	char dir[] = "/tmp/sluice-db.XXXXXX";
	char *path = path_in(mkdtemp(dir), "db"),
	     *first = path_in(dir, "db.format-1"),
	     *second = path_in(dir, "db.format-2");
	struct err err;
	int value;

	assert_int_equal(file_replace(path, "", 0, 0600, &err), 0);
	assert_true(migrate(path, 1, &value, &err) == 0 && value == 7);
	assert_true(migrate(path, 2, &value, &err) == 0 && value == 8);
	assert_true(migrate(first, 1, &value, &err) == 0 && value == 7);
	assert_true(migrate(path, 3, &value, &err) < 0 && value == 8);
	assert_true(migrate(path, 1, &value, &err) < 0 && value == 8);
	expect_error(&err, "use a newer sluice");
	assert_true(unlink(path) == 0 && unlink(first) == 0 &&
		    unlink(second) == 0 && rmdir(dir) == 0);
	free(path);
	free(first);
	free(second);
}

MAIN(CASE(an_upgrade_keeps_a_copy_and_loses_nothing))
