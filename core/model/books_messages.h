/* core/model/books_messages.h - what sacctmgr, sshare and sreport ask of the
 * controller.
 */
#pragma once

#include "core/model/batch.h"

enum books_verb {
	BOOKS_ADD = 1,
	BOOKS_MODIFY,
	BOOKS_DELETE,
	BOOKS_PUT, /* adds it, or changes it to be so */
	BOOKS_SHOW,
};

enum books_entity {
	OF_ACCOUNT = 1,
	OF_ASSOC,
	OF_CLUSTER,
	OF_COORDINATOR,
	OF_QOS,
	OF_TRES,
	OF_USER,
	OF_WCKEY,
};

/* KEY=VALUE, KEY+=VALUE or KEY-=VALUE */
#define TERM(F) \
	F(1, STR, key) \
	F(2, U8, sign) /* '+', '-' or zero */ \
	F(3, STR, value)
RECORD(term, TERM)

/* One command of sacctmgr, or one line of a dump. */
#define BOOKS_ORDER(F) \
	F(1, U8, verb) \
	F(2, U8, entity) \
	F(3, STRS, names) \
	F(4, LIST(term), where) \
	F(5, LIST(term), set) \
	F(6, U32, line) /* of the dump */
RECORD(books_order, BOOKS_ORDER)

/* All of the orders are carried out, or none. */
#define BOOKS_CHANGE(F) \
	F(1, LIST(books_order), orders) \
	F(2, BOOL, commit) /* else they are only tried */
RECORD(books_change, BOOKS_CHANGE)

#define BOOKS_REPORT(F) \
	F(1, STRS, changes) \
	F(2, STRS, warnings) \
	F(3, U32, unlisted) /* further changes */
RECORD(books_report, BOOKS_REPORT)

#define BOOKS_QUERY(F) \
	F(1, U64, from) /* the last page's `next` */ \
	F(2, STRS, users) /* if any, leave out the others */ \
	F(3, BOOL, figures)
RECORD(books_query, BOOKS_QUERY)

/* An association's usage, in seconds. */
#define FIGURES(F) \
	F(1, U32, assoc) \
	F(2, EMBED(standing), standing) \
	F(3, EMBED(sums), used) \
	F(4, EMBED(sums), promised) /* to the jobs that run */ \
	F(5, EMBED(sums), held) /* by them, now */ \
	F(6, U32, submitted) \
	F(7, U32, qos) /* its id, in place of an association's */
RECORD(figures, FIGURES)

#define BOOKS_PAGE(F) \
	F(1, LIST(entry), entries) /* as they are stored */ \
	F(2, LIST(figures), figures) \
	F(5, LIST(figures), qos_figures) \
	F(3, U64, next) /* zero on the last page */ \
	F(4, STRS, settings) /* see conf_init_from() */
RECORD(books_page, BOOKS_PAGE)

#define TOTALS_QUERY(F) \
	F(1, I64, from) /* whole hours */ \
	F(2, I64, to) \
	F(3, BOOL, by_wckey) \
	F(4, BOOL, by_size) \
	F(6, BOOL, by_set) /* add the providers' machines */ \
	F(5, STR, only_user) /* set by the controller, under PrivateData */
RECORD(totals_query, TOTALS_QUERY)

#define TOTALS(F) F(1, LIST(total), rows)
RECORD(totals, TOTALS)

#define IMPORTED(F) F(1, U32, added)
RECORD(imported, IMPORTED)
