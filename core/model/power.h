/* core/model/power.h - the settings of power saving. docs/power.md has the
 * rules. */
#pragma once

#include "core/base/wire.h"
#include "core/text/value.h"

/* Seconds; each may be INFINITE. */
#define POWER_TIMES(F) \
	F(1, U32, idle) /* SuspendTime */ \
	F(2, U32, rise) /* ResumeTimeout */ \
	F(3, U32, fall) /* SuspendTimeout */
RECORD(power_times, POWER_TIMES)

/* The order is stored. */
enum power_program {
	PROGRAM_RESUME,
	PROGRAM_SUSPEND,
	PROGRAM_RESUME_FAIL,
	NPROGRAMS
};

struct power_conf {
	char *programs[NPROGRAMS];
	struct power_times times;
	uint32_t resume_rate, suspend_rate; /* nodes a minute; zero for any */
	char *spared_nodes, *spared_partitions, *spared_states;
	char *parameters; /* SlurmctldParameters */
	uint32_t max_nodes; /* zero for no limit */
};

extern const struct type type_idle_seconds; /* also from NONE */
/* A partition's own time, which is kept one higher so that zero is "not set".
 */
extern const struct type type_own_seconds;

bool power_has_programs(const struct power_conf *conf);
/* The share of its configured memory that a node must find, per cent. */
uint32_t power_memory_percent(const struct power_conf *conf, bool cloud);

/* Of the nodes in a list, that many stay up when idle; with zero, all. */
#define SPARE(F) \
	F(1, STRS, names) \
	F(2, U32, count)
RECORD(spare, SPARE)

/* Reads SuspendExcNodes, such as a[1-9]:2,b1, into a list of those. */
int spares_parse(const char *text, struct vec *spares, struct err *err);

/* Checks what the settings' types cannot, and warns of what has no effect. */
int power_conf_check(const struct power_conf *conf, struct strs *warnings,
		     struct err *err);
