/* web/api.h - the routes, and what their handlers share. */
#pragma once

#include <event2/keyvalq_struct.h>

#include "core/model/digest.h"
#include "core/text/json.h"
#include "web/http.h"
#include "web/server.h"

#define API "/api/v1"

enum { ROWS_MAX = 1000, HOUR = 3600 };

/* One request and its reply. */
struct exchange {
	struct web *web;
	struct http http;
	const struct web_cluster *cluster;
	uint32_t uid; /* whom it is for */
	int64_t expires; /* of their token; zero for the server's own user */
	char *id; /* what stood for {id} in the path */
	struct evkeyvalq params;
	struct style style;
	struct json json; /* inside the reply's object; it writes to `body` */
	struct buf body;
	bool streamed; /* the handler has sent the reply itself */
	int status; /* of a failure, if the error's code does not tell */
	char *field; /* the parameter that a failure is due to */
};

typedef int handler(struct exchange *x, struct err *err);

/* A shape lists members as NAME:TYPE, where a type is JSON's or one of
 * `schemas`, with [] after it for an array. */
struct route {
	const char *method, *path;
	handler *serve;
	const char *summary;
	const char *params; /* a shape; of the body, if it is a POST */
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

handler post_session, post_logout, get_openapi, get_cluster, get_trend,
	get_events, get_map, get_nodes, post_drain, post_resume, get_plan,
	get_usage, get_usage_csv, get_shares, get_metrics, get_queue,
	get_history, get_job, get_why, get_script, get_output, get_job_usage,
	post_job, post_cancel, post_hold, post_release, post_requeue;

/* Whether strangers may use it. */
static inline bool route_is_open(const struct route *r)
{
	return r->serve == post_session || r->serve == post_logout;
}

#define refuse(x, code, err, ...) \
	((x)->status = (code), err_set(err, __VA_ARGS__))
#define refuse_field(x, name, err, ...) \
	(str_set(&(x)->field, name), err_set(err, __VA_ARGS__))

/* exchange.c: the handler has that long, and HANDLER_SECONDS more. */
void exchange_extend(uint32_t seconds);

/* access.c */
int access_check_source(struct exchange *x, struct err *err);
int access_check_caller(struct exchange *x, struct err *err);

/* params.c */
int params_read(struct exchange *x, const struct route *r, struct err *err);
/* NULL if it is missing or empty. */
const char *param(const struct exchange *x, const char *name);
/* Leaves *number as it is if the parameter is not given. */
int param_number(struct exchange *x, const char *name, uint64_t max,
		 uint64_t *number, struct err *err);

/* nodes.c */
struct resources {
	uint64_t nodes, cpus, memory_mb, gpus;
};

struct census {
	struct resources all, used;
	uint64_t usable, down, draining; /* nodes */
};

struct census census_of(const struct vec *nodes);

/* listing.c */
typedef void job_visitor(const struct job_page *page, void *arg);
/* Goes through all pages of MSG_LIST_JOBS or MSG_HISTORY. */
int jobs_visit(struct exchange *x, enum msg_type source, struct job_query query,
	       job_visitor *visit, void *arg, struct err *err);
/* Fills the page with the merged digest of the whole queue. */
int queue_digest(struct exchange *x, struct digest_query query,
		 struct digest_page *all, struct err *err);
void line_write(struct json *w, const char *key, const struct job_line *line);

/* job.c: the job that the path names. Of an array it is the record that has its
 * id. */
struct found {
	struct filter filter;
	struct job *job;
	struct vec steps;
};

typedef int job_handler(struct exchange *x, const struct found *f,
			struct err *err);
/* `profiles`: the steps that have ended are to have their samples. */
int with_job(struct exchange *x, job_handler *use, bool profiles,
	     struct err *err);
