/* The records' indices, the tree, and what passes down it. */
#include "core/accounts/books.h"

struct books *books_new(const struct books_host *host)
{
	struct books *b = NEW(struct books);
	struct assoc root = { .id = ROOT_ASSOC_ID,
			      .account = ROOT_ACCOUNT,
			      .shares = 1,
			      .description = "default root account",
			      .organization = ROOT_ACCOUNT };
	const struct assoc admin = { .id = ROOT_ASSOC_ID + 1,
				     .parent_id = ROOT_ASSOC_ID,
				     .account = ROOT_ACCOUNT,
				     .user = "root",
				     .shares = 1 };
	const struct account_user user = { "root", ROOT_ACCOUNT, LEVEL_ADMIN };
	const struct qos normal = { DEFAULT_QOS, 1, "Normal QOS default",
				    .usage_factor = 1 };

	b->host = *host;
	b->edited = true;
	b->root = wire_dup(assoc_schema, &root);
	strs_add(&b->root->qos, DEFAULT_QOS);
	books_put_assoc(b, b->root);
	books_put_assoc(b, wire_dup(assoc_schema, &admin));
	books_attach(b, idmap_get(&b->assocs, admin.id));
	map_put(&b->users, STR_KEY(user.name),
		wire_dup(account_user_schema, &user));
	books_put_qos(b, wire_dup(qos_schema, &normal));
	return b;
}

static void free_user(void *user)
{
	wire_free(account_user_schema, user);
}

static void free_qos(void *qos)
{
	qos_free(qos);
}

static void free_vec(void *vec)
{
	vec_free(vec);
	free(vec);
}

void books_free(struct books *b)
{
	for (struct link *link; (link = list_shift(&b->charges));) {
		struct charge *charge = OWNER(link, struct charge, link);

		wire_clear(sums_schema, &charge->held);
		free(charge);
	}
	IDMAP_EACH (struct assoc, a, &b->assocs)
		assoc_free(a);
	idmap_free(&b->assocs);
	map_free(&b->accounts, NULL);
	map_free(&b->users, free_user);
	map_free(&b->memberships, free_vec);
	map_free(&b->qos, free_qos);
	free(b);
}

static void *by_name(const struct map *map, const char *name)
{
	return name ? map_get(map, STR_KEY(name)) : NULL;
}

struct assoc *books_account(const struct books *b, const char *name)
{
	return by_name(&b->accounts, name);
}

struct account_user *books_user(const struct books *b, const char *name)
{
	return by_name(&b->users, name);
}

struct qos *books_qos(const struct books *b, const char *name)
{
	return by_name(&b->qos, name);
}

const struct vec *books_memberships(const struct books *b, const char *user)
{
	static const struct vec none;

	return by_name(&b->memberships, user) ?: &none;
}

struct assoc *books_assoc(const struct books *b, const char *account,
			  const char *user, const char *partition)
{
	EACH (struct assoc, a, books_memberships(b, user))
		if (!a->implicit && str_eq(a->account, account) &&
		    str_eq(a->partition, partition))
			return a;
	return NULL;
}

struct assoc *books_implicit(const struct books *b, const char *user)
{
	EACH (struct assoc, a, books_memberships(b, user))
		if (a->implicit)
			return a;
	return NULL;
}

struct assoc *books_adopt(struct books *b, const char *user)
{
	struct assoc *a = books_implicit(b, user);

	if (a)
		return a;
	a = wire_dup(assoc_schema, &(struct assoc){ .id = b->last_assoc_id + 1,
						    .parent_id = ROOT_ASSOC_ID,
						    .account = ROOT_ACCOUNT,
						    .user = (char *)user,
						    .implicit = true,
						    .shares = 1 });
	/* Until it is ranked: whoever has used nothing comes first. */
	a->standing.fair_share = 1;
	books_put_assoc(b, a);
	books_attach(b, a);
	books_save_assoc(b, a, false);
	return a;
}

void books_put_assoc(struct books *b, struct assoc *a)
{
	struct vec *memberships = by_name(&b->memberships, a->user);

	b->last_assoc_id = MAX(b->last_assoc_id, a->id);
	idmap_put(&b->assocs, a->id, a);
	if (!a->ledger.key)
		a->ledger.key = xasprintf("%u", a->id);
	if (!a->user) {
		map_put(&b->accounts, STR_KEY(a->account), a);
		return;
	}
	if (!memberships) {
		memberships = NEW(struct vec);
		map_put(&b->memberships, STR_KEY(a->user), memberships);
	}
	vec_add(memberships, a);
}

