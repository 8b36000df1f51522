/* sacctmgr's orders about a federation. The command works out the new record,
 * has each cluster that it concerns check it, and then gives it to each.
 */
#include "exec/client/accounts/federation.h"

#define MEMBER_KEYS "Federation,Features,FedState"

struct order {
	enum books_verb verb;
	bool of_cluster, tree;
	struct strs names;
	struct vec terms; /* what is set or, to show, asked for */

	struct rpc *rpc;
	struct directory *directory;
	struct fed_change change;
};

static bool names_federation(const char *word)
{
	return word && strlen(word) > 1 && word_starts(word, "federation");
}

bool is_about_federation(enum books_verb verb, char *const *words)
{
	bool found = names_federation(*words);
	struct vec terms = { 0 };

	if (verb == BOOKS_MODIFY && *words && word_starts(*words, "cluster"))
		while (*++words)
			terms_add(&terms, *words);
	EACH (const struct term, term, &terms)
		found |= word_is(term->key, MEMBER_KEYS);
	wire_free_all(term_schema, &terms);
	return found;
}

static int read_words(struct order *o, char *const *words, struct err *err)
{
	bool setting = false;

	o->of_cluster = !names_federation(*words);
	while (*++words) {
		struct term *term;

		if (list_has("where,set", *words)) {
			setting = str_ieq(*words, "set");
		} else if (o->verb == BOOKS_SHOW && str_ieq(*words, "tree")) {
			o->tree = true;
		} else if (!terms_add(&o->terms, *words)) {
			if (setting)
				return err_set(err, "\"%s\" is not KEY=VALUE",
					       *words);
			strs_split(&o->names, *words, ",");
		} else if (term = o->terms.v[o->terms.n - 1],
			   !setting &&
				   word_is(term->key,
					   o->of_cluster ? "name,cluster"
							 : "name,federation")) {
			strs_split(&o->names, term->value, ",");
			vec_remove(&o->terms, term);
			wire_free(term_schema, term);
		} else if (!setting && (o->verb == BOOKS_MODIFY ||
					o->verb == BOOKS_DELETE)) {
			return err_set(err,
				       "Unknown condition: %s; give a name",
				       *words);
		}
	}
	return 0;
}

static int admit(struct order *o, const char *name, struct err *err)
{
	struct directory *theirs;
	int rc;

	if (federation_member(&o->change.federation, name))
		return 0;
	if (directory_reach(o->directory, o->rpc, name, err) < 0 ||
	    !(theirs = rpc_call(o->rpc, MSG_LIST_CLUSTERS, NULL, err)))
		return -1;
	rc = federation_admit(&o->change.federation, theirs->self.name,
			      theirs->number, err);
	wire_free(directory_schema, theirs);
	return rc;
}

static void expel(struct federation *f, struct fed_member *m)
{
	vec_remove(&f->members, m);
	wire_free(fed_member_schema, m);
}

static int set_clusters(struct order *o, char sign, const char *list,
			struct err *err)
{
	struct federation *f = &o->change.federation;
	struct vec names = { 0 };
	struct strs words = { 0 };
	int rc = sign == '-' ? 0
			     : directory_find(o->directory, list, &names, err);

	strs_split(&words, sign == '-' ? list : NULL, ",");
	EACH (const char, name, &words) {
		if (federation_member(f, name))
			expel(f, federation_member(f, name));
		else
			rc = err_set(err, "%s is no member of federation %s",
				     name, f->name);
	}
	for (uint32_t i = f->members.n; !sign && i-- > 0;) {
		struct fed_member *m = f->members.v[i];

		if (!list_has(list, m->name) && !list_has(list, "all"))
			expel(f, m);
	}
	EACH (const char, name, &names)
		rc = rc ?: admit(o, name, err);
	strs_free(&words);
	vec_free(&names);
	return rc;
}

static void set_features(struct fed_member *m, const struct term *term)
{
	struct strs old = m->features, given = { 0 };

	m->features = (struct strs){ 0 };
	strs_split(&given, term->sign == '-' ? NULL : term->value, ",");
	EACH (const char, feature, &old)
		if (term->sign && !list_has(term->value, feature))
			strs_add(&m->features, feature);
	strs_extend(&m->features, given.v);
	strs_free(&old);
	strs_free(&given);
}

