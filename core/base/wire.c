#include "core/base/wire.h"

#include <sodium.h>

enum { KEY_SIZED = 1, KEY_MUST = 2, VARINT_MAX = 10 };

/* Of a number or a hash, or of the pointer that another member begins with. */
static const uint8_t widths[] = {
	[W_BOOL] = 1,
	[W_U8] = 1,
	[W_U32... W_I32] = 4,
	[W_U64... W_REAL] = 8,
	[W_STR... W_BYTES] = sizeof(void *),
	[W_HASH] = sizeof(struct hash),
	[W_BITS... W_LIST] = sizeof(void *),
};

struct hash hash_bytes(const void *data, size_t len)
{
	struct hash hash;

	crypto_generichash(hash.b, sizeof hash.b, data, len, NULL, 0);
	return hash;
}

bool hash_is_set(const struct hash *hash)
{
	static const struct hash none;

	return memcmp(hash, &none, sizeof none) != 0;
}

/* Most members of most records are not given, so walks ask this first, and it
 * avoids branching on the kind. Text, records and containers all begin with a
 * pointer that is NULL until then. */
static inline bool is_unset(const struct schema *s, const struct member *m,
			    const void *record)
{
	static const uint8_t ones[2 * sizeof(uint64_t)] = {
		255, 255, 255, 255, 255, 255, 255, 255
	};
	const char *at = (const char *)record + m->offset;
	uint64_t word = 0, mask;

	if (m->kind == W_HASH || m->kind == W_EMBED)
		return false;
	/* A whole word is one load; the mask leaves only the member's bytes. */
	if (m->offset + sizeof word <= s->size)
		memcpy(&word, at, sizeof word);
	else
		memcpy(&word, at, widths[m->kind]);
	memcpy(&mask, ones + sizeof mask - widths[m->kind], sizeof mask);
	return !(word & mask);
}

/* Writing */

static size_t varint(uint8_t *p, uint64_t v)
{
	size_t n = 0;

	for (; v >= 0x80; v >>= 7)
		p[n++] = (uint8_t)(v | 0x80);
	p[n++] = (uint8_t)v;
	return n;
}

static void put_varint(struct buf *out, uint64_t v)
{
	buf_grew(out, varint((uint8_t *)buf_room(out, VARINT_MAX), v));
}

static inline void put_key(struct buf *out, uint32_t tag, bool sized,
			   uint64_t v)
{
	uint8_t *p = (uint8_t *)buf_room(out, (size_t)2 * VARINT_MAX);
	size_t n = varint(p, (tag & ~MUST) << 2 | (tag & MUST ? KEY_MUST : 0) |
				     sized);

	buf_grew(out, n + varint(p + n, v));
}

static void put_sized(struct buf *out, uint32_t tag, const void *p, size_t n)
{
	put_key(out, tag, true, n);
	buf_add(out, p, n);
}

/* Starts a member whose length is not known yet; returns where it starts. */
static size_t open_sized(struct buf *out, uint32_t tag)
{
	put_key(out, tag, true, 0);
	return out->len;
}

static void close_sized(struct buf *out, size_t start)
{
	size_t len = out->len - start;
	uint8_t head[VARINT_MAX];
	size_t n = varint(head, len);

	if (n > 1) {
		buf_fill(out, 0, n - 1);
		memmove(out->p + start + n - 1, out->p + start, len);
	}
	memcpy(out->p + start - 1, head, n);
}

void wire_put_member(struct buf *out, uint32_t tag, schema_fn *schema,
		     const void *record)
{
	size_t start = open_sized(out, tag);

	wire_put(out, schema, record);
	close_sized(out, start);
}

static uint64_t zigzag(int64_t v)
{
	return (uint64_t)v << 1 ^ (v < 0 ? UINT64_MAX : 0);
}

