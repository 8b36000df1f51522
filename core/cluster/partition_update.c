/* Creating, changing and deleting partitions. A change is tried on a copy
 * first, so it is made whole or not at all.
 */

#include "core/cluster/amendments.h"

struct trial {
	const struct site *site;
	struct partition *p;
	struct strs settings; /* as they are to be stored */
};

static int set(void *p, const char *key, const char *value, struct err *err)
{
	int rc = setting_apply(partition_settings, p, key, value, err);

	return rc > 0 ? err_code(err, E_NOT_SUPPORTED,
				 "%s is not honoured here", key)
		      : rc;
}

static char *nodes_edited(const struct trial *t, char sign, const char *value,
			  struct err *err)
{
	struct bitmap nodes = { 0 }, named = { 0 };
	char *list = NULL;

	if (site_select(t->site, t->p->nodes, &nodes, err) == 0 &&
	    site_select(t->site, value, &named, err) == 0) {
		(sign == '+' ? bitmap_or : bitmap_minus)(&nodes, &named);
		list = site_fold(t->site, &nodes);
	}
	bitmap_free(&nodes);
	bitmap_free(&named);
	return list;
}

static char *list_edited(const struct trial *t, const struct setting *row,
			 char sign, const char *value)
{
	struct strs items = { 0 }, kept = { 0 };
	struct buf before = { 0 };
	char *list;

	row->type->print(row->type, (const char *)t->p + row->offset, &before);
	strs_split(&items, before.p, ",");
	EACH (const char, item, &items)
		if (!list_has(value, item) && !str_ieq(item, "ALL"))
			strs_add(&kept, item);
	if (sign == '+')
		strs_split(&kept, value, ",");
	list = strs_join(&kept, ",");
	strs_free(&items);
	strs_free(&kept);
	buf_free(&before);
	return list;
}

/* The value that Key+=Value or Key-=Value leaves; NULL on failure. */
static char *edited(const struct trial *t, const struct setting *row, char sign,
		    const char *value, struct err *err)
{
	char *list;

	if (str_eq(row->name, "Nodes"))
		return nodes_edited(t, sign, value, err);
	if (!str_after(row->name, "Allow") && !str_after(row->name, "Deny")) {
		err_set(err,
			"%s takes a value after =, not after %c=", row->name,
			sign);
		return NULL;
	}
	list = list_edited(t, row, sign, value);
	if (*list || str_after(row->name, "Deny"))
		return list;
	free(list);
	err_set(err,
		"that would leave %s empty, which allows everyone; to close the partition, set its State",
		row->name);
	return NULL;
}

static int try_setting(void *arg, const char *typed, const char *value,
		       struct err *err)
{
	struct trial *t = arg;
	size_t n = strcspn(typed, "+-");
	char *key = xstrndup(typed, n), *whole = NULL, sign = typed[n];
	const struct setting *row = setting_find(partition_settings, key);
	int rc;

	if (!sign && str_ieq(key, "Nodes") && (*value == '+' || *value == '-'))
		sign = *value++;
	if (!row || !row->type) {
		rc = set(t->p, key, value, err);
	} else {
		whole = sign ? edited(t, row, sign, value, err)
			     : xstrdup(value);
		rc = whole ? set(t->p, key, whole, err) : -1;
		if (rc == 0)
			strs_give(&t->settings,
				  xasprintf("%s=%s", row->name, whole));
	}
	free(key);
	free(whole);
	return rc;
}

static struct partition *partition_new(const char *name)
{
	struct partition *p = NEW(struct partition);

	settings_init(partition_settings, p);
	p->name = xstrdup(name);
	return p;
}

/* Tries the settings on a copy of the partition, or if NULL on a new one. */
static int try_settings(struct trial *t, const struct partition *p,
			const struct strs *settings, struct err *err)
{
	int rc;

	t->p = p ? wire_dup(partition_schema, p) : partition_new("");
	rc = settings_each(settings, try_setting, t, err);
	if (rc == 0)
		rc = site_select(t->site, t->p->nodes, &t->p->members, err);
	if (rc == 0 && t->p->min_nodes > t->p->max_nodes)
		rc = err_set(err, "MinNodes would be above MaxNodes");
	partition_free(t->p);
	t->p = NULL;
	return rc;
}