static int set_of_cluster(struct order *o, const char *name,
			  const struct term *term, struct err *err)
{
	struct federation *f = &o->change.federation;
	struct fed_member *m = federation_member(f, name);

	if (!word_is(term->key, MEMBER_KEYS))
		return err_set(err, "set %s apart from " MEMBER_KEYS,
			       term->key);
	if (word_is(term->key, "Federation") && *term->value &&
	    !str_ieq(term->value, f->name))
		return err_set(
			err,
			"this cluster is in federation %s, and knows no other",
			f->name);
	if (word_is(term->key, "Federation"))
		return set_clusters(o, *term->value ? '+' : '-', name, err);
	if (!m)
		return err_set(err, "%s is no member of federation %s", name,
			       f->name);
	if (word_is(term->key, "FedState"))
		return fed_state_parse(term->value, &m->state, err);
	set_features(m, term);
	return 0;
}

static int apply(struct order *o, const struct term *term, struct err *err)
{
	if (!o->of_cluster)
		return word_starts(term->key, "Clusters")
			       ? set_clusters(o, term->sign, term->value, err)
			       : err_set(err,
					 "Unknown option: %s; a federation has only Clusters",
					 term->key);
	EACH (const char, name, &o->names)
		if (set_of_cluster(o, name, term, err) < 0)
			return -1;
	return 0;
}

static int check_subject(const struct order *o, struct err *err)
{
	const struct federation *now = o->directory->federation;

	if (!o->names.n || (o->names.n > 1 && !o->of_cluster))
		return err_set(err, o->of_cluster ? "name the clusters"
						  : "name one federation");
	if (o->verb == BOOKS_ADD)
		return now ? err_set(err,
				     "this cluster is in federation %s already",
				     now->name)
			   : 0;
	if (!now)
		return err_set(
			err,
			"this cluster is in no federation; see `sacctmgr add federation`");
	if (!o->of_cluster && !str_ieq(o->names.v[0], now->name))
		return err_set(
			err,
			"this cluster is in federation %s, and knows no other",
			now->name);
	if (o->verb == BOOKS_MODIFY && !o->terms.n)
		return err_set(err,
			       "say what to set, as in: set clusters+=NAME");
	return 0;
}

/* Only members keep the record, so the cluster that makes it must be one. */
static int draft(struct order *o, struct err *err)
{
	struct federation *f = &o->change.federation;
	const char *self = o->directory->self.name;

	if (check_subject(o, err) < 0)
		return -1;
	if (o->verb == BOOKS_ADD)
		f->name = xstrdup(o->names.v[0]);
	else
		wire_merge(federation_schema, f, o->directory->federation);
	f->version++;
	if (o->verb == BOOKS_DELETE)
		wire_free_all(fed_member_schema, &f->members);
	EACH (const struct term, term, &o->terms)
		if (apply(o, term, err) < 0)
			return -1;
	if (o->verb == BOOKS_ADD && !f->members.n)
		return admit(o, self, err);
	if (o->verb == BOOKS_ADD && !federation_member(f, self))
		return err_set(
			err,
			"this cluster, %s, must be among them; or give the command on one that is",
			self);
	return 0;
}

static int tell(struct order *o, const char *cluster, struct err *err)
{
	void *reply;

	directory_aim(o->directory, o->rpc, cluster);
	reply = rpc_call(o->rpc, MSG_SET_FEDERATION, &o->change, err);
	wire_free(empty_schema, reply);
	return reply ? 0 : -1;
}

/* This cluster is last, so that an order which fails half way can be given
 * again. One that is being left out may be gone for good, and is not needed. */
static int tell_all(struct order *o, struct err *err)
{
	const struct federation *next = &o->change.federation,
				*now = o->directory->federation;
	const char *self = o->directory->self.name;

	EACH (const struct fed_member, m, &next->members)
		if (!str_ieq(m->name, self) && tell(o, m->name, err) < 0)
			return -1;
	for (uint32_t i = 0; o->change.commit && now && i < now->members.n;
	     i++) {
		const char *name =
			((const struct fed_member *)now->members.v[i])->name;

		if (!str_ieq(name, self) && !federation_member(next, name) &&
		    tell(o, name, err) < 0)
			say("warning: %s has not been told (%s); if it still shows %s, delete that there",
			    name, err->msg, now->name);
	}
	return tell(o, self, err);
}

