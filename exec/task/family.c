#include "exec/task/family.h"

#include <dirent.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/idmap.h"
#include "core/os/file.h"

enum { PROC_FILE_MAX = 16 << 20, PROC_PATH_MAX = 320 };

/* The text lasts until the next call; it is empty if the process has gone. */
static PRINTF(1) const char *read_proc(const char *format, ...)
{
	static struct buf text;
	char path[PROC_PATH_MAX];
	struct err err;
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof path, format, args);
	va_end(args);
	buf_cut(&text, 0);
	file_read(path, &text, PROC_FILE_MAX, &err);
	return buf_str(&text);
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/* NULL if it has gone. */
static struct member_process *inspect(pid_t pid)
{
	/* The columns of proc(5), which follow a name that may hold anything.
	 */
	enum {
		PARENT = 4,
		FAULTS = 12,
		THEIR_FAULTS,
		USER,
		SYSTEM,
		THEIR_USER,
		THEIR_SYSTEM,
		SIZE = 23,
		RESIDENT
	};
	char *at = strrchr(read_proc("/proc/%d/stat", pid), ')');
	uint64_t column[RESIDENT + 1], tick = 1000000 / sysconf(_SC_CLK_TCK);
	struct member_process *p;

	if (!at || strlen(at) < sizeof ") S")
		return NULL;
	at += strlen(") S");
	for (int i = PARENT; i <= RESIDENT; i++)
		column[i] = strtoull(at, &at, 10);
	p = NEW(struct member_process);
	*p = (struct member_process){
		pid,
		(pid_t)column[PARENT],
		.user_time = (column[USER] + column[THEIR_USER]) * tick,
		.system_time = (column[SYSTEM] + column[THEIR_SYSTEM]) * tick,
		.faults = column[FAULTS] + column[THEIR_FAULTS],
		.resident = column[RESIDENT] * getpagesize(),
		.size = column[SIZE]
	};
	return p;
}

/* The numbers in a folder of /proc. */
static void list_ids(const char *path, struct u32s *ids)
{
	DIR *dir = opendir(path);

	for (const struct dirent *entry; dir && (entry = readdir(dir));)
		if (entry->d_name[0] >= '1' && entry->d_name[0] <= '9')
			u32s_add(ids, strtoul(entry->d_name, NULL, 10));
	if (dir)
		closedir(dir);
}

static void list_children(pid_t pid, struct u32s *children)
{
	char path[PROC_PATH_MAX];
	struct u32s threads = { 0 };

	snprintf(path, sizeof path, "/proc/%d/task", pid);
	list_ids(path, &threads);
	for (uint32_t i = 0; i < threads.n; i++) {
		char *at =
			(char *)read_proc("%s/%u/children", path, threads.v[i]);

		for (uint32_t child; (child = strtoul(at, &at, 10));)
			u32s_add(children, child);
	}
	u32s_free(&threads);
}

/* For a kernel that keeps no lists of children: all of the host's processes. */
static void list_everyone(struct vec *everyone)
{
	struct u32s pids = { 0 };

	list_ids("/proc", &pids);
	for (uint32_t i = 0; i < pids.n; i++) {
		struct member_process *p = inspect((pid_t)pids.v[i]);

		if (p)
			vec_add(everyone, p);
	}
	u32s_free(&pids);
}

static void (*find_adopted)(struct u32s *pids);

void family_include(void (*find)(struct u32s *pids))
{
	find_adopted = find;
}

bool process_is_marked(uint32_t pid, uint64_t mark, uint32_t uid)
{
	static const char key[] = "\nMax file locks";
	const char *limits = strstr(read_proc("/proc/%u/limits", pid), key),
		   *status;
	char *hard;

	if (!limits)
		return false;
	strtoull(limits + strlen(key), &hard, 10);
	if (strtoull(hard, NULL, 10) != mark)
		return false;
	status = read_proc("/proc/%u/status", pid);
	return *status && !strstr(status, "\nState:\tZ") &&
	       number_after(status, "\nUid:") == uid;
}

void processes_marked(uint64_t mark, uint32_t uid, struct u32s *pids)
{
	struct u32s all = { 0 };

	list_ids("/proc", &all);
	for (uint32_t i = 0; i < all.n; i++)
		if (process_is_marked(all.v[i], mark, uid))
			u32s_add(pids, all.v[i]);
	u32s_free(&all);
}

void family_list(struct vec *family)
{
	struct member_process self = { getpid() };
	struct vec everyone = { 0 };
	struct idmap seen = { 0 };

	if (access("/proc/thread-self/children", R_OK) < 0)
		list_everyone(&everyone);
	for (uint32_t next = 0; next <= family->n; next++) {
		const struct member_process *parent =
			next ? family->v[next - 1] : &self;
		struct u32s children = { 0 };

		if (!everyone.n)
			list_children(parent->pid, &children);
		if (!next && find_adopted)
			find_adopted(&children);
		EACH (const struct member_process, p, &everyone)
			if (p->parent == parent->pid)
				u32s_add(&children, p->pid);
		for (uint32_t i = 0; i < children.n; i++) {
			struct member_process *p =
				idmap_get(&seen, children.v[i])
					? NULL
					: inspect((pid_t)children.v[i]);

			if (!p)
				continue;
			p->elder = parent->elder ?: p->pid;
			idmap_put(&seen, p->pid, p);
			vec_add(family, p);
		}
		u32s_free(&children);
	}
	idmap_free(&seen);
	family_free(&everyone);
}

void family_free(struct vec *family)
{
	EACH (struct member_process, p, family)
		free(p);
	vec_free(family);
}

void family_signal(int signal)
{
	struct vec family = { 0 };

	family_list(&family);
	EACH (const struct member_process, p, &family)
		kill(p->pid, signal);
	family_free(&family);
}

uint64_t process_memory_share(const struct member_process *p)
{
	return number_after(read_proc("/proc/%d/smaps_rollup", p->pid),
			    "\nPss:") *
			       1024
		       ?: p->resident;
}

void process_read_io(const char *process, uint64_t *read, uint64_t *written)
{
	const char *text = read_proc("/proc/%s/io", process);

	*read = number_after(text, "rchar:");
	*written = number_after(text, "wchar:");
}
