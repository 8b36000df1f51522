/* core/base/vec.h - growing arrays of pointers, strings and numbers.
 * Zero is empty.
 */
#pragma once

#include "core/base/mem.h"

/* Does not own what it points to. */
struct vec {
	void **v;
	uint32_t n, cap;
};

/* Owns its strings; v is NULL or ends in NULL, as execve() wants. */
struct strs {
	char **v;
	uint32_t n, cap;
};

struct u32s {
	uint32_t *v;
	uint32_t n, cap;
};

/* Declares `type *x` for each item of a vec or strs that does not change. */
#define EACH(type, x, list) \
	for (type **x##_at = (type **)(list)->v, *x; \
	     x##_at && x##_at < (type **)(list)->v + (list)->n && \
	     (x = *x##_at, 1); \
	     x##_at++)

void vec_add(struct vec *vec, void *item);
/* Keeps the order; false if the item is not there. */
bool vec_remove(struct vec *vec, const void *item);
/* compare() is given the items, not their addresses. */
typedef int vec_compare(const void *a, const void *b, void *arg);
void vec_sort(struct vec *vec, vec_compare *compare, void *arg);
void vec_free(struct vec *vec);

void strs_give(struct strs *s, char *owned);
void strs_add(struct strs *s, const char *text);
void strs_extend(struct strs *s, char *const *texts); /* up to a NULL */
/* Adds the non-empty pieces between any of the separators; accepts NULL. */
void strs_split(struct strs *s, const char *text, const char *separators);
char *strs_join(const struct strs *s, const char *separator);
bool strs_has(const struct strs *s, const char *text);
void strs_free(struct strs *s);

/* A strs as an environment of NAME=VALUE. */
const char *env_get(const struct strs *env, const char *name);
void env_put(struct strs *env, const char *assignment);
PRINTF(3)
void env_set(struct strs *env, const char *name, const char *format, ...);
void env_unset(struct strs *env, const char *name);

void u32s_add(struct u32s *s, uint32_t number);
bool u32s_has(const struct u32s *s, uint32_t number);
void u32s_free(struct u32s *s);
