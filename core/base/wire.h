/* core/base/wire.h - records: one list of members gives a struct, its encoding
 * for the network and the disk, its copy and its release.
 *
 *	#define POINT(F) F(1, U32, x) F(2, STR, label)
 *	RECORD(point, POINT)		in a header: struct point, point_schema
 *	SCHEMA(point, POINT)		in one source file
 *
 * A struct that also has members which are not encoded says MEMBERS(POINT)
 * among them, and DECLARE(point) after it.
 *
 * A member is encoded as a varint key, (tag << 2 | must << 1 | sized), and a
 * varint that is its value or its length. Zero and NULL are left out, so zero
 * must mean "not given". Tags and the values of enums are stored on disk: add
 * new ones, and never change or reuse old ones. A reader skips a tag that it
 * does not know, unless the writer marked it MUST.
 */
#pragma once

#include "core/base/bitmap.h"
#include "core/base/buf.h"
#include "core/base/err.h"
#include "core/base/vec.h"

struct hash {
	uint8_t b[20];
};

enum { MUST = 1 << 15, WIRE_MAX_DEPTH = 16, WIRE_MAX_ITEMS = 1 << 20 };

/* Kinds of one width stand together, for the table in wire.c. */
enum wire_kind {
	W_BOOL,
	W_U8,
	W_U32,
	W_I32,
	W_U64,
	W_I64,
	W_REAL,
	W_STR,
	W_BYTES,
	W_HASH,
	W_BITS,
	W_U32S,
	W_STRS,
	W_EMBED,
	W_REC,
	W_LIST
};

#define CTYPE_BOOL bool
#define CTYPE_U8 uint8_t
#define CTYPE_U32 uint32_t
#define CTYPE_I32 int32_t
#define CTYPE_U64 uint64_t
#define CTYPE_I64 int64_t
#define CTYPE_REAL double
#define CTYPE_STR char *
#define CTYPE_BYTES struct buf
#define CTYPE_HASH struct hash
#define CTYPE_BITS struct bitmap
#define CTYPE_U32S struct u32s
#define CTYPE_STRS struct strs
#define CTYPE_EMBED(type) struct type /* a record, in place */
#define CTYPE_REC(type) struct type * /* an owned record, or NULL */
#define CTYPE_SHARED(type) \
	const struct type * /* a REC that others may have too */
#define CTYPE_LIST(type) struct vec /* of owned records */
#define W_EMBED(type) W_EMBED, .schema = type##_schema
#define W_REC(type) W_REC, .schema = type##_schema
#define W_SHARED(type) W_REC(type)
#define W_LIST(type) W_LIST, .schema = type##_schema

typedef const struct schema *schema_fn(void);

struct member {
	const char *name;
	uint16_t tag, offset;
	enum wire_kind kind;
	schema_fn *schema;
};

struct schema {
	const char *name;
	size_t size, n;
	const struct member *members;
};

#define WIRE_MEMBER(tag, kind, name) CTYPE_##kind name;
#define WIRE_ROW(number, type, member) \
	{ .name = #member, \
	  .tag = (number), \
	  .offset = offsetof(self, member), \
	  .kind = W_##type },
#define MEMBERS(list) list(WIRE_MEMBER)
#define DECLARE(name) schema_fn name##_schema;
#define RECORD(name, list) \
	struct name { \
		MEMBERS(list) \
	}; \
	DECLARE(name)
#define SCHEMA(name, list) \
	const struct schema *name##_schema(void) \
	{ \
		typedef struct name self; \
		static const struct member rows[] = { list(WIRE_ROW) }; \
		static const struct schema it = { #name, sizeof(self), \
						  LEN(rows), rows }; \
		return &it; \
	}

/* Appends the record's members. */
void wire_put(struct buf *out, schema_fn *schema, const void *record);
/* Appends the record as a member: one more item of a LIST with this tag. */
void wire_put_member(struct buf *out, uint32_t tag, schema_fn *schema,
		     const void *record);

/* Decodes untrusted bytes over a record. It needs wire_clear() either way. */
int wire_get(schema_fn *schema, void *record, const void *data, size_t len,
	     struct err *err);
/* The same into a new record; NULL on failure. */
void *wire_new(schema_fn *schema, const void *data, size_t len,
	       struct err *err);

/* Decodes the items of the LIST with this tag one at a time, and frees each
 * after its visit, which is quicker than holding them all. */
int wire_each(uint32_t tag, schema_fn *schema, const void *data, size_t len,
	      void (*visit)(void *item, void *arg), void *arg, struct err *err);

/* A walk over a record's members that leaves them encoded. */
struct wire_walk {
	const struct schema *schema;
	struct slice rest; /* not empty after the last step if it is damaged */
	/* What a step has found: */
	const struct member *member; /* NULL if it is unknown */
	struct slice all; /* with its key */
	struct slice value; /* NULL for a number */
	size_t last;
};

bool wire_step(struct wire_walk *w);

/* Sets the members of `to` that are not zero in `from`; lists are added to. */
void wire_merge(schema_fn *schema, void *to, const void *from);
NONNULL void *wire_dup(schema_fn *schema, const void *record);
void wire_clear(schema_fn *schema, void *record); /* frees and zeroes members */
void wire_clear_member(const struct member *m, void *record);
void wire_free(schema_fn *schema, void *record); /* accepts NULL */
void wire_free_all(schema_fn *schema, struct vec *records);

struct hash hash_bytes(const void *data, size_t len);
bool hash_is_set(const struct hash *hash);
