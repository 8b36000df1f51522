/* web/api.h - the routes, and what their handlers share. */
#pragma once

#include <event2/keyvalq_struct.h>

#include "core/text/json.h"
#include "web/web.h"

#define API "/api/v1"

enum { OUTPUT_PIECE = 256 << 10, ROWS_MAX = 1000 };

/* One request and its reply. */
struct exchange {
	struct web *web;
	struct evhttp_request *request;
	const struct web_cluster *cluster;
	char *id; /* what stood for {id} in the path */
	struct evkeyvalq params;
	struct style style;
	struct json json; /* inside the reply's object; it writes to `body` */
	struct buf body;
	int status; /* of a failure, if the error's code does not tell */
	const char *field; /* the parameter that a failure is due to */
};

typedef int handler(struct exchange *x, struct err *err);

/* A shape lists members as NAME:TYPE, where a type is JSON's or one of
 * `schemas`, with [] after it for an array. */
struct route {
	const char *method, *path;
	handler *serve;
	const char *summary;
	const char *params; /* a shape; a form's fields, if it is a POST */
	const char *reply; /* a shape, or NULL if the handler writes the whole
			      body */
	const char *media; /* of such a body */
};

struct named_shape {
	const char *name, *shape;
};

/* Both end with an empty row. */
extern const struct route routes[];
extern const struct named_shape schemas[];

handler post_session, get_openapi, get_cluster, get_nodes, post_drain,
	post_resume, get_plan, get_usage, get_usage_csv, get_shares,
	get_metrics, get_queue, get_history, get_job, get_why, get_script,
	get_output, post_job, post_cancel, post_hold, post_release,
	post_requeue;

/* NULL if it is missing or empty. */
const char *param(const struct exchange *x, const char *name);
/* Leaves *number as it is if the parameter is not given. */
int param_number(struct exchange *x, const char *name, uint64_t max,
		 uint64_t *number, struct err *err);
const char *request_header(const struct exchange *x, const char *name);

#define refuse(x, code, err, ...) \
	((x)->status = (code), err_set(err, __VA_ARGS__))
#define refuse_field(x, name, err, ...) \
	((x)->field = (name), err_set(err, __VA_ARGS__))

/* job_rows.c: */
#define JOB_SHAPE \
	"id:string name:string user:string account:string partition:string state:string reason:string nodes:string number:integer array:integer cpus:integer memory_mb:integer priority:integer submit:integer start:integer end:integer elapsed:integer time_limit:integer exit_code:integer tasks:integer waiting:integer running:integer"

typedef void job_visitor(const struct job *j, const struct job_page *page,
			 void *arg);
/* Goes through all pages of MSG_LIST_JOBS or MSG_HISTORY. */
int jobs_visit(struct exchange *x, enum msg_type source, struct job_query query,
	       job_visitor *visit, void *arg, struct err *err);
void job_write(struct exchange *x, const char *key, const struct job *j);
