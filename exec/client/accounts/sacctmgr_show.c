/* sacctmgr show. */
#include "exec/client/accounts/federation.h"

#define OLD_MAXIMA \
	"MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"

static const struct {
	const char *usual, *with_assoc;
} formats[] = {
	[OF_ACCOUNT] = { "Account,Descr,Org",
			 "Cluster,ParentName,User,Share,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,GrpSubmit,GrpWall,GrpCPUMins," OLD_MAXIMA },
	[OF_ASSOC] = { "Cluster,Account,User,Partition,Share,Priority,GrpJobs,GrpTRES,GrpSubmit,GrpWall,GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,DefaultQOS,GrpTRESRunMins" },
	[OF_CLUSTER] = { "Cluster,ControlHost,ControlPort,RPC,Share,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS" },
	[OF_QOS] = { "Name,Priority,GraceTime,Preempt,PreemptExemptTime,PreemptMode,Flags,UsageThres,UsageFactor,GrpTRES,GrpTRESMins,GrpTRESRunMins,GrpJobs,GrpSubmit,GrpWall,MaxTRES,MaxTRESPerNode,MaxTRESMins,MaxWall,MaxTRESPU,MaxJobsPU,MaxSubmitPU,MaxTRESPA,MaxTRESRunMinsPA,MaxTRESRunMinsPU,MaxJobsPA,MaxSubmitPA,MinTRES" },
	[OF_TRES] = { "Type,Name,ID" },
	[OF_USER] = { "User,DefaultAccount,Admin",
		      "Cluster,Account,Partition,Share,Priority," OLD_MAXIMA },
	[OF_WCKEY] = { "WCKey,Cluster,User" },
};

struct listing {
	struct books_order order;
	struct books_copy copy;
	struct table *table;
	struct strs format;
	struct vec attrs, cluster_columns; /* for each column, one is NULL */
	struct directory *directory; /* if other clusters may be meant */
	bool with_assoc, with_coord, with_subaccounts, tree, own_only,
		only_defaults, with_deleted, with_federation, no_limits;
};

static bool take_flag(const char *word, void *arg)
{
	struct listing *l = arg;
	const struct {
		const char *name;
		size_t least; /* of its letters, since it might be a name */
		bool *flag;
	} flags[] = {
		{ "WithAssociations", 5, &l->with_assoc },
		{ "WithCoordinators", 5, &l->with_coord },
		{ "WithSubAccounts", 5, &l->with_subaccounts },
		{ "WithDeleted", 5, &l->with_deleted },
		{ "WithFed", 5, &l->with_federation },
		{ "WOLimits", 3, &l->no_limits },
		{ "WithRawQOSLevel", 5, &l->own_only },
		{ "WOPLimits", 4, &l->own_only },
		{ "OnlyDefaults", 5, &l->only_defaults },
		{ "Tree", 4, &l->tree },
	};
	const char *equals = strchr(word, '=');

	if (equals && equals > word &&
	    strncasecmp(word, "format", equals - word) == 0) {
		strs_split(&l->format, equals + 1, ", ");
		return true;
	}
	for (size_t i = 0; i < LEN(flags); i++)
		if (strlen(word) >= flags[i].least &&
		    word_starts(word, flags[i].name))
			return *flags[i].flag = true;
	return false;
}

static void default_format(struct listing *l)
{
	enum books_entity entity = l->order.entity;

	strs_split(&l->format,
		   l->no_limits && entity == OF_CLUSTER
			   ? "Cluster,ControlHost,ControlPort,RPC"
			   : formats[entity].usual,
		   ",");
	if (l->with_federation && entity == OF_CLUSTER)
		strs_split(&l->format, "Federation,ID,Features,FedState", ",");
	if (l->with_assoc)
		strs_split(&l->format, formats[entity].with_assoc, ",");
	if (l->with_coord && formats[entity].with_assoc)
		strs_add(&l->format, "Coordinators");
}

static int choose_columns(struct listing *l, struct err *err)
{
	enum books_entity entity = l->order.entity;

	EACH (char, item, &l->format) {
		int width = table_take_width(item);
		const struct attr *attr =
			attr_find(item, entity_holders(entity), err);
		const struct cluster_column *own =
			entity == OF_CLUSTER ? cluster_column_find(item) : NULL;

		vec_add(&l->cluster_columns, (void *)own);

		if (word_is(item, "name") && entity != OF_QOS)
			attr = &attrs[entity == OF_USER	     ? A_USER
				      : entity == OF_WCKEY   ? A_WCKEYS
				      : entity == OF_CLUSTER ? A_CLUSTER
							     : A_ACCOUNT];
		if (own) {
			table_add_column(l->table, own->names,
					 width ?: own->width);
			vec_add(&l->attrs, NULL);
			continue;
		}
		if (!attr)
			return -1;
		if (!width)
			width = l->tree && attr == &attrs[A_ACCOUNT]
					? -20
					: attr->width;
		table_add_column(l->table, attr->names, width);
		vec_add(&l->attrs, (void *)attr);
	}
	table_print_header(l->table);
	return 0;
}

