#include "core/accounts/journal.h"

static schema_fn *schema_of(enum holder holder)
{
	return holder == IN_QOS	   ? qos_schema
	       : holder == IN_USER ? account_user_schema
				   : assoc_schema;
}

struct journal journal_open(struct books *b)
{
	return (struct journal){ b, .last_assoc_id = b->last_assoc_id,
				 .last_qos_id = b->last_qos_id };
}

static void note(struct journal *jn, enum deed deed, enum holder holder,
		 void *record)
{
	struct journal_line *line = NEW(struct journal_line);

	*line = (struct journal_line){ deed, holder, record,
				       .source = jn->source };
	if (deed == CHANGED)
		line->before = wire_dup(schema_of(holder), record);
	vec_add(&jn->lines, line);
}

static void put(struct books *b, enum holder holder, void *record)
{
	struct account_user *user = record;
	struct assoc *a = record;

	if (holder == IN_QOS) {
		books_put_qos(b, record);
	} else if (holder == IN_USER) {
		map_put(&b->users, STR_KEY(user->name), user);
	} else {
		books_put_assoc(b, a);
		a->parent = idmap_get(&b->assocs, a->parent_id);
		vec_add(&a->parent->children, a);
	}
}

static void take(struct books *b, enum holder holder, void *record)
{
	const struct account_user *user = record;
	const struct qos *qos = record;
	struct assoc *a = record;

	if (holder == IN_QOS) {
		map_del(&b->qos, STR_KEY(qos->name));
	} else if (holder == IN_USER) {
		map_del(&b->users, STR_KEY(user->name));
	} else {
		vec_remove(&a->parent->children, a);
		books_take_assoc(b, a);
	}
}

static void release(struct books *b, enum holder holder, void *record)
{
	if (holder == IN_USER) {
		wire_free(account_user_schema, record);
	} else if (holder == IN_QOS) {
		list_remove(&b->dirty_ledgers,
			    &((struct qos *)record)->ledger.dirty);
		qos_free(record);
	} else {
		list_remove(&b->dirty_ledgers,
			    &((struct assoc *)record)->ledger.dirty);
		assoc_free(record);
	}
}

void *journal_create(struct journal *jn, enum holder holder, const void *record)
{
	void *made = wire_dup(schema_of(holder), record);

	if (holder == IN_QOS)
		((struct qos *)made)->id = jn->books->last_qos_id + 1;
	else if (holder == IN_ASSOC)
		((struct assoc *)made)->id = jn->books->last_assoc_id + 1;
	put(jn->books, holder, made);
	note(jn, CREATED, holder, made);
	return made;
}

void journal_change(struct journal *jn, enum holder holder, void *record)
{
	const struct journal_line *last =
		jn->lines.n ? jn->lines.v[jn->lines.n - 1] : NULL;

	if (!last || last->record != record || last->deed == USAGE_RESET)
		note(jn, CHANGED, holder, record);
}

static void move(struct books *b, struct assoc *a, uint32_t parent_id)
{
	if (a->parent_id == parent_id)
		return;
	books_detach(b, a);
	a->parent_id = parent_id;
	books_attach(b, a);
}

void journal_move(struct journal *jn, struct assoc *a,
		  const struct assoc *parent)
{
	journal_change(jn, IN_ASSOC, a);
	move(jn->books, a, parent->id);
}

void journal_remove(struct journal *jn, enum holder holder, void *record)
{
	take(jn->books, holder, record);
	note(jn, REMOVED, holder, record);
}

void journal_reset_usage(struct journal *jn, enum holder holder, void *record)
{
	note(jn, USAGE_RESET, holder, record);
}

bool journal_still_has(const struct journal *jn,
		       const struct journal_line *line)
{
	const void *record = line->record;

	if (line->holder == IN_QOS)
		return books_qos(jn->books,
				 ((const struct qos *)record)->name) == record;
	if (line->holder == IN_USER)
		return books_user(
			       jn->books,
			       ((const struct account_user *)record)->name) ==
		       record;
	return idmap_get(&jn->books->assocs,
			 ((const struct assoc *)record)->id) == record;
}

/* `doomed` is the deed whose records are in the books no longer. */
static void close_journal(struct journal *jn, enum deed doomed)
{
	EACH (struct journal_line, line, &jn->lines) {
		if (line->deed == doomed)
			release(jn->books, line->holder, line->record);
		wire_free(schema_of(line->holder), line->before);
		free(line);
	}
	vec_free(&jn->lines);
}

static void save_qos(struct books *b, struct qos *qos, enum deed deed)
{
	if (deed == USAGE_RESET)
		ledger_reset(b, &qos->ledger);
	if (qos->ledger.no_decay != !!(qos->flags & QOS_NO_DECAY)) {
		ledger_advance(b, &qos->ledger);
		qos->ledger.no_decay ^= 1;
	}
	books_save_qos(b, qos, deed == REMOVED);
}

void journal_commit(struct journal *jn)
{
	struct books *b = jn->books;

	EACH (const struct journal_line, line, &jn->lines) {
		if (line->holder == IN_QOS)
			save_qos(b, line->record, line->deed);
		else if (line->holder == IN_USER)
			books_save_user(b, line->record, line->deed == REMOVED);
		else if (line->deed == USAGE_RESET)
			assoc_reset_usage(b, line->record);
		else
			books_save_assoc(b, line->record,
					 line->deed == REMOVED);
	}
	b->edited = true;
	close_journal(jn, REMOVED);
}

static void change_back(struct books *b, const struct journal_line *line)
{
	if (line->holder == IN_ASSOC)
		move(b, line->record,
		     ((const struct assoc *)line->before)->parent_id);
	wire_clear(schema_of(line->holder), line->record);
	wire_merge(schema_of(line->holder), line->record, line->before);
}

void journal_undo(struct journal *jn)
{
	struct books *b = jn->books;

	for (uint32_t i = jn->lines.n; i--;) {
		const struct journal_line *line = jn->lines.v[i];

		if (line->deed == CREATED)
			take(b, line->holder, line->record);
		else if (line->deed == REMOVED)
			put(b, line->holder, line->record);
		else if (line->deed == CHANGED)
			change_back(b, line);
	}
	b->last_assoc_id = jn->last_assoc_id;
	b->last_qos_id = jn->last_qos_id;
	close_journal(jn, CREATED);
}
