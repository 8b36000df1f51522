#include "core/cluster/journal.h"

#include <endian.h>

SCHEMA(epoch_head, EPOCH_HEAD)

/* Before each record. One that is torn or damaged ends its file. */
struct record_head {
	uint32_t length; /* little-endian */
	struct hash hash;
};

static void put_record(struct buf *out, schema_fn *schema, const void *record)
{
	struct record_head head;

	buf_fill(out, 0, sizeof head);
	wire_put(out, schema, record);
	head.length = htole32(out->len - sizeof head);
	head.hash = hash_bytes(out->p + sizeof head, out->len - sizeof head);
	memcpy(out->p, &head, sizeof head);
}

/* Reads the record at *offset and steps past it; 0 if no whole one is there. */
static int get_record(const struct shelf *shelf, uint64_t epoch,
		      uint64_t *offset, schema_fn *schema, void *record,
		      struct err *err)
{
	struct record_head head;
	struct buf bytes = { 0 };
	struct hash hash;
	int rc = shelf->read(shelf->arg, epoch, *offset, sizeof head, &bytes,
			     err);

	if (rc == 0 && bytes.len == sizeof head) {
		memcpy(&head, bytes.p, sizeof head);
		buf_cut(&bytes, 0);
		rc = shelf->read(shelf->arg, epoch, *offset + sizeof head,
				 le32toh(head.length), &bytes, err);
		hash = hash_bytes(buf_str(&bytes), bytes.len);
		if (rc == 0 && memcmp(&hash, &head.hash, sizeof hash) == 0) {
			*offset += sizeof head + bytes.len;
			rc = wire_get(schema, record, bytes.p, bytes.len, err) <
					     0
				     ? -1
				     : 1;
		}
	}
	buf_free(&bytes);
	return rc;
}

/* `offset` gets where the epoch's batches start. */
static int get_seal(const struct shelf *shelf, uint64_t epoch, uint64_t *seal,
		    uint64_t *offset, struct err *err)
{
	struct epoch_head head = { 0 };
	int found;

	*offset = 0;
	found = get_record(shelf, epoch, offset, epoch_head_schema, &head, err);
	*seal = head.seal;
	wire_clear(epoch_head_schema, &head);
	return found;
}

int journal_head(const struct shelf *shelf, uint64_t epoch,
		 struct epoch_head *head, struct err *err)
{
	return get_record(shelf, epoch, &(uint64_t){ 0 }, epoch_head_schema,
			  head, err);
}

/* Finds the newest epoch that starts no later than our store ends. */
static enum journal_result find_place(struct journal *j, struct err *err)
{
	uint64_t epoch, seal;

	if (j->shelf.newest(j->shelf.arg, &epoch, err) < 0)
		return JOURNAL_FAILED;
	if (!epoch)
		return JOURNAL_OK;
	for (; epoch; epoch--) {
		int found = get_seal(&j->shelf, epoch, &seal, &j->offset, err);

		if (found < 0)
			return JOURNAL_FAILED;
		if (!found)
			break;
		if (seal <= j->applied) {
			j->epoch = epoch;
			return JOURNAL_OK;
		}
	}
	return JOURNAL_GAP;
}

static int get_batch(const struct journal *j, uint64_t epoch, uint64_t *offset,
		     struct batch *b, struct err *err)
{
	wire_clear(batch_schema, b);
	return get_record(&j->shelf, epoch, offset, batch_schema, b, err);
}

/* Applies the epoch's batches up to the seal; with none, all but the last. */
static enum journal_result apply_epoch(struct journal *j, const uint64_t *seal,
				       struct err *err)
{
	enum journal_result result = JOURNAL_OK;
	struct batch b = { 0 }, next = { 0 };
	uint64_t end = j->offset;
	int more = get_batch(j, j->epoch, &end, &b, err);

