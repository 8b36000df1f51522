/* store/mirror.h - keeping a store in step with the other controller's, through
 * the journal in a shared folder.
 */
#pragma once

#include "core/cluster/journal.h"
#include "store/store.h"

/* The store owns it from then on. */
struct mirror *mirror_open(struct store *s, const char *folder,
			   const char *name, struct event_base *base,
			   struct err *err);

/* While standing by. These block, and nothing may be submitted meanwhile. */
int mirror_follow(struct mirror *m, struct err *err);
/* Ends that epoch and leads the next; 0 if the other controller got there
 * first. */
int mirror_lead(struct mirror *m, uint64_t ended, struct err *err);

/* While leading: shows that we live. done() gets a failure if we lead no more.
 */
typedef void mirror_done(void *arg, const struct err *failure);
void mirror_beat(struct mirror *m, bool resign, mirror_done *done, void *arg);

/* For the store itself: on its thread, before and after its own commit. */
int mirror_append(struct mirror *m, const struct batch *b, struct err *err);
void mirror_give_up(struct mirror *m);
void mirror_close(struct mirror *m); /* accepts NULL */
