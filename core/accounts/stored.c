/* The books as entries of a batch, and back. */
#include "core/accounts/books.h"

/* So that the id of a deleted association is never given again. */
#define LAST_IDS(F) \
	F(1, U32, assoc) \
	F(2, U32, qos)
RECORD(last_ids, LAST_IDS)
SCHEMA(last_ids, LAST_IDS)

static void forget_ledger(struct books *b, struct ledger *ledger)
{
	list_remove(&b->dirty_ledgers, &ledger->dirty);
	batch_put_entry(*b->host.batch, "usage", ledger->key, ledger_schema,
			NULL);
	batch_put_entry(*b->host.batch, "books", "", last_ids_schema,
			&(struct last_ids){ b->last_assoc_id, b->last_qos_id });
}

void books_save_assoc(struct books *b, struct assoc *a, bool removed)
{
	batch_put_entry(*b->host.batch, "assoc", a->ledger.key, assoc_schema,
			removed ? NULL : a);
	if (removed)
		forget_ledger(b, &a->ledger);
}

void books_save_user(struct books *b, const struct account_user *user,
		     bool removed)
{
	batch_put_entry(*b->host.batch, "user", user->name, account_user_schema,
			removed ? NULL : user);
}

void books_save_qos(struct books *b, struct qos *qos, bool removed)
{
	batch_put_entry(*b->host.batch, "qos", qos->name, qos_schema,
			removed ? NULL : qos);
	if (removed)
		forget_ledger(b, &qos->ledger);
}

void books_save_ledgers(struct books *b)
{
	for (struct link *link; (link = list_shift(&b->dirty_ledgers));) {
		const struct ledger *ledger = OWNER(link, struct ledger, dirty);

		batch_put_entry(*b->host.batch, "usage", ledger->key,
				ledger_schema, ledger);
	}
}

/* A record that is there already, such as the root's, keeps its address. */
static void overwrite(schema_fn *schema, void *old, void *record)
{
	wire_clear(schema, old);
	wire_merge(schema, old, record);
	wire_free(schema, record);
}

static int restore_assoc(struct books *b, const struct buf *body,
			 struct err *err)
{
	struct assoc *a = wire_new(assoc_schema, body->p, body->len, err), *old;

	if (!a)
		return -1;
	old = idmap_get(&b->assocs, a->id);
	if (old)
		overwrite(assoc_schema, old, a);
	else
		books_put_assoc(b, a);
	return 0;
}

static int restore_user(struct books *b, const struct buf *body,
			struct err *err)
{
	struct account_user *user =
		wire_new(account_user_schema, body->p, body->len, err);

	if (!user)
		return -1;
	wire_free(account_user_schema, books_user(b, user->name));
	map_put(&b->users, STR_KEY(user->name), user);
	return 0;
}

static int restore_qos(struct books *b, const struct buf *body, struct err *err)
{
	struct qos *qos = wire_new(qos_schema, body->p, body->len, err), *old;

	if (!qos)
		return -1;
	old = books_qos(b, qos->name);
	if (old)
		overwrite(qos_schema, old, qos);
	else
		books_put_qos(b, qos);
	return 0;
}

/* Entries come in order of kind, so "usage" follows those that it is of. */
static int restore_usage(struct books *b, const struct entry *entry,
			 struct err *err)
{
	struct qos *qos = books_qos(b, str_after(entry->key, "qos/"));
	struct assoc *a =
		qos ? NULL
		    : idmap_get(&b->assocs, strtoul(entry->key, NULL, 10));
	struct ledger *ledger = qos ? &qos->ledger : a ? &a->ledger : NULL;

	if (!ledger)
		return err_set(err, "it belongs to no association or QOS");
	wire_clear(ledger_schema, ledger);
	return wire_get(ledger_schema, ledger, entry->body.p, entry->body.len,
			err);
}

static int restore_last_ids(struct books *b, const struct buf *body,
			    struct err *err)
{
	struct last_ids last = { 0 };
	int rc = wire_get(last_ids_schema, &last, body->p, body->len, err);

	b->last_assoc_id = MAX(b->last_assoc_id, last.assoc);
	b->last_qos_id = MAX(b->last_qos_id, last.qos);
	return rc;
}

int books_restore(struct books *b, const struct entry *entry, struct err *err)
{
	if (str_eq(entry->kind, "assoc"))
		return restore_assoc(b, &entry->body, err);
	if (str_eq(entry->kind, "user"))
		return restore_user(b, &entry->body, err);
	if (str_eq(entry->kind, "qos"))
		return restore_qos(b, &entry->body, err);
	if (str_eq(entry->kind, "usage"))
		return restore_usage(b, entry, err);
	if (str_eq(entry->kind, "books"))
		return restore_last_ids(b, &entry->body, err);
	return 0;
}

void books_link(struct books *b)
{
	struct vec all = { 0 };

	IDMAP_EACH (struct assoc, a, &b->assocs) {
		if (a->parent || a == b->root)
			continue;
		a->parent = idmap_get(&b->assocs, a->parent_id) ?: b->root;
		vec_add(&a->parent->children, a);
	}
	map_values(&b->qos, &all);
	EACH (struct qos, qos, &all)
		qos->ledger.no_decay = qos->flags & QOS_NO_DECAY;
	vec_free(&all);
}
