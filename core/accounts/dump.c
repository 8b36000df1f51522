/* The flat file of `sacctmgr dump` and `load`:
 *
 *	Parent - 'science'
 *	Account - 'physics':Description='particle physics':Fairshare=3
 *
 * Within quotes, a quote is written twice.
 */
#include "core/accounts/orders.h"

static void add_quoted(struct buf *out, const char *text)
{
	buf_addc(out, '\'');
	for (; *text; text++)
		buf_fill(out, *text, *text == '\'' ? 2 : 1);
	buf_addc(out, '\'');
}

static void write_line(struct buf *out, const char *kind, const char *name,
		       unsigned holders, const struct subject *s)
{
	struct buf value = { 0 };

	buf_printf(out, "%s - ", kind);
	add_quoted(out, name);
	if (s && s->assoc && s->assoc->partition) {
		buf_adds(out, ":Partition=");
		add_quoted(out, s->assoc->partition);
	}
	for (const struct attr *attr = attrs; attr->names; attr++) {
		if (!attr->dumped || !(attr->holders & holders))
			continue;
		buf_cut(&value, 0);
		attr_print_own(attr, s, &value);
		if (!value.len || str_eq(value.p, attr->usual))
			continue;
		buf_printf(out, ":%s=", attr->dumped);
		if ((attr->is_limit && !strchr(value.p, ':')) ||
		    strspn(value.p, "0123456789.") == value.len)
			buf_adds(out, value.p);
		else
			add_quoted(out, value.p);
	}
	buf_addc(out, '\n');
	buf_free(&value);
}

static void write_children(struct buf *out, const struct books *b,
			   const struct assoc *parent)
{
	if (parent->children.n)
		write_line(out, "Parent", parent->account, 0, NULL);
	EACH (const struct assoc, a, &parent->children) {
		const struct subject s = { b, NULL, a, books_user(b, a->user) };

		if (!a->user)
			write_line(out, "Account", a->account,
				   IN_ACCOUNT | IN_ASSOC, &s);
		else if (!a->implicit)
			write_line(out, "User", a->user, IN_USER | IN_ASSOC,
				   &s);
	}
}

void dump_write(struct buf *out, const struct books *b, const char *cluster)
{
	struct vec all = { 0 };
	struct err err;

	buf_adds(
		out,
		"# `sacctmgr load` adds what is here and changes what differs. An Account\n# or User line belongs to the Parent line above it.\n");
	select_qos(b, cluster, &(struct books_order){ .entity = OF_QOS }, &all,
		   &err);
	EACH (const struct qos, qos, &all)
		write_line(out, "QOS", qos->name, IN_QOS,
			   &(struct subject){ b, .qos = qos });
	write_line(out, "Cluster", cluster, IN_ASSOC,
		   &(struct subject){ b, .assoc = b->root });
	all.n = 0;
	assoc_list_tree(b->root, &all);
	EACH (const struct assoc, a, &all)
		write_children(out, b, a);
	vec_free(&all);
}

struct reader {
	struct vec *orders;
	struct vec coordinators; /* orders that wait for all accounts */
	char *parent;
	uint32_t line;
};

static const char *scan_quoted(const char *p, struct buf *field)
{
	char quote = *p++;

	for (; *p; p++) {
		if (*p == quote && *++p != quote)
			return p;
		buf_addc(field, *p);
	}
	return NULL;
}

/* Splits at colons. What follows one without a KEY= goes on from the field
 * before, as in MaxWall=1:30:00 and gres/gpu:a100=2. */
static int split_fields(const char *p, struct strs *fields, struct err *err)
{
	struct buf field = { 0 };

	while (p && *p && *p != '#') {
		size_t key = strspn(
			p + 1,
			"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ \t+-");

		if (*p == '\'' || *p == '"') {
			p = scan_quoted(p, &field);
			continue;
		}
		if (*p == ':' && (p[1 + key] == '=' || !p[1 + key]))
			strs_give(fields, buf_take(&field));
		else if (*p != ' ' && *p != '\t')
			buf_addc(&field, *p);
		p++;
	}
	if (field.len || !fields->n)
		strs_add(fields, buf_str(&field));
	buf_free(&field);
	return p ? 0 : err_set(err, "a quote is not closed");
}

