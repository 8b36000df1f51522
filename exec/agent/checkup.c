#include "exec/agent/checkup.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/home.h"

enum {
	NEARLY_FULL_PERCENT = 95,
	AMPLE_MEGABYTES = 2048,
	SCANT_MEGABYTES = 64,
	USERS_MOST = 256
};

static void check_key_modes(const char *home, struct strs *faults)
{
	char *pattern = xasprintf("%s/{" HOME_STATE "/*.key," HOME_STATE
				  "/*.db," HOME_NODES "/*/" NODE_KEY "}",
				  home);
	glob_t found = { 0 };
	struct stat st;

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (stat(found.gl_pathv[i], &st) == 0 && st.st_mode & 077)
			strs_give(
				faults,
				xasprintf(
					"%1$s is not private; run: chmod 600 %1$s",
					found.gl_pathv[i]));
	globfree(&found);
	free(pattern);
}

static void check_disk(const char *home, struct strs *faults)
{
	struct statvfs disk;
	uint64_t megabytes;

	if (statvfs(home, &disk) < 0 || !disk.f_blocks)
		return;
	megabytes = disk.f_bavail * disk.f_frsize >> 20;
	if (megabytes < SCANT_MEGABYTES ||
	    (megabytes < AMPLE_MEGABYTES &&
	     100 - 100 * disk.f_bavail / disk.f_blocks >= NEARLY_FULL_PERCENT))
		strs_give(
			faults,
			xasprintf(
				"the disk of %s is nearly full, with %ju MB free; make room on it",
				home, (uintmax_t)megabytes));
}

static void look_up_users(struct strs *users)
{
	struct strs here = { 0 };
	struct err err;

	for (uint32_t i = 0; i < MIN(users->n, USERS_MOST); i++) {
		char *name = xstrndup(users->v[i], strcspn(users->v[i], "="));
		uint32_t uid;

		if (user_parse(name, &uid, &err) == 0)
			env_set(&here, name, "%u", uid);
		free(name);
	}
	strs_free(users);
	*users = here;
}

void checkup(const char *home, struct probe *probe)
{
	/* Any other name would let a user ask root what exists. */
	probe->sees_marker =
		probe->marker &&
		str_after(path_base(probe->marker), PROBE_MARKER) &&
		(access(probe->marker, F_OK) == 0 || errno == EACCES);
	look_up_users(&probe->users);
	check_key_modes(home, &probe->faults);
	check_disk(home, &probe->faults);
	str_set(&probe->version, SLUICE_VERSION);
	probe->now = clock_now();
}