/* Without books, it is the line of a cluster that cannot be asked. */
static void print_cells(struct listing *l, const struct subject *s,
			uint32_t indent)
{
	for (uint32_t i = 0; i < l->attrs.n; i++) {
		const struct cluster_column *own = l->cluster_columns.v[i];
		const struct attr *attr = l->attrs.v[i];

		if (attr == &attrs[A_ACCOUNT])
			buf_fill(&l->table->cell, ' ', indent);
		if (own)
			own->print(l->directory, s->cluster, &l->table->cell);
		else if (s->books || attr == &attrs[A_CLUSTER])
			attr_show(attr, s, &l->table->cell);
		table_end_cell(l->table);
	}
}

static void print_line(struct listing *l, struct subject s, uint32_t indent)
{
	s.books = l->copy.books;
	s.cluster = l->copy.conf.cluster_name;
	s.own_only = l->own_only;
	print_cells(l, &s, indent);
}

static void list_assocs(struct listing *l, const struct vec *found)
{
	struct idmap shown = { 0 };

	EACH (struct assoc, a, found) {
		const struct account_user *user =
			books_user(l->copy.books, a->user);
		uint32_t indent = 0;

		if (l->only_defaults &&
		    !(user && str_eq(user->default_account, a->account)))
			continue;
		for (const struct assoc *up = a->parent; l->tree && up;
		     up = up->parent)
			indent += idmap_get(&shown, up->id) != NULL;
		idmap_put(&shown, a->id, a);
		print_line(l, (struct subject){ .assoc = a, .user = user },
			   indent);
	}
	idmap_free(&shown);
}

static void list_users(struct listing *l, const struct vec *found,
		       const struct strs *wckeys)
{
	const struct account_user *last = NULL;

	EACH (const struct assoc, a, found) {
		const struct account_user *user =
			books_user(l->copy.books, a->user);

		if (user != last && l->order.entity == OF_USER)
			print_line(l, (struct subject){ .user = user }, 0);
		for (uint32_t i = 0;
		     user != last && l->order.entity == OF_WCKEY &&
		     i < user->wckeys.n;
		     i++) {
			struct account_user one = *user;

			one.wckeys = (struct strs){ user->wckeys.v + i, 1 };
			if (!wckeys->n || strs_has(wckeys, one.wckeys.v[0]))
				print_line(l, (struct subject){ .user = &one },
					   0);
		}
		last = user;
	}
}

static int by_name(const void *pa, const void *pb, void *users_first)
{
	const struct assoc *a = pa, *b = pb;
	int users = strcmp(a->user ?: "", b->user ?: ""),
	    accounts = strcmp(a->account, b->account);

	return (users_first ? users ?: accounts : accounts ?: users) ?: CMP(a->id, b->id);
}

/* An account's members are the associations that have its name. */
static int select_members(struct listing *l, struct vec *found, struct err *err)
{
	struct books_order all = { .entity = OF_ACCOUNT,
				   .where = l->order.where };
	struct vec candidates = { 0 };
	int rc;

	rc = select_assocs(l->copy.books, l->copy.conf.cluster_name, &all,
			   WITH_MEMBERS, &candidates, err);
	EACH (struct assoc, a, &candidates)
		if (!l->order.names.n || strs_has(&l->order.names, a->account))
			vec_add(found, a);
	vec_free(&candidates);
	return rc;
}

static int list_records(struct listing *l, struct err *err)
{
	const char *cluster = l->copy.conf.cluster_name;
	enum books_entity entity = l->order.entity;
	bool of_users = entity == OF_USER || entity == OF_WCKEY;
	struct books_order order = l->order;
	struct vec found = { 0 };
	int rc;

	if (entity == OF_WCKEY)
		order.names = (struct strs){ 0 };
	if (entity == OF_QOS)
		rc = select_qos(l->copy.books, cluster, &order, &found, err);
	else if (entity == OF_ACCOUNT && l->with_assoc)
		rc = select_members(l, &found, err);
	else
		rc = select_assocs(l->copy.books, cluster, &order,
				   l->with_subaccounts ? WITH_SUBACCOUNTS : 0,
				   &found, err);
	if (rc == 0 && !l->attrs.n)
		rc = choose_columns(l, err);
	if (rc < 0)
		found.n = 0;
	if (of_users || (entity == OF_ACCOUNT && !l->tree))
		vec_sort(&found, by_name, of_users ? l : NULL);
	if (entity == OF_QOS)
		EACH (const struct qos, qos, &found)
			print_line(l, (struct subject){ .qos = qos }, 0);
	else if (entity == OF_WCKEY || (of_users && !l->with_assoc))
		list_users(l, &found, &l->order.names);
	else
		list_assocs(l, &found);
	vec_free(&found);
	return rc;
}

