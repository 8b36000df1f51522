/* core/model/job_getters.h - for the files that hold parts of job_fields:
 * job_fields.c (identity, state and times), request_fields.c (what was asked
 * for and given) and usage_fields.c (what was used).
 */
#pragma once

#include "core/model/fields.h"

extern const struct field request_fields[], usage_fields[];

/* Defines get_NAME(), whose body sees the job j, the step or NULL, the view and
 * the style. */
#define GETTER(name) \
	static struct value name##_of( \
		const struct job *j, const struct step *step, \
		const struct job_view *view, struct style *style); \
	static struct value get_##name(const void *row, struct style *style) \
	{ \
		const struct job_view *view = row; \
		return name##_of(view->job, view->step, view, style); \
	} \
	static struct value name##_of(const struct job *j UNUSED, \
				      const struct step *step UNUSED, \
				      const struct job_view *view UNUSED, \
				      struct style *style UNUSED)

/* A field that is one expression. */
#define PLAIN(name, expression) \
	GETTER(name) \
	{ \
		return expression; \
	}

/* The same, for what sacct leaves blank on a step's row. */
#define OF_JOB(name, expression) \
	PLAIN(name, step &&IN(SACCT) ? V_BLANK() : (expression))

#define IN(command) (style->dialect == FOR_##command)

/* What is not given: squeue prints the stand-in, and the others nothing. */
static inline struct value absent(const struct style *style,
				  const char *stand_in)
{
	return IN(SQUEUE) ? V_NONE(stand_in) : V_BLANK();
}

#define TEXT_OR(text, stand_in) \
	((text) ? V_TEXT(text) : absent(style, stand_in))
#define NUMBER_OR(n, stand_in) ((n) ? V_NUMBER(n) : absent(style, stand_in))
