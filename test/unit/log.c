/* Logs are rotated by size. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/log.h"
#include "test/unit/unit.h"

TEST(a_log_keeps_a_few_files_of_bounded_size)
{
	char dir[] = "/tmp/sluice-log.XXXXXX";
	char *path = xasprintf("%s/log", mkdtemp(dir));
	struct err err;
	struct stat st;

	assert_int_equal(log_open(path, 1000, &err), 0);
	for (int i = 0; i < 500; i++)
		log_info("line %d", i);
	for (int i = 1; i <= LOG_OLD_FILES; i++) {
		char *old = xasprintf("%s.%d", path, i);

		assert_int_equal(stat(old, &st), 0);
		assert_in_range(st.st_size, 1000, 1100);
		unlink(old);
		free(old);
	}
	unlink(path);
	assert_int_equal(rmdir(dir), 0);
	free(path);
}

MAIN(CASE(a_log_keeps_a_few_files_of_bounded_size))
