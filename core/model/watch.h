/* core/model/watch.h - messages for those who watch the cluster: what has just
 * happened, how the queue has fared, and what a job has written.
 */
#pragma once

#include "core/model/filter.h"
#include "core/text/json.h"

/* A job or a node has a new state. `node` is set only for a node. */
#define CLUSTER_EVENT(F) \
	F(1, U64, position) /* rises, through restarts too */ \
	F(2, I64, time) \
	F(3, STR, state) \
	F(4, STR, reason) \
	F(5, STR, node) \
	F(6, STR, job) /* 7, 7_3 or 7_[1-4] */ \
	F(7, STR, name) \
	F(8, STR, user) \
	F(9, STR, node_list) \
	F(10, BOOL, done) /* it has ended, and left its nodes */ \
	F(11, U32, exit_code) \
	F(12, U32, tasks) /* that the record stands for */
RECORD(cluster_event, CLUSTER_EVENT)

/* It is answered when there is an event after `after`, or when time is up. */
#define EVENT_QUERY(F) \
	F(1, U64, after) /* the last page's `next`; zero is now */ \
	F(2, U32, seconds) \
	F(3, LIST(job_ref), jobs) /* with either of these, none of nodes */ \
	F(4, STR, user)
RECORD(event_query, EVENT_QUERY)

#define EVENT_PAGE(F) \
	F(1, LIST(cluster_event), events) \
	F(2, U64, next) \
	F(3, BOOL, missed) /* some before these are no longer known */
RECORD(event_page, EVENT_PAGE)

/* Marks in a stream, which have only a position and a time: all up to here has
 * been told, or some after here cannot be. */
#define EVENT_TICK "tick"
#define EVENT_MISSED "missed"

/* As the API has it. `mark` is one of those, or NULL. */
void event_write(struct json *w, const char *key, const struct cluster_event *e,
		 const char *mark);

enum { EVENTS_KEPT = 32768, WATCH_SECONDS_MAX = 60 };

/* The queue during one minute or hour. Counts are of records. */
#define TREND_POINT(F) \
	F(1, I64, start) \
	F(2, U32, pending) /* these two at the end */ \
	F(3, U32, running) \
	F(4, U32, most_pending) \
	F(5, U32, most_running) \
	F(6, U32, started) \
	F(7, U64, waited) /* seconds, by all that started */ \
	F(8, U64, longest_wait)
RECORD(trend_point, TREND_POINT)

#define TREND_QUERY(F) F(1, U32, hours)
RECORD(trend_query, TREND_QUERY)

#define TREND_PAGE(F) \
	F(1, U32, step) /* seconds */ \
	F(2, LIST(trend_point), points) /* one for each step, up to now */
RECORD(trend_page, TREND_PAGE)

enum { TREND_HOURS_MAX = 30 * 24 };

#define OUTPUT_QUERY(F) \
	F(1, U32, job) \
	F(2, U64, offset) \
	F(3, BOOL, tail) /* the last piece, in place of the offset */ \
	F(4, BOOL, errors) /* the file of standard error */ \
	F(5, U32, seconds) /* to wait for the file to grow past the offset */ \
	F(6, U64, asker) /* the controller sets the rest */ \
	F(7, STR, path) \
	F(8, U32, uid) \
	F(9, U32, gid) \
	F(10, STR, user)
RECORD(output_query, OUTPUT_QUERY)

#define OUTPUT_PIECE(F) \
	F(1, U64, asker) \
	F(2, STR, failure) \
	F(6, BOOL, denied) /* the failure is not just that there is no file */ \
	F(3, BYTES, data) \
	F(4, U64, offset) \
	F(5, U64, size) /* of the file */
RECORD(output_piece, OUTPUT_PIECE)

enum { OUTPUT_PIECE_MAX = 256 << 10 };

/* Where a batch job's output or errors go, once it has started. */
NONNULL char *job_output_path(const struct job *j, bool errors);
/* The node of its script; NULL if it has none. */
char *job_first_node(const struct job *j);