static uint64_t number_at(enum wire_kind kind, const void *at)
{
	uint64_t bits;

	switch (kind) {
	case W_BOOL:
	case W_U8:
		return *(const uint8_t *)at;
	case W_U32:
		return *(const uint32_t *)at;
	case W_I32:
		return zigzag(*(const int32_t *)at);
	case W_I64:
		return zigzag(*(const int64_t *)at);
	default:
		memcpy(&bits, at, sizeof bits);
		return bits;
	}
}

/* Writes a bitmap's words or a list's numbers as one run of varints. */
static void put_packed(struct buf *out, const struct member *m, const void *at)
{
	const struct bitmap *bits = at;
	const struct u32s *numbers = at;
	uint32_t n = m->kind == W_BITS ? bits->n : numbers->n;
	size_t start;

	if (!n)
		return;
	start = open_sized(out, m->tag);
	for (uint32_t i = 0; i < n; i++)
		put_varint(out,
			   m->kind == W_BITS ? bits->words[i] : numbers->v[i]);
	close_sized(out, start);
}

static void put_embedded(struct buf *out, const struct member *m,
			 const void *at)
{
	size_t before = out->len;
	size_t start = open_sized(out, m->tag);

	wire_put(out, m->schema, at);
	if (out->len == start)
		buf_cut(out, before);
	else
		close_sized(out, start);
}

/* For a member that is not is_unset(). */
static void put_one(struct buf *out, const struct member *m, const void *at)
{
	const struct buf *bytes = at;

	switch (m->kind) {
	case W_STR:
		put_sized(out, m->tag, *(char *const *)at,
			  strlen(*(char *const *)at));
		break;
	case W_BYTES:
		if (bytes->len)
			put_sized(out, m->tag, bytes->p, bytes->len);
		break;
	case W_HASH:
		if (hash_is_set(at))
			put_sized(out, m->tag, at, sizeof(struct hash));
		break;
	case W_BITS:
	case W_U32S:
		put_packed(out, m, at);
		break;
	case W_STRS:
		EACH (char, s, (const struct strs *)at)
			put_sized(out, m->tag, s, strlen(s));
		break;
	case W_EMBED:
		put_embedded(out, m, at);
		break;
	case W_REC:
		wire_put_member(out, m->tag, m->schema, *(void *const *)at);
		break;
	case W_LIST:
		EACH (void, item, (const struct vec *)at)
			wire_put_member(out, m->tag, m->schema, item);
		break;
	default:
		put_key(out, m->tag, false, number_at(m->kind, at));
	}
}

void wire_put(struct buf *out, schema_fn *schema, const void *record)
{
	const struct schema *s = schema();

	for (const struct member *m = s->members, *end = m + s->n; m < end; m++)
		if (!is_unset(s, m, record))
			put_one(out, m, (const char *)record + m->offset);
}

/* Reading. Failure sticks, and later reads yield zero. */

struct rd {
	const uint8_t *p;
	size_t left;
	bool bad;
};

/* Bounds the memory that a small hostile message can ask for. */
struct budget {
	uint32_t depth, items;
	struct err *err;
};

/* Borrows the next n bytes; NULL if there are fewer. */
static const uint8_t *rd_take(struct rd *r, uint64_t n)
{
	const uint8_t *p = r->p;

	if (r->bad || n > r->left) {
		r->bad = true;
		return NULL;
	}
	r->p += n;
	r->left -= n;
	return p;
}

static inline uint64_t rd_varint(struct rd *r)
{
	uint64_t v = 0;

	for (size_t i = 0, n = r->bad ? 0 : MIN(r->left, VARINT_MAX); i < n;
	     i++) {
		v |= (uint64_t)(r->p[i] & 0x7f) << 7 * i;
		if (r->p[i] < 0x80) {
			r->p += i + 1;
			r->left -= i + 1;
			return v;
		}
	}
	r->bad = true;
	return 0;
}

