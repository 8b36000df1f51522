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

/* Whose habits the values follow. */
enum dialect { FOR_SQUEUE, FOR_SACCT, FOR_SCONTROL };

struct style {
	enum dialect dialect;
	int64_t now;
	const char *time_format; /* SLURM_TIME_FORMAT */
	char unit; /* of sizes, or 0 for the largest that is exact */
	struct buf
		scratch; /* holds a getter's text until the next getter runs */
};

/* A value whose text a getter has built in style->scratch. */
#define V_SCRATCH(style) V_TEXT(buf_str(&(style)->scratch))

/* Tables end with a row that has no getter. */
struct field {
	char letter; /* squeue and sinfo -o */
	const char *name; /* their -O */
	const char *heading;
	const char *sacct; /* sacct -o, and its heading */
	int width; /* in sacct; negative justifies to the left */
	const char *show; /* the key in scontrol show */
	struct value (*get)(const void *row, struct style *style);
};

struct column {
	const struct field *field; /* NULL for text alone */
	uint32_t width; /* 0: as wide as the value */
	bool right, descending;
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

/* Key=Value words as scontrol shows them. `layout` holds the keys, with a
 * newline between lines; blank values are left out. */
void print_record(struct buf *out, const char *layout,
		  const struct field *table, const void *row,
		  struct style *style, bool one_line);

/* Sorts rows by the columns, and keeps the order of equal ones. */
void rows_sort(struct vec *rows, const struct vec *keys, struct style *style);
