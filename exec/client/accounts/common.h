/* exec/client/accounts/common.h - what sacctmgr, sshare, sreport and mybalance
 * share.
 */
#pragma once

#include "core/accounts/orders.h"
#include "core/model/rollup.h"
#include "core/text/format.h"
#include "exec/command.h"
#include "exec/rpc.h"

/* The part of the controller's books that the caller may see. */
struct books_copy {
	struct books *books;
	struct conf conf;
	struct idmap figures; /* by association, if they were asked for */
	struct idmap qos_figures;
};

/* Exits on failure. */
struct books_copy copy_fetch(struct rpc *rpc, struct books_query query);
void copy_free(struct books_copy *copy);
/* Exits unless the list, which may be NULL, names this cluster. */
void copy_check_cluster(const struct books_copy *copy, const char *list);
/* Adds cpu, mem and the rest of what Slurm would count, in its order. */
void copy_resources(const struct books_copy *copy, struct strs *names);

struct table {
	bool no_header, parsable, parsable2;
	struct vec columns; /* struct column, each with a field of its own */
	struct strs cells; /* of the row that is being made */
	struct buf cell;
};

/* clang-format off */
#define TABLE_OPTIONS(type) \
	{ "noheader", 'n', &type_flag, offsetof(type, table.no_header), NULL, "leave out the headings" }, \
	{ "parsable", 'p', &type_flag, offsetof(type, table.parsable), NULL, "end each field with |" }, \
	{ "parsable2", 'P', &type_flag, offsetof(type, table.parsable2), NULL, "put | between fields" }
/* clang-format on */

/* Cuts "%20" or "%-20" off an item of a format. Returns that width, or zero. */
int table_take_width(char *item);
/* The heading ends at a comma. A negative width justifies to the left. */
void table_add_column(struct table *t, const char *heading, int width);
void table_print_header(struct table *t);
/* A row is made by writing each cell in t->cell, and ending it. The last cell
 * prints the row. */
void table_end_cell(struct table *t);
/* Writes out what is left, and forgets the columns. */
void table_finish(struct table *t);

/* Reads commands from standard input, as words, until it ends or says "exit".
 * Returns the worst status. */
int read_commands(int (*run)(char *const *words, void *arg), void *arg);

/* sacctmgr.c: asks whether to commit */
bool sacctmgr_confirmed(void);

/* sacctmgr_show.c */
int sacctmgr_show(struct rpc *rpc, struct table *table, bool with_assoc,
		  char *const *words, struct err *err);
