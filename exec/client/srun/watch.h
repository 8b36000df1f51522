/* exec/client/srun/watch.h - following steps: their streams, signals and end.
 *
 * srun, sattach and sbcast all do that. A process watches once, and leaves the
 * freeing to its exit.
 */
#pragma once

#include "core/cluster/stream.h"
#include "core/model/tasks.h"
#include "core/text/lines.h"
#include "exec/client/srun/sink.h"
#include "exec/rpc.h"
#include "net/shortcut.h"

/* What Ctrl-C does. */
enum interrupt { INTERRUPT_REPORTS, INTERRUPT_PASSES_ON, INTERRUPT_ABORTS };

/* One step, with its own connection; a heterogeneous one has several. */
struct part {
	struct rpc rpc; /* on which the step was created */
	const struct step *step;
	struct watch *watch;
	struct conn *conn; /* NULL while it is cut off, and after its end */
	struct event *retry;
	struct remote *remotes; /* by share */
};

/* The shepherd of one part on one node. */
struct remote {
	struct part *part;
	const struct share *share;
	struct stream stream;
	uint32_t running;
	struct shortcut shortcut;
	bool takes_input, wants_input;
	uint32_t pieces_asked, pieces_sent; /* these three are of a spread */
	int64_t asked_ms;
	/* Tasks that have failed alike, and have not been reported yet. */
	struct bitmap failed;
	uint32_t failed_status;
	struct buf exchange; /* the pieces so far of a long one */
};

struct watch {
	/* Set by the caller: */
	struct vec parts;
	int fds[3]; /* where the tasks' streams lead */
	struct route routes[3]; /* which tasks' streams */
	struct line_style style;
	enum interrupt interrupt;
	bool terminal; /* this one is task zero's */
	bool viewer; /* the step is another command's */
	bool quiet; /* about tasks that fail */

	struct event_base *base;
	struct vec remotes;
	uint32_t ntasks, running, parts_left, status;
	int mpi_exit_code; /* if the failure of one rank ended the others */
	struct bitmap ended;
	struct lines *lines; /* two for each task */
	struct sink *sinks[3]; /* for our own messages, and the two streams */
	struct event *input; /* NULL once it has ended */
	struct spread *spread; /* in its place, for a file that takes a tree */
	struct event *report, *stragglers;
	int64_t interrupted; /* when, in milliseconds */
	uint32_t interrupts; /* in a row */
	bool paused, killed, aborting, output_lost, reader_gone;
};

/* watch.c */
void watch_add(struct watch *w, const struct rpc *rpc, const struct step *step);
/* Returns the command's exit code when every part has ended. */
int watch_run(struct watch *w);
void watch_tell_all(struct watch *w, enum msg_type type, const void *body);
void watch_signal(struct watch *w, int signal, bool children);
/* Call when a sink has grown or shrunk. */
void watch_pace(void *watch);
_Noreturn void watch_give_up(struct watch *w);

/* output.c */
void output_start(struct watch *w);
void output_take(struct remote *r, void *task_data);
void output_notice(struct remote *r, void *task_data);
void output_end_task(struct watch *w, uint32_t rank);
/* The most that any sink holds. */
size_t output_backlog(const struct watch *w);
/* Like say(), but in order with the tasks' output, and without blocking. */
PRINTF(2) void watch_say(struct watch *w, const char *format, ...);

/* exits.c */
void exits_start(struct watch *w);
void exits_take(struct remote *r, void *task_exit);
/* `last` is the step's record at its end, or NULL if that was missed. */
void exits_part_ended(struct part *part, const struct step *last);
void exits_kill_rest(struct watch *w);
/* Says which tasks run and which have ended. */
void exits_show_status(struct watch *w);

/* exchange.c */
void exchange_take(struct remote *r, void *exchange);
void exchange_task_ended(struct watch *w, const struct task_exit *exit);

/* input.c */
void input_start(struct watch *w);
void input_wanted(struct remote *r, void *unused);
void input_pace(struct watch *w);

/* spread.c */
void spread_start(struct watch *w); /* if the step is a wide sbcast */
void spread_wanted(struct remote *r);
void spread_pace(struct watch *w);

/* signals.c */
void signals_start(struct watch *w);

/* terminal.c: the one on standard input */
struct terminal *terminal_describe(void); /* NULL if it is none */
void terminal_make_raw(void);
void terminal_restore(void);
