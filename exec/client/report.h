/* exec/client/report.h - the options and habits that squeue, sinfo, sacct,
 * scancel and scontrol have in common. These print and exit on failure.
 */
#pragma once

#include "core/model/records_json.h"
#include "core/text/opts.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"

struct report {
	struct tour_scope scope;
	uint32_t iterate;
	bool json, no_header, no_convert, verbose;
	bool moot; /* for options that ask for what is so anyway */
};

extern const struct type type_json; /* bool; it may name a data parser */

/* Rows of an option table, whose target has a struct report at offset `at`. */
#define REPORT_AT(at, member) ((at) + offsetof(struct report, member))
/* clang-format off */
#define CLUSTER_OPTIONS(at) \
	CLUSTERS_OPTION(REPORT_AT(at, scope)), \
	{ "verbose", 'v', &type_flag, REPORT_AT(at, verbose), NULL, "say more on standard error" }
#define REPORT_OPTIONS(at) \
	CLUSTER_OPTIONS(at), \
	{ "json", 0, &type_json, REPORT_AT(at, json), NULL, "print JSON, with Slurm's keys" }, \
	{ "yaml", 0, &type_json, REPORT_AT(at, json), NULL, "the same, which is also YAML" }, \
	{ "noconvert", 0, &type_flag, REPORT_AT(at, no_convert), NULL, "keep sizes in megabytes" }, \
	FEDERATION_OPTIONS(REPORT_AT(at, scope))
/* clang-format on */

/* Reads the command line, and then the variables, PREFIX + a row's env, of the
 * options that it does not give. */
void report_parse(struct opts *o, const char *prefix, char *const *args,
		  const char *usage);
/* The same for a command that takes no operands. */
void report_parse_options(const struct opt *table, void *target,
			  const char *prefix, char *const *args);
/* With --verbose, says which cluster this is. */
void report_cluster(struct rpc *rpc, const struct report *r);
struct style report_style(const struct report *r, enum dialect dialect);
/* Columns by -O, or else by -o. */
void report_columns(const char *names, const char *letters,
		    const struct field *table, struct vec *columns);
/* Calls print() once, or with --iterate for ever, after the lines that lead a
 * listing. `dated` has it say the time even once. print() makes a TOUR(),
 * as only the clusters of -M get a call and a heading each. */
void report_repeat(struct rpc *rpc, struct report *r, bool dated,
		   void (*print)(void *arg), void *arg);

/* A JSON document on standard output, whose first member is an array. */
struct document {
	struct json json;
	struct buf text;
};

void document_open(struct document *d, const char *key);
void document_add(struct document *d, const struct json_layout *layout,
		  const void *row, struct style *style);
/* `rpc` is NULL if the cluster cannot be asked for its name. */
void document_close(struct document *d, struct rpc *rpc);