static struct books_order *new_order(const struct reader *r, struct vec *orders,
				     enum books_entity entity, const char *name)
{
	struct books_order *order = NEW(struct books_order);

	*order = (struct books_order){ BOOKS_PUT, entity, .line = r->line };
	strs_add(&order->names, name);
	if (entity == OF_ACCOUNT || entity == OF_QOS)
		str_lower(order->names.v[0]);
	vec_add(orders, order);
	return order;
}

static void add_term(struct books_order *order, const char *key,
		     const char *value)
{
	vec_add(&order->set,
		wire_dup(term_schema,
			 &(struct term){ (char *)key, 0, (char *)value }));
}

static int read_record(struct reader *r, enum books_entity entity,
		       const struct strs *fields, struct err *err)
{
	struct books_order *order =
		new_order(r, r->orders, entity, fields->v[0]);

	if (entity == OF_ACCOUNT || entity == OF_USER)
		add_term(order, entity == OF_USER ? "Account" : "Parent",
			 r->parent ?: ROOT_ACCOUNT);
	for (uint32_t i = 1; i < fields->n; i++) {
		const char *field = fields->v[i];

		if (entity == OF_USER &&
		    strncasecmp(field,
				"Coordinator=", strlen("Coordinator=")) == 0)
			add_term(new_order(r, &r->coordinators, OF_COORDINATOR,
					   fields->v[0]),
				 "Account", strchr(field, '=') + 1);
		else if (!terms_add(&order->set, field))
			return err_set(err, "\"%.60s\" is not KEY=VALUE",
				       field);
	}
	return 0;
}

static int read_fields(struct reader *r, const char *kind,
		       const struct strs *fields, struct err *err)
{
	static const char *const kinds[] = { [OF_ACCOUNT] = "Account",
					     [OF_CLUSTER] = "Cluster",
					     [OF_QOS] = "QOS",
					     [OF_USER] = "User" };

	if (str_ieq(kind, "Parent")) {
		str_set(&r->parent, fields->v[0]);
		return 0;
	}
	for (size_t i = 0; i < LEN(kinds); i++)
		if (str_ieq(kind, kinds[i]))
			return read_record(r, i, fields, err);
	return err_set(
		err,
		"a line starts with QOS, Cluster, Parent, Account or User, then \" - \" and a name");
}

static int read_line(struct reader *r, const char *line, struct err *err)
{
	struct strs fields = { 0 };
	const char *rest;
	char *kind;
	int rc;

	line += strspn(line, " \t");
	if (!*line || *line == '#')
		return 0;
	kind = xstrndup(line, strcspn(line, " \t-"));
	rest = line + strlen(kind);
	rc = split_fields(rest + strspn(rest, " \t-"), &fields, err);
	if (rc == 0)
		rc = read_fields(r, kind, &fields, err);
	strs_free(&fields);
	free(kind);
	return rc;
}

int dump_read(const char *text, struct vec *orders, struct err *err)
{
	struct reader r = { orders };
	int rc = 0;

	for (const char *p = str_after(text, "\xef\xbb\xbf") ?: text;
	     rc == 0 && *p;) {
		size_t n = strcspn(p, "\r\n");
		char *line = xstrndup(p, n);

		r.line++;
		rc = read_line(&r, line, err);
		free(line);
		p += n;
		p += *p == '\r';
		p += *p == '\n';
	}
	EACH (struct books_order, order, &r.coordinators)
		vec_add(orders, order);
	vec_free(&r.coordinators);
	free(r.parent);
	return rc < 0 ? err_wrap(err, "line %u", r.line) : 0;
}
