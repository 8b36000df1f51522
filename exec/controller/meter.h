/* exec/controller/meter.h - timing the controller's work, for sdiag. A
 * measurement costs two readings of the clock.
 */
#pragma once

#include "core/cluster/cluster.h"

struct controller;

struct meter {
	struct statistics sums; /* without the lists */
	struct idmap by_type, by_user; /* struct request_times */
	uint64_t commit_began;
};

uint64_t meter_clock(void); /* microseconds */
/* These two note something that has just ended. */
void meter_request(struct meter *m, uint32_t type, uint32_t uid,
		   uint64_t began);
void meter_commit(struct meter *m); /* since commit_began */
/* cluster_settle(), which is timed if it made a scheduling pass. */
int64_t meter_settle(struct meter *m, struct cluster *c);
void meter_free(struct meter *m);

int on_statistics(struct controller *ctl, struct call *call, struct err *err);
int on_reset_statistics(struct controller *ctl, struct call *call,
			struct err *err);
