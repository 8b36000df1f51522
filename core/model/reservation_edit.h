/* core/model/reservation_edit.h - the settings of `scontrol create reservation`
 * and `update`.
 */
#pragma once

#include "core/model/reservation.h"

struct reservation_edit {
	struct reservation *r; /* a draft */
	uint32_t minutes; /* Duration */
	uint32_t node_count,
		core_count; /* for nodes that are still to be chosen */
	bool end_given, nodes_given;
};

/* The full name of a key, which may be shortened or end in + or -; or NULL. */
const char *reservation_key(const char *word);
/* Applies Key=Value, Key+=Value and Key-=Value words. Times are in seconds
 * since 1970, as only the command knows its user's time zone. */
int reservation_edit(struct reservation_edit *e, const struct site *site,
		     const struct strs *settings, int64_t now, struct err *err);