static void describe(const struct order *o)
{
	struct buf text = { 0 };

	buf_printf(&text, " %s\n",
		   o->verb == BOOKS_ADD	     ? "Adding Federation(s)"
		   : o->verb == BOOKS_DELETE ? "Deleting federations..."
		   : o->of_cluster	     ? "Modified cluster..."
					     : "Modified federation...");
	EACH (const char, name, &o->names)
		buf_printf(&text, "  %s\n", name);
	if (o->change.federation.members.n)
		buf_adds(&text, " Settings\n");
	EACH (const struct fed_member, m, &o->change.federation.members)
		buf_printf(&text, "  Cluster       = %s\n", m->name);
	output(&text);
	buf_free(&text);
}

static int carry_out(struct order *o, struct manners how, struct err *err)
{
	if (draft(o, err) < 0 || tell(o, o->directory->self.name, err) < 0 ||
	    tell_all(o, err) < 0)
		return -1;
	if (!how.immediate || !how.quiet)
		describe(o);
	if (!how.immediate && !sacctmgr_confirmed())
		return err_set(err, "Changes Discarded");
	o->change.commit = true;
	return tell_all(o, err) < 0
		       ? err_wrap(
				 err,
				 "not all members have the change; give the command again")
		       : 0;
}

static void order_clear(struct order *o)
{
	o->rpc->cluster = NULL;
	strs_free(&o->names);
	wire_free_all(term_schema, &o->terms);
	wire_clear(fed_change_schema, &o->change);
	wire_free(directory_schema, o->directory);
}

int federation_change(struct rpc *rpc, enum books_verb verb, char *const *words,
		      struct manners how, struct err *err)
{
	struct order o = { verb, .rpc = rpc,
			   .directory = directory_fetch(rpc) };
	int rc = read_words(&o, words, err) < 0 ? -1 : carry_out(&o, how, err);

	order_clear(&o);
	return rc;
}

/* A NULL column is the cluster's name. */
static int choose_columns(struct table *table, const char *format,
			  struct vec *columns, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	strs_split(&items, format, ", ");
	EACH (char, item, &items) {
		int width = table_take_width(item);
		const struct cluster_column *c = cluster_column_find(
			word_is(item, "Name") ? "Federation" : item);

		if (!c && !word_starts(item, "Clusters"))
			rc = err_set(err, "Unknown field '%s'", item);
		table_add_column(table, c ? c->names : "Cluster",
				 width
					 ?: !c		     ? 10
				    : str_eq(c->names, "ID") ? 2
							     : c->width);
		vec_add(columns, (void *)c);
	}
	strs_free(&items);
	return rc;
}

/* In a tree, the federation has a line of its own, the `top` one. */
static void print_member(const struct order *o, struct table *table,
			 const struct vec *columns, const char *cluster,
			 bool top)
{
	EACH (const struct cluster_column, c, columns) {
		bool shown = !o->tree ||
			     top == (c && str_eq(c->names, "Federation"));

		if (shown && c)
			c->print(o->directory, cluster, &table->cell);
		else if (shown)
			buf_adds(&table->cell, cluster);
		table_end_cell(table);
	}
}

static int list_members(const struct order *o, struct table *table,
			struct vec *columns, struct err *err)
{
	const char *format = "Federation,Cluster,ID,Features,FedState",
		   *clusters = NULL;
	const struct federation *f = o->directory->federation;
	bool wanted = f && !o->names.n;

	EACH (const struct term, term, &o->terms) {
		if (word_starts(term->key, "Format"))
			format = term->value;
		else if (word_starts(term->key, "Clusters"))
			clusters = term->value;
		else
			return err_set(err, "Unknown condition: %s", term->key);
	}
	if (choose_columns(table, format, columns, err) < 0)
		return -1;
	table_print_header(table);
	EACH (const char, name, &o->names)
		wanted |= f && str_ieq(name, f->name);
	if (!wanted)
		return 0;
	if (o->tree)
		print_member(o, table, columns, o->directory->self.name, true);
	EACH (const struct fed_member, m, &f->members)
		if (!clusters || list_has(clusters, m->name))
			print_member(o, table, columns, m->name, false);
	return 0;
}

int federation_show(struct rpc *rpc, struct table *table, char *const *words,
		    struct err *err)
{
	struct order o = { BOOKS_SHOW, .rpc = rpc,
			   .directory = directory_fetch(rpc) };
	struct vec columns = { 0 };
	int rc = read_words(&o, words, err) < 0
			 ? -1
			 : list_members(&o, table, &columns, err);

	table_finish(table);
	vec_free(&columns);
	order_clear(&o);
	return rc;
}
