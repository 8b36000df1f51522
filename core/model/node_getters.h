/* core/model/node_getters.h - for the two files that hold node_fields. */
#pragma once

#include "core/model/fields.h"

/* Defines get_NAME(), whose body sees the view, its partition p, its first
 * node, and the style. */
#define GETTER(name) \
	static struct value name##_of( \
		const struct node_view *view, const struct partition *p, \
		const struct node *node, struct style *style); \
	static struct value get_##name(const void *row, struct style *style) \
	{ \
		static const struct node none; \
		const struct node_view *view = row; \
		return name##_of(view, view->partition, \
				 view->nodes.n ? view->nodes.v[0] : &none, \
				 style); \
	} \
	static struct value name##_of(const struct node_view *view UNUSED, \
				      const struct partition *p UNUSED, \
				      const struct node *node UNUSED, \
				      struct style *style UNUSED)

#define PLAIN(name, expression) \
	GETTER(name) \
	{ \
		return expression; \
	}

/* sinfo has squeue's dialect. */
#define IN_SINFO (style->dialect == FOR_SQUEUE)
/* What is not given: sinfo prints the stand-in, and scontrol nothing. */
#define ABSENT(stand_in) (IN_SINFO ? V_NONE(stand_in) : V_BLANK())
