/* Reading an order, and finding the records that it is about. */
#include "core/accounts/orders.h"

static const struct {
	const char *names;
	unsigned holders;
} entities[] = {
	[OF_ACCOUNT] = { "account,acct", IN_ACCOUNT | IN_ASSOC },
	[OF_ASSOC] = { "association", IN_ASSOC },
	[OF_CLUSTER] = { "cluster", IN_CLUSTER | IN_ASSOC },
	[OF_COORDINATOR] = { "coordinator", IN_ASSOC },
	[OF_QOS] = { "qos", IN_QOS },
	[OF_TRES] = { "tres" },
	[OF_USER] = { "user", IN_USER | IN_ASSOC },
	[OF_WCKEY] = { "wckey", IN_USER | IN_ASSOC },
};

unsigned entity_holders(enum books_entity entity)
{
	return entity < LEN(entities) ? entities[entity].holders : 0;
}

/* Quotes reach us from scripts that were written for sacctmgr's own prompt. */
static char *unquoted(const char *text)
{
	size_t n = strlen(text);

	if (n >= 2 && strchr("'\"", *text) && text[n - 1] == *text)
		return xstrndup(text + 1, n - 2);
	return xstrdup(text);
}

bool terms_add(struct vec *terms, const char *word)
{
	const char *equals = strchr(word, '=');
	struct term *term;

	if (!equals || equals == word)
		return false;
	term = NEW(struct term);
	term->sign = strchr("+-", equals[-1]) ? equals[-1] : 0;
	term->key = xstrndup(word, equals - word - !!term->sign);
	term->value = unquoted(equals + 1);
	vec_add(terms, term);
	return true;
}

const struct term *terms_find(const struct vec *terms, unsigned holders,
			      size_t row)
{
	const struct term *found = NULL;
	struct err err;

	EACH (const struct term, term, terms)
		if (attr_find(term->key ?: "", holders, &err) == &attrs[row])
			found = term;
	return found;
}

/* Whether the key is another way to name the order's own things. */
static bool is_name(const struct books_order *order, const char *key)
{
	if (order->entity == OF_ASSOC)
		return false;
	return word_starts(key, "name") ||
	       word_is(key, entities[order->entity].names) ||
	       (order->entity == OF_COORDINATOR && word_is(key, "user"));
}

static void take_names(struct books_order *order, struct vec *terms)
{
	for (uint32_t i = 0; i < terms->n;) {
		struct term *term = terms->v[i];

		if (!is_name(order, term->key)) {
			i++;
			continue;
		}
		strs_split(&order->names, term->value, ",");
		vec_remove(terms, term);
		wire_free(term_schema, term);
	}
}

static int parse_entity(struct books_order *order, const char *word,
			struct err *err)
{
	for (size_t i = OF_ACCOUNT; word && i < LEN(entities); i++) {
		if (word_starts(word, entities[i].names)) {
			order->entity = i;
			return 0;
		}
	}
	return err_set(
		err,
		"\"%s\" is not account, association, cluster, coordinator, qos, tres, user or wckey",
		word ?: "");
}

int order_parse(struct books_order *order, char *const *words,
		bool (*is_flag)(const char *word, void *arg), void *arg,
		struct err *err)
{
	struct vec *first =
		order->verb == BOOKS_ADD ? &order->set : &order->where;
	struct vec *terms = first;

	if (parse_entity(order, *words, err) < 0)
		return -1;
	while (*++words) {
		if (str_ieq(*words, "where"))
			terms = first;
		else if (str_ieq(*words, "set") &&
			 order->verb != BOOKS_DELETE &&
			 order->verb != BOOKS_SHOW)
			terms = &order->set;
		else if ((is_flag && is_flag(*words, arg)) ||
			 terms_add(terms, *words))
			continue;
		else if (terms == first && strspn(*words, ",") < strlen(*words))
			strs_split(&order->names, *words, ",");
		else
			return err_set(err,
				       "\"%s\" is neither a name nor KEY=VALUE",
				       *words);
	}
	EACH (const struct term, term, first)
		if (is_name(order, term->key) &&
		    strspn(term->value, ",") == strlen(term->value))
			return err_set(err, "%s= names nothing", term->key);
	take_names(order, first);
	if (order->entity == OF_ACCOUNT || order->entity == OF_QOS)
		EACH (char, name, &order->names)
			str_lower(name);
	return 0;
}

/* A term of `where`, looked up once. */
struct condition {
	const struct attr *attr;
	struct strs values;
};

