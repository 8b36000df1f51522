#include "core/model/tuning.h"

#include <ctype.h>

#include "core/text/quantity.h"

enum { BIND_ID_MAX = 8191, BIND_LIST_MAX = 8192 };

SCHEMA(tuning, TUNING)

static const struct bind_word {
	const char *name, *brief;
	enum bind_kind kind;
	bool cpu, memory;
} bind_words[] = {
	{ "none", "no", PIN_NONE, true, true },
	{ "threads", "thread", PIN_THREADS, true },
	{ "cores", "core", PIN_CORES, true },
	{ "sockets", "socket", PIN_SOCKETS, true },
	{ "ldoms", "ldom", PIN_LDOMS, true },
	{ "rank_ldom", NULL, PIN_LDOMS, true },
	{ "rank", NULL, PIN_RANK, true, true },
	{ "local", NULL, PIN_LOCAL, false, true },
	{ "map_cpu", NULL, PIN_LISTED, true },
	{ "mask_cpu", NULL, PIN_LISTED, true },
	{ "map_ldom", NULL, PIN_LISTED_LDOMS, true },
	{ "mask_ldom", NULL, PIN_LISTED_LDOMS, true },
	{ "map_mem", NULL, PIN_LISTED, false, true },
	{ "mask_mem", NULL, PIN_LISTED, false, true },
};

static bool parse_mask(const char *text, size_t len, struct bitmap *mask)
{
	static const char digits[] = "0123456789abcdef";

	if (len > 2 && !strncasecmp(text, "0x", 2)) {
		text += 2;
		len -= 2;
	}
	if (len > (BIND_ID_MAX + 1) / 4)
		return false;
	for (size_t i = 0; i < len; i++) {
		const char *digit = strchr(
			digits, tolower((unsigned char)text[len - 1 - i]));

		if (!digit)
			return false;
		for (int bit = 0; bit < 4; bit++)
			if ((digit - digits) >> bit & 1)
				bit_set(mask, 4 * i + bit);
	}
	return bitmap_count(mask);
}

static bool parse_id(const char *text, size_t len, struct bitmap *mask)
{
	char *end;
	unsigned long id =
		strtoul(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((unsigned char)*text) || end != text + len ||
	    id > BIND_ID_MAX)
		return false;
	bit_set(mask, id);
	return true;
}

/* ID or MASK, perhaps with *COUNT. */
static int add_item(struct binding *b, const char *item, bool is_mask,
		    struct err *err)
{
	size_t len = strcspn(item, "*");
	struct bitmap mask = { 0 };
	uint64_t count = 1;
	int rc = item[len] ? parse_number(item + len + 1, BIND_LIST_MAX, &count,
					  err)
			   : 0;

	if (rc == 0 &&
	    (!count || !(is_mask ? parse_mask : parse_id)(item, len, &mask)))
		rc = err_set(err, "\"%s\" is not %s, below %d", item,
			     is_mask ? "a hexadecimal mask of some ids"
				     : "an id",
			     BIND_ID_MAX + 1);
	if (rc == 0 && b->masks.n + count > BIND_LIST_MAX)
		rc = err_set(err, "the list has more than %d items",
			     BIND_LIST_MAX);
	while (rc == 0 && count--) {
		struct bitmap *copy = NEW(struct bitmap);

		bitmap_assign(copy, &mask);
		vec_add(&b->masks, copy);
	}
	bitmap_free(&mask);
	return rc;
}

static bool set_flag(struct binding *b, const char *word, bool memory)
{
	if (list_has("v,verbose", word))
		b->verbose = true;
	else if (list_has("q,quiet", word))
		b->verbose = false;
	else if (memory && list_has("p,prefer", word))
		b->prefer = true;
	else
		return false;
	return true;
}

static const struct bind_word *find_word(const char *word, bool memory)
{
	char *name = xstrndup(word, strcspn(word, ":="));
	const struct bind_word *found = NULL;

	for (const struct bind_word *w = bind_words;
	     w < bind_words + LEN(bind_words); w++)
		if ((memory ? w->memory : w->cpu) &&
		    (str_ieq(name, w->name) || str_ieq(name, w->brief)))
			found = w;
	free(name);
	return found;
}

static int unknown_word(const char *word, bool memory, struct err *err)
{
	struct buf known = { 0 };

	for (const struct bind_word *w = bind_words;
	     w < bind_words + LEN(bind_words); w++)
		if (memory ? w->memory : w->cpu)
			buf_printf(&known, "%s%s, ", w->name,
				   w->kind >= PIN_LISTED ? ":LIST" : "");
	err_set(err, "\"%s\" is none of %s%sverbose or quiet", word, known.p,
		memory ? "prefer, " : "");
	buf_free(&known);
	return -1;
}

int binding_parse(const char *text, bool memory, struct binding *b,
		  struct err *err)
{
	struct strs words = { 0 };
	bool is_mask = false;
	int rc = 0;

	*b = (struct binding){ 0 };
	strs_split(&words, text, ",");
	for (uint32_t i = 0; rc == 0 && i < words.n; i++) {
		const char *word = words.v[i], *list = strpbrk(word, ":=");
		const struct bind_word *w = find_word(word, memory);

		if (set_flag(b, word, memory))
			continue;
		if (!w && b->masks.n) {
			rc = add_item(b, word, is_mask, err);
		} else if (!w || (w->kind >= PIN_LISTED) != (list != NULL)) {
			rc = unknown_word(word, memory, err);
		} else {
			binding_free(b);
			b->kind = w->kind;
			is_mask = str_after(w->name, "mask");
			rc = list ? add_item(b, list + 1, is_mask, err) : 0;
		}
	}
	strs_free(&words);
	return rc;
}