	while (more > 0 && !(seal && b.number > *seal)) {
		uint64_t after = end;

		more = get_batch(j, j->epoch, &end, &next, err);
		if (more < 0 || (!more && !seal))
			break;
		if (b.number > j->applied + 1)
			result = JOURNAL_GAP;
		else if (b.number > j->applied && j->apply(j->arg, &b, err) < 0)
			result = JOURNAL_FAILED;
		if (result != JOURNAL_OK)
			break;
		j->applied = MAX(j->applied, b.number);
		j->offset = after;
		wire_clear(batch_schema, &b);
		b = next;
		next = (struct batch){ 0 };
	}
	wire_clear(batch_schema, &b);
	wire_clear(batch_schema, &next);
	return more < 0 ? JOURNAL_FAILED : result;
}

enum journal_result journal_follow(struct journal *j, struct err *err)
{
	uint64_t seal, start;
	int here = j->epoch ? get_seal(&j->shelf, j->epoch, &seal, &start, err)
			    : 0;
	enum journal_result result = JOURNAL_OK;

	if (here < 0)
		return JOURNAL_FAILED;
	if (!here) {
		j->epoch = 0;
		result = find_place(j, err);
	}
	while (result == JOURNAL_OK && j->epoch) {
		int sealed =
			get_seal(&j->shelf, j->epoch + 1, &seal, &start, err);

		result = sealed < 0
				 ? JOURNAL_FAILED
				 : apply_epoch(j, sealed ? &seal : NULL, err);
		if (result != JOURNAL_OK || !sealed)
			break;
		if (j->applied < seal)
			return JOURNAL_GAP;
		j->epoch++;
		j->offset = start;
	}
	return result;
}

/* The last whole batch of the epoch that we have followed to its end. */
static int find_seal(const struct journal *j, uint64_t *seal, struct err *err)
{
	uint64_t offset = j->offset;
	struct batch b = { 0 };
	int more = 0;

	*seal = j->applied;
	while (j->epoch &&
	       (more = get_batch(j, j->epoch, &offset, &b, err)) > 0)
		*seal = MAX(*seal, b.number);
	wire_clear(batch_schema, &b);
	return more;
}

enum journal_result journal_lead(struct journal *j, uint64_t ended,
				 const char *name, struct err *err)
{
	struct epoch_head head = { (char *)name };
	enum journal_result result = journal_follow(j, err);
	struct buf bytes = { 0 };
	uint64_t newest;
	int won;

	if (result != JOURNAL_OK)
		return result;
	if (j->epoch != ended)
		return JOURNAL_LOST;
	if ((ended && j->shelf.fence(j->shelf.arg, ended, err) < 0) ||
	    find_seal(j, &head.seal, err) < 0)
		return JOURNAL_FAILED;
	put_record(&bytes, epoch_head_schema, &head);
	won = j->shelf.claim(j->shelf.arg, ended + 1, &bytes, err);
	buf_free(&bytes);
	if (won < 0 || j->shelf.newest(j->shelf.arg, &newest, err) < 0)
		return JOURNAL_FAILED;
	/* After a long sleep, the number may be one that was used and cleared.
	 */
	if (!won || newest != ended + 1)
		return JOURNAL_LOST;
	result = journal_follow(j, err);
	return result == JOURNAL_OK && j->epoch != newest ? JOURNAL_LOST
							  : result;
}

int journal_confirm(struct journal *j, struct err *err)
{
	int leads = j->shelf.touch(j->shelf.arg, j->epoch, err);

	if (!leads)
		return err_set(err, "the other controller has taken over");
	return leads < 0 ? -1 : 0;
}

int journal_append(struct journal *j, const struct batch *b, struct err *err)
{
	struct buf bytes = { 0 };
	int rc;

	put_record(&bytes, batch_schema, b);
	rc = j->shelf.append(j->shelf.arg, j->epoch, &bytes, err) < 0
		     ? -1
		     : journal_confirm(j, err);
	if (rc == 0) {
		j->offset += bytes.len;
		j->applied = b->number;
	}
	buf_free(&bytes);
	return rc;
}
