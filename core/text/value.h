/* core/text/value.h - the types of options and settings: each parses and checks
 * text into a member of some struct, and prints it again.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

enum takes { TAKES_VALUE, TAKES_NOTHING, TAKES_OPTIONAL };

struct type {
	/* `text` is NULL only when the type does not require a value. */
	int (*parse)(const struct type *type, void *member, const char *text,
		     struct err *err);
	/* Prints nothing for a member that is not set. */
	void (*print)(const struct type *type, const void *member,
		      struct buf *out);
	enum takes takes;
	const char *const *names; /* of a choice, by value, ending in NULL */
	uint32_t least; /* of a number; the value that a constant stores */
};

/* The heads of a type's two functions. */
#define PARSER(name) \
	static int name(const struct type *type UNUSED, void *member, \
			const char *text UNUSED, struct err *err UNUSED)
#define PRINTER(name) \
	static void name(const struct type *type UNUSED, const void *member, \
			 struct buf *out)

/* A setting that is neither true nor false until it is given. */
enum answer { UNSET, NO, YES };

extern const struct type type_text; /* char *; the empty text gives NULL */
extern const struct type type_hostlist; /* char *, checked */
extern const struct type
	type_list; /* struct strs, from commas; repeats add up */
extern const struct type type_flag; /* bool, by being named */
extern const struct type type_bool; /* bool, from yes or no */
extern const struct type type_answer; /* uint8_t enum answer, from yes or no */
extern const struct type type_yes, type_no; /* the same, by being named */
extern const struct type type_number; /* uint32_t */
extern const struct type type_count; /* uint32_t, at least 1 */
extern const struct type type_limit; /* uint32_t, or INFINITE */
extern const struct type type_seconds; /* uint32_t, or INFINITE */
extern const struct type type_minutes; /* uint32_t; 0 gives INFINITE */
extern const struct type type_megabytes; /* uint64_t; UNLIMITED gives 0 */
extern const struct type type_signal; /* uint32_t */
extern const struct type type_tally; /* uint32_t: how often it was named */
/* These have no member. An idle option is accepted with a warning. */
extern const struct type type_idle, type_idle_optional, type_refused;

/* A uint8_t that indexes `names`; "" marks a value that cannot be written. */
int choice_parse(const struct type *type, void *member, const char *text,
		 struct err *err);
void choice_print(const struct type *type, const void *member, struct buf *out);
#define CHOICE(list) \
	{ \
		.parse = choice_parse, .print = choice_print, .names = (list) \
	}

/* A key of slurm.conf or of `scontrol update`. Tables end with an empty row. */
struct setting {
	const char *name;
	const struct type *type; /* NULL: accepted, but not honoured */
	size_t offset;
	const char *initial;
};

const struct setting *setting_find(const struct setting *table,
				   const char *name);
/* Sets the named member of the record. Returns 1 if the key is not honoured. */
int setting_apply(const struct setting *table, void *record, const char *name,
		  const char *text, struct err *err);
void settings_init(const struct setting *table, void *record);
