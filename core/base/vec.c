#include "core/base/vec.h"

#include <stdarg.h>
#include <stdio.h>

#include "core/base/buf.h"

/* Makes room for one more item and a terminator. */
static void *grown(void *items, uint32_t n, uint32_t *cap, size_t size)
{
	if (items && n + 1 < *cap)
		return items;
	*cap = MAX(*cap * 2, 3);
	return xrealloc(items, *cap * size);
}

void vec_add(struct vec *vec, void *item)
{
	vec->v = grown(vec->v, vec->n, &vec->cap, sizeof(void *));
	vec->v[vec->n++] = item;
}

bool vec_remove(struct vec *vec, const void *item)
{
	for (uint32_t i = 0; i < vec->n; i++) {
		if (vec->v[i] == item) {
			memmove(vec->v + i, vec->v + i + 1,
				(--vec->n - i) * sizeof(void *));
			return true;
		}
	}
	return false;
}

struct order {
	vec_compare *compare;
	void *arg;
};

static int compare_slots(const void *a, const void *b, void *arg)
{
	const struct order *order = arg;

	return order->compare(*(void *const *)a, *(void *const *)b, order->arg);
}

void vec_sort(struct vec *vec, vec_compare *compare, void *arg)
{
	if (vec->n > 1)
		qsort_r(vec->v, vec->n, sizeof(void *), compare_slots,
			&(struct order){ compare, arg });
}

void vec_free(struct vec *vec)
{
	free(vec->v);
	*vec = (struct vec){ 0 };
}

void strs_give(struct strs *s, char *owned)
{
	s->v = grown(s->v, s->n, &s->cap, sizeof(char *));
	s->v[s->n++] = owned;
	s->v[s->n] = NULL;
}

void strs_add(struct strs *s, const char *text)
{
	strs_give(s, xstrdup(text));
}

void strs_extend(struct strs *s, char *const *texts)
{
	while (texts && *texts)
		strs_add(s, *texts++);
}

void strs_split(struct strs *s, const char *text, const char *separators)
{
	while (text && *text) {
		size_t n = strcspn(text, separators);

		if (n)
			strs_give(s, xstrndup(text, n));
		text += n + (text[n] != '\0');
	}
}

char *strs_join(const struct strs *s, const char *separator)
{
	struct buf text = { 0 };

	for (uint32_t i = 0; i < s->n; i++) {
		buf_adds(&text, i ? separator : "");
		buf_adds(&text, s->v[i]);
	}
	return buf_take(&text);
}

bool strs_has(const struct strs *s, const char *text)
{
	EACH (char, item, s)
		if (str_eq(item, text))
			return true;
	return false;
}

void strs_free(struct strs *s)
{
	EACH (char, item, s)
		free(item);
	free(s->v);
	*s = (struct strs){ 0 };
}

/* The name ends at "=" or at the end of the text. */
static char **env_find(const struct strs *env, const char *name)
{
	size_t n = strcspn(name, "=");

	for (uint32_t i = 0; i < env->n; i++)
		if (env->v[i][0] == name[0] &&
		    strncmp(env->v[i], name, n) == 0 && env->v[i][n] == '=')
			return &env->v[i];
	return NULL;
}

const char *env_get(const struct strs *env, const char *name)
{
	char **slot = env_find(env, name);

	return slot ? strchr(*slot, '=') + 1 : NULL;
}

void env_put(struct strs *env, const char *assignment)
{
	char **slot = env_find(env, assignment);

	if (slot)
		str_set(slot, assignment);
	else
		strs_add(env, assignment);
}

void env_set(struct strs *env, const char *name, const char *format, ...)
{
	char *value, *assignment;
	va_list args;

	va_start(args, format);
	if (vasprintf(&value, format, args) < 0)
		abort();
	va_end(args);
	assignment = xasprintf("%s=%s", name, value);
	env_put(env, assignment);
	free(assignment);
	free(value);
}

void env_unset(struct strs *env, const char *name)
{
	for (char **slot; (slot = env_find(env, name));) {
		free(*slot);
		*slot = env->v[--env->n];
		env->v[env->n] = NULL;
	}
}

void u32s_add(struct u32s *s, uint32_t number)
{
	s->v = grown(s->v, s->n, &s->cap, sizeof(uint32_t));
	s->v[s->n++] = number;
}

bool u32s_has(const struct u32s *s, uint32_t number)
{
	for (uint32_t i = 0; i < s->n; i++)
		if (s->v[i] == number)
			return true;
	return false;
}

void u32s_free(struct u32s *s)
{
	free(s->v);
	*s = (struct u32s){ 0 };
}
