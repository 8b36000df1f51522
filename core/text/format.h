/* core/text/format.h - output fields and the formats that choose them.
 *
 * A field's getter returns a typed value, and the command's style spells it:
 * five seconds is 0:05 in squeue and 00:00:05 in sacct.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

enum value_kind {
	V_BLANK, /* does not apply to this row */
	V_TEXT, /* NULL is "not given" */
	V_NUMBER,
	V_DURATION, /* seconds; negative is "no limit" */
	V_DATE, /* zero is "not known" */
	V_KILOBYTES,
	V_HOSTS, /* text that sorts as host names do */
	V_NONE, /* not given; the text stands in for it, but not in JSON */
	V_UNLIMITED, /* the text says so */
};

struct value {
	enum value_kind kind;
	int64_t number; /* also orders a text, where it differs */
	const char *text;
};

#define V_TEXT(s) ((struct value){ .kind = V_TEXT, .text = (s) })
#define V_NUMBER(n) ((struct value){ .kind = V_NUMBER, .number = (int64_t)(n) })
#define V_DURATION(n) ((struct value){ .kind = V_DURATION, .number = (n) })
#define V_DATE(n) ((struct value){ .kind = V_DATE, .number = (n) })
#define V_MEGABYTES(n) \
	((struct value){ .kind = V_KILOBYTES, .number = (int64_t)(n)*1024 })
#define V_BLANK() ((struct value){ .kind = V_BLANK })
#define V_HOSTS(s) ((struct value){ .kind = V_HOSTS, .text = (s) })
#define V_NONE(s) ((struct value){ .kind = V_NONE, .text = (s) })
#define V_UNLIMITED(s) ((struct value){ V_UNLIMITED, INT64_MAX, (s) })

/* Whose habits the values follow. */
enum dialect { FOR_SQUEUE, FOR_SACCT, FOR_SCONTROL };

struct style {
	enum dialect dialect;
	int64_t now;
	const char *time_format; /* SLURM_TIME_FORMAT */
	char unit; /* of sizes, or 0 for the largest that is exact */
	/* Holds a getter's text until the next getter runs. */
	struct buf scratch;
	/* From the name service; without them, numbers are shown. */
	const char *(*user_name)(uint32_t uid);
	const char *(*group_name)(uint32_t gid);
};

/* A value whose text a getter has built in style->scratch. */
#define V_SCRATCH(style) V_TEXT(buf_str(&(style)->scratch))

/* Builds a text there, and returns it as a value. */
PRINTF(2)
struct value value_printf(struct style *style, const char *format, ...);
struct value value_user(struct style *style, uint32_t uid);
struct value value_group(struct style *style, uint32_t gid);

/* A table ends with a row that has no getter, and may go on in another. Where
 * two rows share a name, the first one counts. */
struct field {
	char letter; /* squeue and sinfo -o */
	const char *name; /* their -O */
	const char *heading;
	const char *sacct; /* sacct -o, and its heading */
	int width; /* in sacct; negative justifies to the left */
	const char *show; /* the key in scontrol show */
	struct value (*get)(const void *row, struct style *style);
	const struct field *more; /* in the last row: where the table goes on */
};

/* The row itself, or the first one of the table that follows it, or NULL. */
static inline const struct field *field_at(const struct field *f)
{
	while (f && !f->get)
		f = f->more;
	return f;
}

#define FIELDS_EACH(f, table) \
	for (const struct field *f = field_at(table); f; f = field_at(f + 1))

struct column {
	const struct field *field; /* NULL for text alone */
	uint32_t width; /* 0: as wide as the value */
	bool right, descending;
	bool own_line; /* in a record */
	char *suffix;
};

/* These add struct column to `columns`. */
/* "%.18i %j" */
int columns_from_letters(const char *format, const struct field *table,
			 struct vec *columns, struct err *err);
/* "JobID:.18,Name" */
int columns_from_names(const char *format, const struct field *table,
		       struct vec *columns, struct err *err);
/* "JobID,JobName%-30" */
int columns_from_sacct(const char *format, const struct field *table,
		       struct vec *columns, struct err *err);
/* "P,-t" */
int columns_from_sort(const char *keys, const struct field *table,
		      struct vec *columns, struct err *err);
/* "JobId JobName\nUserId": the keys of a record, line by line. Our own text. */
void columns_from_layout(const char *layout, const struct field *table,
			 struct vec *columns);
/* The field that has this name in any of the commands. Our own text. */
const struct field *field_named(const struct field *table, const char *name);
void columns_free(struct vec *columns);

struct value field_get(const struct field *f, const void *row,
		       struct style *style);
/* Users' text is made safe for a terminal. */
void value_print(struct buf *out, struct value v, const struct style *style);

/* One line as squeue prints it; the headings if row is NULL. */
void print_row(struct buf *out, const struct vec *columns, const void *row,
	       struct style *style);

/* How sacct and its kin lay out a table. */
struct ruled {
	const char *delimiter; /* NULL for aligned columns */
	bool trailing; /* the delimiter also ends each line */
};

void print_ruled_row(struct buf *out, const struct vec *columns,
		     const void *row, struct style *style,
		     const struct ruled *how);

/* Key=Value words as scontrol shows them; blank values are left out. With
 * `first`, they start the record. */
void print_pairs(struct buf *out, const struct vec *columns, const void *row,
		 struct style *style, bool one_line, bool first);
/* A whole record, by a layout as in columns_from_layout(). */

void print_record(struct buf *out, const char *layout,
		  const struct field *table, const void *row,
		  struct style *style, bool one_line);

/* Puts pieces of output in the order of the rows that they were made from, so
 * that the rows themselves need not be kept. Equal ones keep their order. */
struct sorter {
	const struct vec *keys; /* columns */
	struct buf bytes, entries;
	uint32_t n;
};

void sorter_add(struct sorter *s, const void *row, struct style *style,
		const void *piece, size_t len);
void sorter_sort(struct sorter *s);
const void *sorter_piece(const struct sorter *s, uint32_t i, size_t *len);
void sorter_free(struct sorter *s); /* it can be used again */
/* The same for the rows themselves. */

void rows_sort(struct vec *rows, const struct vec *keys, struct style *style);
