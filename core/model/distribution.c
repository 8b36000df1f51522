#include "core/model/distribution.h"

#include "core/base/vec.h"
#include "core/text/quantity.h"

/* Reads one level's method, if it is among the allowed ones. */
static bool read_level(const char *word, const char *allowed, enum spread *out)
{
	static const char *const names[] = {
		[SPREAD_DEFAULT] = "*",		  [SPREAD_BLOCK] = "block",
		[SPREAD_CYCLIC] = "cyclic",	  [SPREAD_PLANE] = "plane",
		[SPREAD_ARBITRARY] = "arbitrary", [SPREAD_FCYCLIC] = "fcyclic"
	};

	for (size_t i = 0; i < LEN(names); i++)
		if (str_ieq(word, names[i]))
			*out = i;
	return list_has(allowed, word);
}

static bool read_levels(const char *text, struct distribution *d)
{
	const char *size = str_after(text, "plane=");
	struct strs words = { 0 };
	uint64_t plane = 0;
	bool valid;

	if (size) {
		valid = scan_number(&size, UINT32_MAX, &plane) && plane &&
			!*size;
		d->nodes = SPREAD_PLANE;
		d->plane = plane;
		return valid;
	}
	strs_split(&words, text, ":");
	valid = words.n && words.n <= 3 &&
		read_level(words.v[0], "*,block,cyclic,arbitrary", &d->nodes);
	for (uint32_t i = 1; valid && i < words.n; i++)
		valid = read_level(words.v[i], "*,block,cyclic,fcyclic",
				   i == 1 ? &d->sockets : &d->cores);
	strs_free(&words);
	return valid;
}

int distribution_parse(const char *text, struct distribution *d,
		       struct err *err)
{
	struct strs parts = { 0 };
	bool valid = true;

	*d = (struct distribution){ 0 };
	strs_split(&parts, text, ",");
	for (uint32_t i = 0; i < parts.n; i++) {
		if (list_has("pack,nopack", parts.v[i]))
			d->pack = str_ieq(parts.v[i], "pack");
		else
			valid &= i == 0 && read_levels(parts.v[i], d);
	}
	strs_free(&parts);
	return valid ? 0
		     : err_set(err,
			       "\"%s\" is not a distribution, like block, cyclic, plane=4, arbitrary or block:cyclic,Pack",
			       text);
}

static int parse(const struct type *type, void *member, const char *text,
		 struct err *err)
{
	struct distribution d;

	return distribution_parse(text, &d, err) < 0
		       ? -1
		       : type_text.parse(type, member, text, err);
}

static void print(const struct type *type, const void *member, struct buf *out)
{
	type_text.print(type, member, out);
}

const struct type type_distribution = { parse, print };
