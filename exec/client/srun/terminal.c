/* The user's terminal, while it stands in for that of task zero. */
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "exec/client/srun/watch.h"

static struct termios saved;
static bool is_raw;

struct terminal *terminal_describe(void)
{
	struct winsize size = { 0 };
	struct terminal *terminal;
	struct termios modes;

	if (tcgetattr(STDIN_FILENO, &modes) < 0)
		return NULL;
	ioctl(STDIN_FILENO, TIOCGWINSZ, &size);
	terminal = NEW(struct terminal);
	*terminal = (struct terminal){ size.ws_row, size.ws_col,
				       .utf8 = modes.c_iflag & IUTF8 };
	buf_add(&terminal->keys, modes.c_cc, sizeof modes.c_cc);
	return terminal;
}

void terminal_make_raw(void)
{
	struct termios raw;

	if (tcgetattr(STDIN_FILENO, &saved) < 0)
		return;
	raw = saved;
	cfmakeraw(&raw);
	is_raw = tcsetattr(STDIN_FILENO, TCSANOW, &raw) == 0;
}

void terminal_restore(void)
{
	if (is_raw)
		tcsetattr(STDIN_FILENO, TCSANOW, &saved);
	is_raw = false;
}
