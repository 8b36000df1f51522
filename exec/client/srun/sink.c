#include "exec/client/srun/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* How much can be written now without waiting. */
static size_t room(const struct sink *s)
{
	int held;

	if (S_ISREG(s->kind))
		return SIZE_MAX;
	if (S_ISFIFO(s->kind) && ioctl(s->fd, FIONREAD, &held) == 0 && !held)
		return MAX(fcntl(s->fd, F_GETPIPE_SZ), PIPE_BUF);
	return poll(&(struct pollfd){ s->fd, POLLOUT }, 1, 0) > 0 ? PIPE_BUF
								  : 0;
}

/* Stops at the end of a line if it can, as other programs may write here too.
 */
static bool write_some(struct sink *s)
{
	const char *p = s->queue.p + s->written, *end;
	size_t most = room(s), len = MIN(most, sink_backlog(s));
	ssize_t n;

	if (len < sink_backlog(s) && (end = memrchr(p, '\n', len)))
		len = end + 1 - p;
	n = len ? write(s->fd, p, len) : 0;
	if (n < 0 && errno != EAGAIN && errno != EINTR)
		s->failure = errno;
	s->written += MAX(n, 0);
	return n > 0;
}

void sink_flush(struct sink *s)
{
	while (!s->failure && sink_backlog(s) && write_some(s))
		continue;
	if (s->failure)
		s->written = s->queue.len;
	if (s->written >= sink_backlog(s)) {
		buf_drop(&s->queue, s->written);
		s->written = 0;
	}
	if (sink_backlog(s))
		event_add(s->writable, NULL);
}

static void on_writable(int fd UNUSED, short what UNUSED, void *arg)
{
	struct sink *s = arg;

	sink_flush(s);
	s->progress(s->arg);
}

struct sink *sink_new(struct event_base *base, int fd,
		      void (*progress)(void *arg), void *arg)
{
	struct sink *s = NEW(struct sink);
	struct stat st = { 0 };

	fstat(fd, &st);
	*s = (struct sink){ .fd = fd,
			    .kind = st.st_mode,
			    .writable = event_new(base, fd, EV_WRITE,
						  on_writable, s),
			    .progress = progress,
			    .arg = arg };
	return s;
}

bool sink_serves(const struct sink *s, int fd)
{
	struct stat a, b;

	return fstat(s->fd, &a) == 0 && fstat(fd, &b) == 0 &&
	       a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}
