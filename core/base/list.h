/* core/base/list.h - an intrusive doubly linked list. Zero is an empty list,
 * and a link that is in none. Use OWNER() to get from a link to its item.
 */
#pragma once

#include "core/base/mem.h"

struct link {
	struct link *prev, *next;
};

struct list {
	struct link *first, *last;
};

static inline bool list_holds(const struct list *list, const struct link *link)
{
	return link->prev || list->first == link;
}

static inline void list_append(struct list *list, struct link *link)
{
	*link = (struct link){ .prev = list->last };
	*(list->last ? &list->last->next : &list->first) = link;
	list->last = link;
}

static inline void list_insert_before(struct list *list, struct link *next,
				      struct link *link)
{
	*link = (struct link){ next->prev, next };
	*(next->prev ? &next->prev->next : &list->first) = link;
	next->prev = link;
}

/* Does nothing if the link is in no list. */
static inline void list_remove(struct list *list, struct link *link)
{
	if (!list_holds(list, link))
		return;
	*(list->first == link ? &list->first : &link->prev->next) = link->next;
	*(link->next ? &link->next->prev : &list->last) = link->prev;
	*link = (struct link){ 0 };
}

/* Removes and returns the first link; NULL if there is none. */
static inline struct link *list_shift(struct list *list)
{
	struct link *link = list->first;

	if (!link)
		return NULL;
	list->first = link->next;
	*(link->next ? &link->next->prev : &list->last) = NULL;
	*link = (struct link){ 0 };
	return link;
}