static void conditions_free(struct vec *conditions)
{
	EACH (struct condition, c, conditions) {
		strs_free(&c->values);
		free(c);
	}
	vec_free(conditions);
}

static int conditions_of(const struct books_order *order,
			 struct vec *conditions, struct err *err)
{
	EACH (const struct term, term, &order->where) {
		const struct attr *attr = attr_find(
			term->key ?: "", entity_holders(order->entity), err);
		struct condition *c;

		if (!attr)
			return -1;
		if (term->sign)
			return err_set(err,
				       "%s%c= is a change; put it after `set`",
				       term->key, term->sign);
		c = NEW(struct condition);
		c->attr = attr;
		strs_split(&c->values, term->value, ",");
		vec_add(conditions, c);
	}
	return 0;
}

static bool value_meets(const struct condition *c, const struct subject *s,
			bool descend, const char *shown, const char *value)
{
	if (c->attr == &attrs[A_USER])
		return str_eq(shown, value);
	if (c->attr == &attrs[A_ADMIN])
		return word_starts(value, shown);
	if (c->attr == &attrs[A_ACCOUNT] && descend)
		return assoc_within(s->assoc, value);
	return list_has(shown, value);
}

/* A condition without a value asks for a blank. */
static bool meets(const struct vec *conditions, const struct subject *s,
		  bool descend)
{
	struct buf shown = { 0 };
	bool met = true;

	for (uint32_t i = 0; met && i < conditions->n; i++) {
		const struct condition *c = conditions->v[i];

		buf_cut(&shown, 0);
		attr_show(c->attr, s, &shown);
		met = !c->values.n && !shown.len;
		EACH (const char, value, &c->values)
			met |= value_meets(c, s, descend, buf_str(&shown),
					   value);
	}
	buf_free(&shown);
	return met;
}

static void add_named(const struct books *b, const struct books_order *order,
		      const char *name, struct vec *out)
{
	if (order->entity != OF_ACCOUNT)
		EACH (struct assoc, a, books_memberships(b, name))
			vec_add(out, a);
	else if (books_account(b, name))
		vec_add(out, books_account(b, name));
}

static void add_candidates(const struct books *b,
			   const struct books_order *order, struct vec *out)
{
	struct map seen = { 0 };

	if (order->entity == OF_CLUSTER) {
		vec_add(out, b->root);
		return;
	}
	if (!order->names.n)
		assoc_list_tree(b->root, out);
	EACH (char, name, &order->names) {
		if (!map_get(&seen, STR_KEY(name)))
			add_named(b, order, name, out);
		map_put(&seen, STR_KEY(name), name);
	}
	map_free(&seen, NULL);
}

static bool is_of_kind(const struct books_order *order, const char *cluster,
		       const struct assoc *a)
{
	if (order->entity == OF_CLUSTER) {
		bool named = !order->names.n;

		EACH (const char, name, &order->names)
			named |= str_ieq(name, cluster);
		return named;
	}
	return order->entity == OF_ASSOC ||
	       !a->user == (order->entity == OF_ACCOUNT);
}

int select_assocs(const struct books *b, const char *cluster,
		  const struct books_order *order, unsigned how,
		  struct vec *found, struct err *err)
{
	struct vec conditions = { 0 }, candidates = { 0 };
	int rc = conditions_of(order, &conditions, err);

	if (rc == 0)
		add_candidates(b, order, &candidates);
	EACH (struct assoc, a, &candidates)
		if (!a->implicit &&
		    (how & WITH_MEMBERS || is_of_kind(order, cluster, a)) &&
		    meets(&conditions,
			  &(struct subject){ b, cluster, a,
					     books_user(b, a->user) },
			  how & WITH_SUBACCOUNTS))
			vec_add(found, a);
	vec_free(&candidates);
	conditions_free(&conditions);
	return rc;
}

static int by_id(const void *a, const void *b, void *arg UNUSED)
{
	return CMP(((const struct qos *)a)->id, ((const struct qos *)b)->id);
}

int select_qos(const struct books *b, const char *cluster,
	       const struct books_order *order, struct vec *found,
	       struct err *err)
{
	struct vec conditions = { 0 }, all = { 0 };
	int rc = conditions_of(order, &conditions, err);

	if (rc == 0)
		map_values(&b->qos, &all);
	vec_sort(&all, by_id, NULL);
	EACH (struct qos, qos, &all)
		if ((!order->names.n || strs_has(&order->names, qos->name)) &&
		    meets(&conditions,
			  &(struct subject){ b, cluster, .qos = qos }, false))
			vec_add(found, qos);
	vec_free(&all);
	conditions_free(&conditions);
	return rc;
}