static int list_resources(struct listing *l, struct err *err)
{
	enum { NBUILT_IN = 8, FIRST_OTHER_ID = 1001 };
	static const char *const headings[] = { "Type", "Name", "ID" };
	static const int widths[] = { 8, 15, 6 };
	struct strs names = { 0 };
	struct u32s chosen = { 0 };

	if (l->order.names.n || l->order.where.n)
		return err_set(err, "show tres takes only format=");
	EACH (char, item, &l->format) {
		int width = table_take_width(item);
		uint32_t i = 0;

		while (i < LEN(headings) && !word_starts(item, headings[i]))
			i++;
		if (i == LEN(headings))
			fatal("%s is not Type, Name or ID", item);
		table_add_column(l->table, headings[i], width ?: widths[i]);
		u32s_add(&chosen, i);
	}
	table_print_header(l->table);
	copy_resources(&l->copy, &names);
	for (uint32_t n = 0; n < names.n; n++) {
		char *name = names.v[n],
		     *id = xasprintf("%u", n < NBUILT_IN ? n + 1
							 : FIRST_OTHER_ID + n -
								   NBUILT_IN);
		const char *type = strsep(&name, "/");
		const char *const cells[] = { type, name ?: "", id };

		for (uint32_t i = 0; i < chosen.n; i++) {
			buf_adds(&l->table->cell, cells[chosen.v[i]]);
			table_end_cell(l->table);
		}
		free(id);
	}
	strs_free(&names);
	u32s_free(&chosen);
	return 0;
}

/* Asks only for the users that the order names, if it does. */
static struct books_copy fetch(struct rpc *rpc, const struct books_order *order)
{
	const struct term *users = terms_find(&order->where, IN_ASSOC, A_USER);
	struct books_query query = { 0 };
	struct books_copy copy;

	if (order->entity == OF_USER)
		strs_extend(&query.users, order->names.v);
	if (users && !query.users.n)
		strs_split(&query.users, users->value, ",");
	copy = copy_fetch(rpc, query);
	strs_free(&query.users);
	return copy;
}

static int list_cluster(struct listing *l, struct rpc *rpc, struct err *err)
{
	int rc;

	l->copy = fetch(rpc, &l->order);
	rc = l->order.entity == OF_TRES ? list_resources(l, err)
					: list_records(l, err);
	copy_free(&l->copy);
	return rc;
}

/* A cluster that cannot be asked is still one of them. */
static int list_absent(struct listing *l, const char *name, struct err *err)
{
	if (l->order.entity != OF_CLUSTER)
		return -1;
	say("warning: %s", err->msg);
	if (!l->attrs.n && choose_columns(l, err) < 0)
		return -1;
	print_cells(l, &(struct subject){ .cluster = name }, 0);
	return 0;
}

/* Each cluster has its own books. Other clusters' are listed if cluster= names
 * them; a name that is not known selects nothing, like any other. */
static int list_clusters(struct listing *l, struct rpc *rpc, struct err *err)
{
	const struct term *named =
		terms_find(&l->order.where, IN_ASSOC, A_CLUSTER);
	char *list = l->order.entity != OF_CLUSTER
			     ? xstrdup(named ? named->value : NULL)
		     : l->order.names.n ? strs_join(&l->order.names, ",")
					: xstrdup("all");
	struct vec names = { 0 };
	int rc = 0;

	if (list) {
		l->directory = directory_fetch(rpc);
		directory_find(l->directory, list, &names, err);
	}
	if (!names.n)
		rc = list_cluster(l, rpc, err);
	EACH (const char, name, &names)
		if (rc == 0)
			rc = directory_reach(l->directory, rpc, name, err) < 0
				     ? list_absent(l, name, err)
				     : list_cluster(l, rpc, err);
	rpc->cluster = NULL;
	wire_free(directory_schema, l->directory);
	vec_free(&names);
	free(list);
	return rc;
}

int sacctmgr_show(struct rpc *rpc, struct table *table, bool with_assoc,
		  char *const *words, struct err *err)
{
	struct listing l = { .order.verb = BOOKS_SHOW,
			     .table = table,
			     .with_assoc = with_assoc };
	int rc = order_parse(&l.order, words, take_flag, &l, err);

	if (rc == 0 && l.order.entity == OF_COORDINATOR)
		rc = err_set(
			err,
			"use `show account withcoord` or `show user withcoord`");
	if (rc == 0) {
		if (l.with_deleted)
			say("warning: deleted records are not kept");
		if (!l.format.n)
			default_format(&l);
		rc = list_clusters(&l, rpc, err);
		table_finish(table);
	}
	wire_clear(books_order_schema, &l.order);
	strs_free(&l.format);
	vec_free(&l.attrs);
	vec_free(&l.cluster_columns);
	return rc;
}
