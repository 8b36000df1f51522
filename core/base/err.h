/* core/base/err.h - one call words an error and returns -1.
 *
 * The message names the cause. The code, where there is one, is Slurm's number
 * for that kind of refusal, whose fixed text other programs look for.
 */
#pragma once

#include "core/base/mem.h"

/* name, number, Slurm's text */
#define ERR_CODES(F) \
	F(COMMUNICATIONS_CONNECTION_ERROR, 1800, \
	  "Unable to contact slurm controller (connect failure)") \
	F(INVALID_PARTITION_NAME, 2000, "Invalid partition name specified") \
	F(DEFAULT_PARTITION_NOT_SET, 2001, \
	  "No partition specified or system default partition") \
	F(ACCESS_DENIED, 2002, "Access/permission denied") \
	F(JOB_MISSING_REQUIRED_PARTITION_GROUP, 2003, \
	  "User's group not permitted to use this partition") \
	F(REQUESTED_NODES_NOT_IN_PARTITION, 2004, \
	  "Requested nodes not in this partition") \
	F(TOO_MANY_REQUESTED_CPUS, 2005, \
	  "More processors requested than permitted") \
	F(INVALID_NODE_COUNT, 2006, "Node count specification invalid") \
	F(USER_ID_MISSING, 2010, "Invalid user id") \
	F(PATHNAME_TOO_LONG, 2012, \
	  "Pathname of a file, directory or other parameter too long") \
	F(REQUESTED_NODE_CONFIG_UNAVAILABLE, 2014, \
	  "Requested node configuration is not available") \
	F(NODES_BUSY, 2016, "Requested nodes are busy") \
	F(INVALID_JOB_ID, 2017, "Invalid job id specified") \
	F(INVALID_NODE_NAME, 2018, "Invalid node name specified") \
	F(ALREADY_DONE, 2021, "Job/step already completing or completed") \
	F(BAD_TASK_COUNT, 2025, "Task count specification invalid") \
	F(JOB_PENDING, 2031, "Job is pending execution") \
	F(INVALID_FEATURE, 2029, "Invalid feature specification") \
	F(NOT_SUPPORTED, 2036, \
	  "Requested operation not supported on this system") \
	F(DISABLED, 2037, "Requested operation is presently disabled") \
	F(DEPENDENCY, 2038, "Job dependency problem") \
	F(BATCH_ONLY, 2039, "Only batch jobs are accepted or processed") \
	F(INVALID_NODE_STATE, 2028, "Invalid node state specified") \
	F(PARTITION_IN_USE, 2067, "Partition is in use") \
	F(INVALID_TASK_MEMORY, 2044, \
	  "Memory required by task is not available") \
	F(INVALID_ACCOUNT, 2045, \
	  "Invalid account or account/partition combination specified") \
	F(INVALID_LICENSES, 2048, "Invalid license specification") \
	F(ACCOUNTING_POLICY, 2050, \
	  "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)") \
	F(INVALID_TIME_LIMIT, 2051, \
	  "Requested time limit is invalid (missing or exceeds some limit)") \
	F(RESERVATION_ACCESS, 2052, "Access denied to requested reservation") \
	F(RESERVATION_INVALID, 2053, "Requested reservation is invalid") \
	F(RESERVATION_BUSY, 2055, "Requested reservation is in use") \
	F(RESERVATION_OVERLAP, 2058, \
	  "Requested reservation overlaps with another reservation") \
	F(RESERVATION_NAME_DUP, 2084, "Duplicate reservation name") \
	F(INVALID_WCKEY, 2057, "Invalid wckey specification") \
	F(INVALID_QOS, 2066, "Invalid qos specification") \
	F(PARTITION_NOT_AVAIL, 2070, \
	  "Required partition not available (inactive or drain)") \
	F(CIRCULAR_DEPENDENCY, 2071, "Circular job dependency") \
	F(INVALID_GRES, 2072, "Invalid generic resource (gres) specification") \
	F(JOB_NOT_PENDING, 2073, "Job is no longer pending execution") \
	F(INVALID_ARRAY, 2083, "Invalid job array specification") \
	F(JOB_FINISHED, 2098, "Job has already finished") \
	F(SRUN_HOOKS, 7900, "The site's SrunProlog has to run first") \
	F(MISSING_TIME_LIMIT, 8000, \
	  "Time limit specification required, but not provided")

enum err_code {
	E_OTHER,
#define F(name, number, text) E_##name = (number),
	ERR_CODES(F)
#undef F
};

struct err {
	int code;
	char msg[512];
};

/* Formats may use %m. */
PRINTF(2) void err_word(struct err *err, const char *format, ...);
PRINTF(2) void err_prepend(struct err *err, const char *format, ...);
#define err_code(err, number, ...) \
	(err_word(err, __VA_ARGS__), (err)->code = (number), err_failed())
#define err_set(err, ...) (err_word(err, __VA_ARGS__), err_failed())
/* Puts context and ": " before the message, and keeps the code. */
#define err_wrap(err, ...) (err_prepend(err, __VA_ARGS__), err_failed())

/* Inline, so that compilers and analysers see the value. */
static inline int err_failed(void)
{
	return -1;
}

/* Slurm's text for a code; NULL for one that it has none for. */
const char *err_text(int code);