static bool get_number(enum wire_kind kind, void *at, uint64_t v)
{
	int64_t signed_v = (int64_t)(v >> 1 ^ -(v & 1));

	switch (kind) {
	case W_BOOL:
		*(bool *)at = v != 0;
		return true;
	case W_U8:
		*(uint8_t *)at = (uint8_t)v;
		return v <= UINT8_MAX;
	case W_U32:
		*(uint32_t *)at = (uint32_t)v;
		return v <= UINT32_MAX;
	case W_I32:
		*(int32_t *)at = (int32_t)signed_v;
		return v <= UINT32_MAX;
	case W_I64:
		*(int64_t *)at = signed_v;
		return true;
	case W_U64:
	case W_REAL:
		memcpy(at, &v, sizeof v);
		return true;
	default:
		return false;
	}
}

static void get_bitmap(struct bitmap *bits, struct rd *r)
{
	bits->words = xrealloc(bits->words, r->left * sizeof *bits->words);
	for (bits->n = 0; r->left && !r->bad;)
		bits->words[bits->n++] = rd_varint(r);
}

static int get_record(schema_fn *schema, void *record, struct rd *r,
		      struct budget *budget);

static int get_nested(const struct member *m, void *at, struct rd *r,
		      struct budget *budget)
{
	void *record = at;

	if (m->kind == W_LIST) {
		record = xcalloc(1, m->schema()->size);
		vec_add(at, record);
	} else if (m->kind == W_REC) {
		if (!*(void **)at)
			*(void **)at = xcalloc(1, m->schema()->size);
		record = *(void **)at;
	}
	return get_record(m->schema, record, r, budget);
}

static char *get_text(const struct rd *r)
{
	char *text = xrealloc(NULL, r->left + 1);

	memcpy(text, r->p, r->left);
	text[r->left] = '\0';
	return text;
}

static bool get_flat(const struct member *m, void *at, struct rd *r)
{
	const char *p = (const char *)r->p;

	switch (m->kind) {
	case W_STR:
		free(*(char **)at);
		*(char **)at = get_text(r);
		return !memchr(p, 0, r->left);
	case W_STRS:
		strs_give(at, get_text(r));
		return !memchr(p, 0, r->left);
	case W_BYTES:
		buf_cut(at, 0);
		buf_add(at, p, r->left);
		return true;
	case W_HASH:
		if (r->left != sizeof(struct hash))
			return false;
		memcpy(at, p, r->left);
		return true;
	case W_BITS:
		get_bitmap(at, r);
		return !r->bad;
	case W_U32S:
		while (r->left && !r->bad)
			u32s_add(at, (uint32_t)rd_varint(r));
		return !r->bad;
	default:
		return false;
	}
}

/* Members mostly come in order, so the search starts at the last one found. */
static const struct member *find_member(const struct schema *s, uint64_t tag,
					size_t *last)
{
	for (size_t tried = 0, i = *last; tried < s->n; tried++) {
		if ((s->members[i].tag & (MUST - 1U)) == tag) {
			*last = i;
			return &s->members[i];
		}
		if (++i == s->n)
			i = 0;
	}
	return NULL;
}

static int get_record(schema_fn *schema, void *record, struct rd *r,
		      struct budget *budget)
{
	const struct schema *s = schema();
	struct err *err = budget->err;
	size_t last = 0;

	if (++budget->depth > WIRE_MAX_DEPTH)
		return err_set(err, "%s is nested too deeply", s->name);
	while (r->left) {
		uint64_t key = rd_varint(r), v = rd_varint(r);
		struct rd value = { key & KEY_SIZED ? rd_take(r, v) : NULL, v,
				    false };
		const struct member *m = find_member(s, key >> 2, &last);
		void *at;

		if (r->bad)
			return err_set(err, "%s is cut short", s->name);
		if (!m && key & KEY_MUST)
			return err_set(
				err,
				"%s uses a feature of a newer release; upgrade this host",
				s->name);
		if (!m)
			continue;
		if ((m->kind == W_LIST || m->kind == W_STRS) &&
		    ++budget->items > WIRE_MAX_ITEMS)
			return err_set(err, "%s has too many items", s->name);
		at = (char *)record + m->offset;
		if (value.p && m->schema) {
			if (get_nested(m, at, &value, budget) < 0)
				return -1;
		} else if (!(value.p ? get_flat(m, at, &value)
				     : get_number(m->kind, at, v))) {
			return err_set(err, "%s has a damaged %s", s->name,
				       m->name);
		}
	}
	budget->depth--;
	return 0;
}

