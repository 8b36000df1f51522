/* Finding the shepherd's descendants. As their subreaper it inherits any that
 * lose their parent, so a double fork or setsid() hides nothing.
 */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/task/shepherd.h"

static pid_t parent_of(const char *pid)
{
	char *path = xasprintf("/proc/%s/stat", pid);
	struct buf stat = { 0 };
	const char *name_end;
	pid_t parent = 0;
	struct err err;

	/* "PID (NAME) STATE PARENT", where the name may hold anything. */
	file_read(path, &stat, 1 << 16, &err);
	name_end = strrchr(buf_str(&stat), ')');
	if (name_end && strlen(name_end) > sizeof ") S")
		parent = (pid_t)strtol(name_end + sizeof ") S", NULL, 10);
	buf_free(&stat);
	free(path);
	return parent;
}

void family_signal(int signal)
{
	struct u32s pids = { 0 }, parents = { 0 }, family = { 0 };
	DIR *proc = opendir("/proc");

	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		if (entry->d_name[0] < '1' || entry->d_name[0] > '9')
			continue;
		u32s_add(&pids, strtoul(entry->d_name, NULL, 10));
		u32s_add(&parents, parent_of(entry->d_name));
	}
	if (proc)
		closedir(proc);
	u32s_add(&family, getpid());
	for (uint32_t i = 0; i < family.n && family.n <= pids.n; i++)
		for (uint32_t j = 0; j < pids.n; j++)
			if (parents.v[j] == family.v[i])
				u32s_add(&family, pids.v[j]);
	for (uint32_t i = 1; i < family.n; i++)
		kill((pid_t)family.v[i], signal);
	u32s_free(&pids);
	u32s_free(&parents);
	u32s_free(&family);
}
