#include "exec/admin/provider_turn.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "exec/home.h"

static void on_alarm(int signal UNUSED)
{
	kill(0, SIGKILL);
}

static int lock(int fd, short type, uint64_t from, uint64_t len)
{
	return fcntl(fd, F_SETLKW,
		     &(struct flock){ .l_type = type,
				      .l_start = (off_t)from,
				      .l_len = (off_t)len });
}

/* Each process shares a lock on the byte of its term, until it ends. */
int provider_take_turn(const struct provider_order *order, uint64_t term,
		       uint32_t seconds, struct err *err)
{
	char *path = xasprintf("%s/" HOME_STATE "/set-%s.lock", order->home,
			       order->set->name);
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), rc = 0;

	signal(SIGALRM, on_alarm);
	alarm(seconds);
	if (fd < 0 || lock(fd, F_RDLCK, term, 1) < 0 ||
	    lock(fd, F_WRLCK, 0, term) < 0 || lock(fd, F_UNLCK, 0, term) < 0)
		rc = err_set(err, "cannot lock %s: %m", path);
	free(path);
	return rc;
}