int wire_get(schema_fn *schema, void *record, const void *data, size_t len,
	     struct err *err)
{
	return get_record(schema, record, &(struct rd){ data, len, false },
			  &(struct budget){ .err = err });
}

void *wire_new(schema_fn *schema, const void *data, size_t len, struct err *err)
{
	void *record = xcalloc(1, schema()->size);

	if (wire_get(schema, record, data, len, err) == 0)
		return record;
	wire_free(schema, record);
	return NULL;
}

int wire_each(uint32_t tag, schema_fn *schema, const void *data, size_t len,
	      void (*visit)(void *item, void *arg), void *arg, struct err *err)
{
	for (struct rd r = { data, len, false }; r.left;) {
		uint64_t key = rd_varint(&r), size = rd_varint(&r);
		const uint8_t *bytes =
			key & KEY_SIZED ? rd_take(&r, size) : NULL;
		void *item;

		if (r.bad)
			return err_set(err, "a list of %s is cut short",
				       schema()->name);
		if (!bytes || key >> 2 != tag)
			continue;
		item = wire_new(schema, bytes, size, err);
		if (!item)
			return -1;
		visit(item, arg);
		wire_free(schema, item);
	}
	return 0;
}

bool wire_step(struct wire_walk *w)
{
	struct rd r = { (const uint8_t *)w->rest.p, w->rest.len, false };
	uint64_t key = rd_varint(&r), size = rd_varint(&r);
	const char *value =
		key & KEY_SIZED ? (const char *)rd_take(&r, size) : NULL;

	if (r.bad)
		return false;
	w->member = find_member(w->schema, key >> 2, &w->last);
	w->all = (struct slice){ w->rest.p, w->rest.len - r.left };
	w->value = (struct slice){ value, value ? size : 0 };
	w->rest = (struct slice){ (const char *)r.p, r.left };
	return true;
}

/* Copying and freeing */

void wire_merge(schema_fn *schema, void *to, const void *from)
{
	struct buf bytes = { 0 };
	struct err err;

	buf_room(&bytes, 512);
	wire_put(&bytes, schema, from);
	if (wire_get(schema, to, bytes.p, bytes.len, &err) < 0)
		abort();
	buf_free(&bytes);
}

void *wire_dup(schema_fn *schema, const void *record)
{
	void *copy = xcalloc(1, schema()->size);

	wire_merge(schema, copy, record);
	return copy;
}

static void clear_one(const struct member *m, void *at)
{
	switch (m->kind) {
	case W_STR:
		str_set(at, NULL);
		break;
	case W_BYTES:
		buf_free(at);
		break;
	case W_BITS:
		bitmap_free(at);
		break;
	case W_U32S:
		u32s_free(at);
		break;
	case W_STRS:
		strs_free(at);
		break;
	case W_EMBED:
		wire_clear(m->schema, at);
		break;
	case W_REC:
		wire_free(m->schema, *(void **)at);
		*(void **)at = NULL;
		break;
	case W_LIST:
		wire_free_all(m->schema, at);
		break;
	default:
		memset(at, 0, widths[m->kind]);
	}
}

void wire_clear_member(const struct member *m, void *record)
{
	clear_one(m, (char *)record + m->offset);
}

void wire_clear(schema_fn *schema, void *record)
{
	const struct schema *s = schema();

	for (const struct member *m = s->members, *end = m + s->n; m < end; m++)
		if (!is_unset(s, m, record))
			clear_one(m, (char *)record + m->offset);
}

void wire_free(schema_fn *schema, void *record)
{
	if (record)
		wire_clear(schema, record);
	free(record);
}

void wire_free_all(schema_fn *schema, struct vec *records)
{
	EACH (void, record, records)
		wire_free(schema, record);
	vec_free(records);
}
