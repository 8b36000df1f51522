#include "core/model/license.h"

#include "core/text/quantity.h"
#include "core/text/words.h"

SCHEMA(license, LICENSE)

/* Cuts the count off NAME[:COUNT]. */
static int split_item(char *item, uint32_t *count, struct err *err)
{
	char *mark = strpbrk(item, ":*=");
	const char *p = mark ? mark + 1 : "1";
	uint64_t number;

	if (mark == item || !scan_number(&p, INT32_MAX, &number) || *p)
		return err_code(
			err, E_INVALID_LICENSES,
			"\"%s\" is not a licence with a count, like matlab:2",
			item);
	if (mark)
		*mark = '\0';
	*count = number;
	return 0;
}

static int index_of(const struct site *site, const char *name)
{
	for (uint32_t i = 0; i < site->licenses.n; i++)
		if (str_eq(((const struct license *)site->licenses.v[i])->name,
			   name))
			return (int)i;
	return -1;
}

static int by_name(const void *a, const void *b, void *arg UNUSED)
{
	return strcmp(((const struct license *)a)->name,
		      ((const struct license *)b)->name);
}

static int define(struct site *site, char *item, struct err *err)
{
	struct license *license;
	uint32_t count;

	if (split_item(item, &count, err) < 0)
		return -1;
	if (index_of(site, item) >= 0)
		return err_set(err, "%s is named twice", item);
	license = NEW(struct license);
	*license = (struct license){ .name = xstrdup(item), .total = count };
	vec_add(&site->licenses, license);
	return 0;
}

int licenses_build(struct site *site, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, site->conf.licenses, ",;");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++)
		rc = define(site, items.v[i], err);
	strs_free(&items);
	vec_sort(&site->licenses, by_name, NULL);
	return rc < 0 ? err_wrap(err, "Licenses") : 0;
}

static int unknown(const struct site *site, const char *name, struct err *err)
{
	struct speller speller = { .typed = name };

	EACH (const struct license, license, &site->licenses)
		speller_try(&speller, license->name);
	err_code(err, E_INVALID_LICENSES, "the cluster has no licence %s",
		 name);
	return speller_suggest(&speller, "", err);
}

static int count_item(const struct site *site, char *item, struct u32s *counts,
		      struct err *err)
{
	const struct license *license;
	uint32_t count;
	int i;

	if (split_item(item, &count, err) < 0)
		return -1;
	i = index_of(site, item);
	if (i < 0)
		return unknown(site, item, err);
	license = site->licenses.v[i];
	while (!counts->v || counts->n < site->licenses.n)
		u32s_add(counts, 0);
	counts->v[i] = MIN(counts->v[i] + count, INT32_MAX);
	if (counts->v[i] > license->total)
		return err_code(
			err, E_INVALID_LICENSES,
			"that is %u licences of %s, and the cluster has %u",
			counts->v[i], item, license->total);
	return 0;
}

int licenses_parse(const struct site *site, const char *text,
		   struct u32s *counts, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, text, ",;");
	EACH (char, item, &items)
		if (count_item(site, item, counts, err) < 0)
			rc = -1;
	strs_free(&items);
	return rc;
}

void job_licenses(const struct site *site, const struct job *j,
		  struct u32s *counts)
{
	struct err err;

	/* A licence that has left the configuration is no longer counted. */
	licenses_parse(site, j->spec->licenses, counts, &err);
}

void licenses_book(struct site *site, const struct job *j, int sign)
{
	struct u32s counts = { 0 };

	job_licenses(site, j, &counts);
	for (uint32_t i = 0; i < counts.n; i++) {
		struct license *license = site->licenses.v[i];

		license->used += sign * counts.v[i];
		if (j->spec->reservation && counts.v[i])
			amount_in(&license->uses, j->spec->reservation)
				->count += (int64_t)sign * counts.v[i];
	}
	u32s_free(&counts);
}
