/* Scripts and environments are stored once by hash, for as long as a job in
 * memory may need them. Only the recent ones' bytes stay in memory.
 */
#include "core/cluster/parts.h"

enum { CACHE_BYTES = 4 << 20 };

struct blob {
	struct hash hash;
	uint32_t users;
	struct cached *cached;
};

struct cached {
	struct link link;
	struct blob *blob;
	uint64_t
		batch; /* until this is committed, the bytes are nowhere else */
	struct buf bytes;
};

static void cache(struct cluster *c, struct blob *blob, const struct buf *bytes,
		  uint64_t batch)
{
	blob->cached = NEW(struct cached);
	*blob->cached = (struct cached){ .blob = blob, .batch = batch };
	buf_add(&blob->cached->bytes, bytes->p, bytes->len);
	list_append(&c->blob_cache, &blob->cached->link);
	c->blob_cache_bytes += bytes->len;
}

static void uncache(struct cluster *c, struct cached *cached)
{
	c->blob_cache_bytes -= cached->bytes.len;
	cached->blob->cached = NULL;
	list_remove(&c->blob_cache, &cached->link);
	buf_free(&cached->bytes);
	free(cached);
}

static struct blob *enter(struct cluster *c, const struct hash *hash)
{
	struct blob *blob = NEW(struct blob);

	blob->hash = *hash;
	map_put(&c->blobs, VAR_KEY(*hash), blob);
	return blob;
}

static void remove_blob(struct cluster *c, struct blob *blob)
{
	if (blob->cached)
		uncache(c, blob->cached);
	batch_put_blob(c->batch, &blob->hash, NULL);
	map_del(&c->blobs, VAR_KEY(blob->hash));
	free(blob);
}

struct hash blob_add(struct cluster *c, const struct buf *bytes)
{
	struct hash hash = { 0 };
	struct blob *blob;

	if (!bytes->len)
		return hash;
	hash = hash_bytes(bytes->p, bytes->len);
	blob = map_get(&c->blobs, VAR_KEY(hash));
	if (!blob) {
		blob = enter(c, &hash);
		cache(c, blob, bytes, c->batch->number);
		batch_put_blob(c->batch, &hash, bytes);
	}
	blob->users++;
	return hash;
}

void blob_keep(struct cluster *c, struct hash *hash)
{
	struct blob *blob = map_get(&c->blobs, VAR_KEY(*hash));

	if (blob)
		blob->users++;
	else
		*hash = (struct hash){ 0 };
}

void blob_drop(struct cluster *c, struct hash *hash)
{
	struct blob *blob = map_get(&c->blobs, VAR_KEY(*hash));

	if (blob && --blob->users == 0)
		remove_blob(c, blob);
	*hash = (struct hash){ 0 };
}

int blob_read(struct cluster *c, const struct hash *hash, struct buf *out,
	      struct err *err)
{
	struct blob *blob = map_get(&c->blobs, VAR_KEY(*hash));

	if (!blob)
		return 0;
	if (blob->cached) {
		buf_add(out, blob->cached->bytes.p, blob->cached->bytes.len);
		return 0;
	}
	if (c->host.read_blob(c->host.arg, hash, out, err) < 0)
		return -1;
	cache(c, blob, out, 0);
	return 0;
}

void blob_restore(struct cluster *c, const struct hash *hash)
{
	enter(c, hash);
}

void blobs_sweep(struct cluster *c)
{
	struct vec all = { 0 };

	map_values(&c->blobs, &all);
	EACH (struct blob, blob, &all)
		if (!blob->users)
			remove_blob(c, blob);
	vec_free(&all);
}

void blobs_trim(struct cluster *c)
{
	while (c->blob_cache_bytes > CACHE_BYTES) {
		struct cached *oldest =
			OWNER(c->blob_cache.first, struct cached, link);

		if (oldest->batch > c->committed)
			return;
		uncache(c, oldest);
	}
}

void blobs_free(struct cluster *c)
{
	for (struct link *link; (link = list_shift(&c->blob_cache));)
		uncache(c, OWNER(link, struct cached, link));
	map_free(&c->blobs, free);
}