void binding_free(struct binding *b)
{
	EACH (struct bitmap, mask, &b->masks) {
		bitmap_free(mask);
		free(mask);
	}
	vec_free(&b->masks);
}

void mask_print(struct buf *out, const struct bitmap *mask, uint32_t width)
{
	BIT_EACH (i, mask)
		width = MAX(width, (uint32_t)i + 1);
	buf_adds(out, "0x");
	for (uint32_t digit = MAX(DIV_UP(width, 4), 1); digit--;) {
		unsigned value = 0;

		for (int bit = 0; bit < 4; bit++)
			value |= bit_test(mask, 4 * digit + bit) << bit;
		buf_addc(out, "0123456789ABCDEF"[value]);
	}
}

struct tuning tuning_of_step(const struct tuning *step,
			     const struct tuning *job)
{
	struct tuning t = *step;

	t.mem_bind = t.mem_bind ?: job->mem_bind;
	t.sample_seconds = t.sample_seconds ?: job->sample_seconds;
	t.profile = t.profile ?: job->profile;
	t.oom_kills_step = t.oom_kills_step ?: job->oom_kills_step;
	return t;
}

static int bind_parse(const struct type *type, void *member, const char *text,
		      struct err *err)
{
	struct binding b;
	int rc = binding_parse(text, type == &type_mem_bind, &b, err);

	binding_free(&b);
	return rc < 0 ? -1 : type_text.parse(&type_text, member, text, err);
}

static void bind_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	type_text.print(&type_text, member, out);
}

static int hint_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	if (list_has("compute_bound,memory_bound,nomultithread", text))
		*(uint32_t *)member = 1;
	else if (str_ieq(text, "multithread"))
		*(uint32_t *)member = 0;
	else
		return err_set(
			err,
			"\"%s\" is none of compute_bound, memory_bound, multithread or nomultithread",
			text);
	return 0;
}

static void hint_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	if (*(const uint32_t *)member == 1)
		buf_adds(out, "nomultithread");
}

static int mpi_parse(const struct type *type, void *member, const char *text,
		     struct err *err)
{
	if (!*text) {
		*(uint8_t *)member = MPI_ANY;
		return 0;
	}
	if (str_after(text, "pmix_v"))
		text = "pmix";
	else if (list_has("pmi,pmi1,cray_shasta", text))
		text = "pmi2";
	else if (str_ieq(text, "openmpi"))
		text = "none";
	return choice_parse(type, member, text, err);
}

static int profile_parse(const struct type *type UNUSED, void *member,
			 const char *text, struct err *err)
{
	if (!list_has("all,task,none", text))
		return err_set(
			err,
			"\"%s\" is none of all, task or none; only what tasks use is measured",
			text);
	*(uint8_t *)member = str_ieq(text, "none") ? NO : YES;
	return 0;
}

static void profile_print(const struct type *type UNUSED, const void *member,
			  struct buf *out)
{
	if (*(const uint8_t *)member)
		buf_adds(out,
			 *(const uint8_t *)member == YES ? "task" : "none");
}

/* The other kinds of sample are never taken, so their intervals say nothing. */
static int sampling_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, text, ",");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++) {
		char *kind = items.v[i], *equals = strchr(kind, '=');
		uint32_t seconds;

		if (equals)
			*equals = '\0';
		if (equals &&
		    !list_has("task,energy,network,filesystem,lustre", kind))
			rc = err_set(
				err,
				"\"%s\" is not a kind of sample; write task=SECONDS",
				kind);
		else
			rc = parse_u32(equals ? equals + 1 : kind, &seconds,
				       err);
		if (rc == 0 && (!equals || str_ieq(kind, "task")))
			*(uint32_t *)member = seconds ?: INFINITE;
	}
	strs_free(&items);
	return rc;
}

static void sampling_print(const struct type *type UNUSED, const void *member,
			   struct buf *out)
{
	uint32_t seconds = *(const uint32_t *)member;

	if (seconds)
		buf_addu(out, seconds == INFINITE ? 0 : seconds);
}

static int oom_kills_parse(const struct type *type UNUSED, void *member,
			   const char *text, struct err *err)
{
	return type_answer.parse(&type_answer, member, text ?: "yes", err);
}

static void oom_kills_print(const struct type *type UNUSED, const void *member,
			    struct buf *out)
{
	type_answer.print(&type_answer, member, out);
}

static const char *const mpi_names[] = { "",	 "none", "pmi2",
					 "pmix", "list", NULL };

const struct type type_cpu_bind = { bind_parse, bind_print };
const struct type type_mem_bind = { bind_parse, bind_print };
const struct type type_hint = { hint_parse, hint_print };
const struct type type_mpi = { mpi_parse, choice_print, .names = mpi_names };
const struct type type_profile = { profile_parse, profile_print };
const struct type type_sampling = { sampling_parse, sampling_print };
const struct type type_oom_kills = { oom_kills_parse, oom_kills_print,
				     TAKES_OPTIONAL };
