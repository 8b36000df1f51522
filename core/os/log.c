#include "core/os/log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "core/os/file.h"

static struct {
	char path[PATH_MAX];
	size_t max_bytes;
	enum log_level level;
} state = { .level = LOG_INFO };

/* The file is opened for each line, so that the processes of one daemon share
 * it across rotations without holding a descriptor that a job could inherit. */
static int open_file(void)
{
	return open(state.path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC,
		    0600);
}

int log_open(const char *path, size_t max_bytes, struct err *err)
{
	int fd;

	snprintf(state.path, sizeof state.path, "%s", path);
	state.max_bytes = max_bytes;
	fd = open_file();
	if (fd < 0) {
		state.path[0] = '\0';
		return err_set(err, "cannot open the log %s: %m", path);
	}
	close(fd);
	return 0;
}

void log_set_level(enum log_level level)
{
	state.level = level;
}

enum log_level log_level_named(const char *name)
{
	if (list_has("quiet,fatal,error,0,1,2", name))
		return LOG_WARNING;
	return !name || list_has("info,3", name) ? LOG_INFO : LOG_DEBUG;
}

static void rotate(void)
{
	for (int i = LOG_OLD_FILES; i > 0; i--) {
		char *from = i > 1 ? xasprintf("%s.%d", state.path, i - 1)
				   : xstrdup(state.path);
		char *to = xasprintf("%s.%d", state.path, i);

		rename(from, to);
		free(from);
		free(to);
	}
}

static void append(const char *line, size_t len)
{
	int fd = state.path[0] ? open_file() : -1;
	struct stat st;

	write_all(fd < 0 ? STDERR_FILENO : fd, line, len);
	if (fd < 0)
		return;
	if (fstat(fd, &st) == 0 && (size_t)st.st_size >= state.max_bytes)
		rotate();
	close(fd);
}

void log_at(enum log_level level, const char *format, ...)
{
	static const char *const labels[] = { "error: ", "warning: ", "",
					      "debug: " };
	int saved = errno;
	char line[2048];
	time_t now;
	struct tm tm;
	va_list args;
	size_t n;

	if (level > state.level)
		return;
	now = time(NULL);
	n = strftime(line, sizeof line, "%FT%T ", localtime_r(&now, &tm));
	n += snprintf(line + n, sizeof line - n, "%s", labels[level]);
	errno = saved;
	va_start(args, format);
	vsnprintf(line + n, sizeof line - n - 1, format, args);
	va_end(args);
	for (; line[n]; n++)
		if (iscntrl((unsigned char)line[n]))
			line[n] = '?';
	line[n++] = '\n';
	append(line, n);
	errno = saved;
}
