/* Sorting rows by columns. A row's keys are spelled once, as bytes whose plain
 * order is the wanted one, so that comparing two rows is a memcmp(). */
#include <endian.h>

#include "core/text/format.h"

/* A key, and right after it its piece, in the sorter's bytes. */
struct entry {
	size_t at;
	uint32_t key_len, piece_len;
};

/* A run of digits is led by its length, so that n2 comes before n10. */
static void put_hosts(struct buf *key, const char *text)
{
	for (const char *p = text; *p;) {
		size_t digits = strspn(p, "0123456789");

		if (!digits) {
			if (*p != '[')
				buf_addc(key, *p);
			p++;
			continue;
		}
		for (; digits > 1 && *p == '0'; digits--)
			p++;
		buf_addc(key, '0');
		buf_addc(key, (char)MIN(digits, 127));
		buf_add(key, p, digits);
		p += digits;
	}
}

static void put_key(struct buf *key, struct value v, bool descending)
{
	bool endless = v.kind == V_DURATION && v.number < 0;
	uint64_t number = htobe64((uint64_t)(endless ? INT64_MAX : v.number) ^
				  UINT64_C(1) << 63);
	size_t start = key->len;

	buf_add(key, &number, sizeof number);
	if (v.text && v.kind == V_HOSTS)
		put_hosts(key, v.text);
	else if (v.text)
		buf_adds(key, v.text);
	buf_addc(key, '\0');
	for (size_t i = start; descending && i < key->len; i++)
		key->p[i] = (char)~key->p[i];
}

void sorter_add(struct sorter *s, const void *row, struct style *style,
		const void *piece, size_t len)
{
	struct entry e = { .at = s->bytes.len, .piece_len = len };

	EACH (const struct column, c, s->keys)
		put_key(&s->bytes, field_get(c->field, row, style),
			c->descending);
	e.key_len = s->bytes.len - e.at;
	buf_add(&s->bytes, piece, len);
	buf_add(&s->entries, &e, sizeof e);
	s->n++;
}

/* No key is the start of another, since each of its parts ends in a NUL. */
static int compare(const void *pa, const void *pb, void *bytes)
{
	const struct entry *a = pa, *b = pb;

	return memcmp((char *)bytes + a->at, (char *)bytes + b->at,
		      MIN(a->key_len, b->key_len))
		       ?: CMP(a->at, b->at);
}

void sorter_sort(struct sorter *s)
{
	struct entry *all = (struct entry *)s->entries.p;
	uint32_t ordered = 1;

	while (ordered < s->n &&
	       compare(&all[ordered - 1], &all[ordered], s->bytes.p) < 0)
		ordered++;
	if (ordered < s->n)
		qsort_r(all, s->n, sizeof *all, compare, s->bytes.p);
}

const void *sorter_piece(const struct sorter *s, uint32_t i, size_t *len)
{
	const struct entry *e = (const struct entry *)s->entries.p + i;

	*len = e->piece_len;
	return s->bytes.p + e->at + e->key_len;
}

void sorter_free(struct sorter *s)
{
	buf_free(&s->bytes);
	buf_free(&s->entries);
	s->n = 0;
}

void rows_sort(struct vec *rows, const struct vec *keys, struct style *style)
{
	struct sorter s = { keys };

	EACH (const void, row, rows)
		sorter_add(&s, row, style, &row, sizeof row);
	sorter_sort(&s);
	for (uint32_t i = 0; i < s.n; i++) {
		size_t len;
		const void *piece = sorter_piece(&s, i, &len);

		memcpy(&rows->v[i], piece, len);
	}
	sorter_free(&s);
}
