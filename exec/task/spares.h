/* exec/task/spares.h - shepherds that wait a moment for another step.
 *
 * Forking and burying a shepherd costs as much as a short job's own shell. So
 * one whose batch step has ended cleanly offers the spawner a socket, on which
 * it takes a step of the same user's, just as the spawner would have.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What a shepherd is given for a step. */
struct assignment {
	int claim;
	int agent; /* the socket on which the launch arrives */
};

/* In the spawner. This dismisses all spares, and any shepherd that is at work
 * now will not become one. */
void spares_reset(void);
/* False if no spare has taken it. */
bool spares_assign(uint32_t uid, struct assignment work);
/* In a process that the spawner has just forked. */
void spares_disown(void);

/* In a shepherd. If the offer was made, the wait must follow; it is false if no
 * work has come in time. */
bool spare_offer(uint32_t uid);
bool spare_await(struct assignment *work);