static int record(void *a, const char *key, const char *value,
		  struct err *err UNUSED)
{
	amendment_set(a, key, value);
	return 0;
}

static void make_sole_default(struct cluster *c, const struct partition *chosen)
{
	EACH (struct partition, p, &c->site->partitions) {
		struct amendment *a;

		if (p == chosen || !p->is_default)
			continue;
		p->is_default = false;
		a = amendment_of(c, false, p->name, p->line);
		amendment_set(a, "Default", "NO");
		amendment_save(c, a);
	}
}

static int amend(struct cluster *c, struct partition *p,
		 const struct site_change *change, struct err *err)
{
	struct trial t = { c->site };
	struct amendment *a;

	if (try_settings(&t, p, &change->settings, err) < 0) {
		strs_free(&t.settings);
		return -1;
	}
	a = amendment_of(c, false, change->name,
			 p ? p->line : (struct hash){ 0 });
	if (!p) {
		p = partition_new(change->name);
		vec_add(&c->site->partitions, p);
		a->created = true;
		a->deleted = false;
	}
	settings_each(&t.settings, set, p, err);
	settings_each(&t.settings, record, a, err);
	amendment_save(c, a);
	strs_free(&t.settings);
	if (p->is_default)
		make_sole_default(c, p);
	site_changed(c);
	return 0;
}

static int create(struct cluster *c, const struct partition *p,
		  const struct site_change *change, struct err *err)
{
	if (p)
		return err_code(err, E_INVALID_PARTITION_NAME,
				"there is a partition %s already", p->name);
	return partition_name_check(change->name, err) < 0
		       ? -1
		       : amend(c, NULL, change, err);
}

static int delete (struct cluster *c, struct partition *p, struct err *err)
{
	struct amendment *a;

	IDMAP_EACH (const struct job, j, &c->jobs)
		if (!job_is_done(j) && list_has(job_partition(j), p->name))
			return err_code(
				err, E_PARTITION_IN_USE,
				"job %u is in %s; move or cancel it first",
				j->id, p->name);
	a = amendment_of(c, false, p->name, p->line);
	strs_free(&a->settings);
	a->created = false;
	a->deleted = hash_is_set(&a->line);
	amendment_save(c, a);
	vec_remove(&c->site->partitions, p);
	site_changed(c);
	partition_free(p);
	return 0;
}

int on_change_partition(struct cluster *c, struct call *call, struct err *err)
{
	const struct site_change *change = call->body;
	struct partition *p = site_partition(c->site, change->name);
	int rc;

	if (change->create)
		rc = create(c, p, change, err);
	else if (!p)
		rc = err_code(err, E_INVALID_PARTITION_NAME,
			      "there is no partition %s",
			      change->name ?: "without a name");
	else
		rc = change->delete ? delete (c, p, err)
				    : amend(c, p, change, err);
	if (rc < 0)
		return -1;
	cluster_log(c, "uid %u %s partition %s", call->who->uid,
		    change->create   ? "created"
		    : change->delete ? "deleted"
				     : "changed",
		    change->name);
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}

int partition_amend_again(struct cluster *c, const struct amendment *a,
			  struct err *err)
{
	struct partition *p = site_partition(c->site, a->name);
	struct trial t = { c->site };
	int rc = try_settings(&t, a->created ? NULL : p, &a->settings, err);

	strs_free(&t.settings);
	if (rc < 0)
		return -1;
	if (p && (a->created || a->deleted)) {
		vec_remove(&c->site->partitions, p);
		partition_free(p);
		p = NULL;
	}
	if (a->created) {
		p = partition_new(a->name);
		vec_add(&c->site->partitions, p);
	}
	if (!p)
		return 0;
	settings_each(&a->settings, set, p, err);
	EACH (struct partition, other, &c->site->partitions)
		other->is_default &= other == p || !p->is_default;
	return 0;
}
