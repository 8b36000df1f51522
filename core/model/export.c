#include "core/model/export.h"

/* Quotes guard a comma, and stay in the value, as they do in Slurm. */
static void split(struct strs *items, const char *p)
{
	while (*p) {
		char quote = 0;
		size_t n = 0;

		for (; p[n] && (quote || p[n] != ','); n++)
			if (p[n] == quote)
				quote = 0;
			else if (!quote && (p[n] == '"' || p[n] == '\''))
				quote = p[n];
		strs_give(items, xstrndup(p, n));
		p += n + (p[n] != '\0');
	}
}

static bool is_named(const struct strs *items, const char *var)
{
	size_t n = strcspn(var, "=");

	EACH (const char, item, items)
		if (strncmp(item, var, n) == 0 && !item[n])
			return true;
	return false;
}

void export_choose(struct strs *out, char *const *env, const char *list)
{
	bool all = !list || list_has(list, "ALL");
	struct strs items = { 0 };

	split(&items, list ?: "");
	for (; *env; env++)
		if (all || str_after(*env, "SLURM_") || is_named(&items, *env))
			strs_add(out, *env);
	EACH (const char, item, &items)
		if (*item != '=' && strchr(item, '='))
			env_put(out, item);
	strs_free(&items);
}

bool export_wants_login(const char *list)
{
	return list && !list_has(list, "ALL") && !list_has(list, "NIL");
}
