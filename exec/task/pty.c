/* The terminal of task zero, for srun --pty. */
#include <fcntl.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "exec/task/io.h"

void pty_resize(int ours, const struct terminal *size)
{
	ioctl(ours, TIOCSWINSZ,
	      &(struct winsize){ .ws_row = size->rows,
				 .ws_col = size->columns });
}

/* The user's erase key and its kin, so that lines are edited as at home. */
static void copy_keys(int theirs, const struct terminal *terminal)
{
	struct termios modes;

	if (tcgetattr(theirs, &modes) < 0)
		return;
	memcpy(modes.c_cc, buf_str(&terminal->keys),
	       MIN(terminal->keys.len, sizeof modes.c_cc));
	modes.c_iflag |= terminal->utf8 ? IUTF8 : 0;
	tcsetattr(theirs, TCSANOW, &modes);
}

int pty_open(const struct shepherd *s, int *theirs, struct err *err)
{
	const struct launch *l = s->launch;
	int ours;

	if (openpty(&ours, theirs, NULL, NULL, NULL) < 0)
		return err_set(err, "cannot make a terminal: %m");
	if (l->uid != geteuid() && fchown(*theirs, l->uid, -1) < 0) {
		err_set(err, "cannot give the terminal to %s: %m", l->user);
		close(ours);
		return -1;
	}
	fcntl(ours, F_SETFD, FD_CLOEXEC);
	pty_resize(ours, l->how->terminal);
	copy_keys(*theirs, l->how->terminal);
	return ours;
}

void pty_take_control(int theirs)
{
	setsid();
	ioctl(theirs, TIOCSCTTY, 0);
}