void books_take_assoc(struct books *b, struct assoc *a)
{
	struct vec *memberships = by_name(&b->memberships, a->user);

	idmap_del(&b->assocs, a->id);
	if (!memberships) {
		map_del(&b->accounts, STR_KEY(a->account));
		return;
	}
	vec_remove(memberships, a);
	if (!memberships->n)
		free_vec(map_del(&b->memberships, STR_KEY(a->user)));
}

static void carry_usage(struct books *b, struct assoc *a, int sign)
{
	if (a->ledger.as_of || a->ledger.submitted)
		for (struct assoc *up = a->parent; up; up = up->parent)
			ledger_add(b, &up->ledger, &a->ledger, sign);
	b->edited = true;
}

void books_attach(struct books *b, struct assoc *a)
{
	a->parent = idmap_get(&b->assocs, a->parent_id);
	vec_add(&a->parent->children, a);
	carry_usage(b, a, +1);
}

void books_detach(struct books *b, struct assoc *a)
{
	carry_usage(b, a, -1);
	vec_remove(&a->parent->children, a);
	a->parent = NULL;
}

void books_put_qos(struct books *b, struct qos *qos)
{
	b->last_qos_id = MAX(b->last_qos_id, qos->id);
	if (!qos->ledger.key)
		qos->ledger.key = xasprintf("qos/%s", qos->name);
	map_put(&b->qos, STR_KEY(qos->name), qos);
}

static int sibling_order(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct assoc *a = pa, *b = pb;

	return CMP(!a->user, !b->user) ?: strcmp(a->user ?: a->account, b->user ?: b->account) ?: strcmp(a->partition ?: "", b->partition ?: "");
}

void assoc_list_tree(struct assoc *a, struct vec *out)
{
	vec_add(out, a);
	vec_sort(&a->children, sibling_order, NULL);
	EACH (struct assoc, child, &a->children)
		assoc_list_tree(child, out);
}

bool assoc_within(const struct assoc *a, const char *account)
{
	while (a && !str_ieq(a->account, account))
		a = a->parent;
	return a;
}

bool assoc_is_coordinated_by(const struct assoc *a, const char *user)
{
	while (a && !(user && strs_has(&a->coordinators, user)))
		a = a->parent;
	return a;
}

const struct limit *assoc_limit(const struct assoc *a, enum limit_kind kind,
				const char *resource)
{
	const struct limit *limit = NULL;

	for (; a && !limit; a = a->parent)
		limit = limits_find(&a->limits, kind, resource);
	return limit;
}

uint32_t assoc_priority(const struct assoc *a)
{
	const struct limit *limit = assoc_limit(a, L_Priority, NULL);

	return limit ? limit->most : 0;
}

const char *assoc_default_qos(const struct assoc *a)
{
	while (a && !a->default_qos)
		a = a->parent;
	return a ? a->default_qos : NULL;
}

bool assoc_has_qos(const struct assoc *a, const char *name)
{
	bool own_list = false;

	for (; a && !own_list; a = a->parent) {
		EACH (const char, entry, &a->qos) {
			bool signed_ = *entry == '+' || *entry == '-';

			if (str_eq(entry + signed_, name))
				return *entry != '-';
			own_list |= !signed_;
		}
	}
	return false;
}

bool qos_preempts(const struct qos *qos, const struct qos *victim)
{
	return strs_has(&qos->preempt, victim->name);
}

const char *assoc_usual_qos(const struct books *b, const struct assoc *a)
{
	const char *name = assoc_default_qos(a);
	struct vec all = { 0 };
	uint32_t found = 0;

	if (name && assoc_has_qos(a, name))
		return name;
	if (assoc_has_qos(a, DEFAULT_QOS))
		return DEFAULT_QOS;
	map_values(&b->qos, &all);
	EACH (const struct qos, qos, &all)
		if (assoc_has_qos(a, qos->name) && !found++)
			name = qos->name;
	vec_free(&all);
	return found == 1 ? name : DEFAULT_QOS;
}
