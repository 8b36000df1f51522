/* core/sched/reserve.h - what reservations and licences allow a job over a span
 * of time [from, to), where `to` is INT64_MAX if it has no limit.
 */
#pragma once

#include "core/model/reservation_edit.h"
#include "core/sched/sched.h"

struct reservation *reservation_named(const struct sched *s, const char *name);
/* Call when one has been changed, or has begun or ended. */
void reservations_changed(struct sched *s);
/* Gives the draft its nodes, and refuses it if they or its licences are taken.
 */
int reservation_set_aside(const struct sched *s, struct reservation_edit *e,
			  int64_t now, struct err *err);
/* The first start or end of one after that time; zero if there is none. */
int64_t reservations_next_change(const struct sched *s, int64_t after);

/* place(), on the nodes that reservations leave to the need. */
bool place_during(const struct sched *s, const struct need *need,
		  const struct partition *partition,
		  const struct bitmap *candidates, int64_t from, int64_t to,
		  room_fn *room, void *arg, struct placement *out);
/* Why reservations keep the need out of the partition even if it were empty, or
 * R_NONE. */
enum reason reservation_bars(const struct sched *s, const struct need *need,
			     const struct partition *partition, int64_t from,
			     int64_t to);

/* How many of the site's licence with that index the need could have, beside
 * the jobs that run now. */
int64_t license_spare(const struct sched *s, const struct need *need,
		      uint32_t index, int64_t from, int64_t to);
/* `extra` is NULL, or by index what is to be added to the spare ones. */
bool licenses_allow(const struct sched *s, const struct need *need,
		    int64_t from, int64_t to, const int64_t *extra);
