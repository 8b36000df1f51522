#include "core/cluster/federation.h"

#include <strings.h>

#include "core/cluster/parts.h"

/* All that another cluster may ask, so that a new request stays at home until
 * it is listed. The rights that each needs are those of its row. */
static const enum msg_type crossing[] = {
	MSG_PING,
	MSG_LIST_JOBS,
	MSG_LIST_BRIEFLY,
	MSG_HISTORY,
	MSG_LIST_NODES,
	MSG_LIST_BOOKS,
	MSG_LIST_RESOURCES,
	MSG_LIST_CLUSTERS,
	MSG_TOTALS,
	MSG_PRIORITIES,
	MSG_PLAN,
	MSG_WHY,
	MSG_MEASURE,
	MSG_READ_SCRIPT,
	MSG_READ_ENVIRONMENT,
	MSG_STATISTICS,
	MSG_RESET_STATISTICS,
	MSG_VERDICT,
	MSG_AWAIT_JOB,
	MSG_AWAIT_NODES,
	MSG_AWAIT_EVENTS,
	MSG_SUBMIT,
	MSG_ACT_ON_JOBS,
	MSG_UPDATE_JOBS,
	MSG_TOP,
	MSG_UPDATE_NODES,
	MSG_CHANGE_PARTITION,
	MSG_CHANGE_RESERVATION,
	MSG_REBOOT_NODES,
	MSG_RECONFIGURE,
	MSG_SET_LOG_LEVEL,
	MSG_SET_FEDERATION,
};

/* The requests of the commands that have --federation. */
static const enum msg_type listings[] = {
	MSG_LIST_JOBS,	MSG_LIST_BRIEFLY, MSG_HISTORY,
	MSG_LIST_NODES, MSG_PRIORITIES,	  MSG_TOTALS,
};

static bool is_among(enum msg_type type, const enum msg_type *types, size_t n)
{
	for (size_t i = 0; i < n; i++)
		if (types[i] == type)
			return true;
	return false;
}

static const char *own_name(const struct cluster *c)
{
	return c->site->conf.cluster_name;
}

static void save(struct cluster *c)
{
	batch_put_entry(c->batch, DIRECTORY_KIND, "", directory_schema,
			&c->directory);
}

int directory_restore(struct cluster *c, const struct entry *entry,
		      struct err *err)
{
	wire_clear(directory_schema, &c->directory);
	return wire_get(directory_schema, &c->directory, entry->body.p,
			entry->body.len, err);
}

const struct trust *trust_of_key(const struct cluster *c, const uint8_t *key)
{
	EACH (const struct trust, t, &c->directory.trusted)
		if (memcmp(t->key.p, key, PUBLIC_KEY_BYTES) == 0)
			return t;
	return NULL;
}

static int check_trust(const struct cluster *c, const struct trust *t,
		       struct err *err)
{
	const struct trust *holder;

	if (directory_check_name(t->name, "cluster", err) < 0)
		return -1;
	if (str_ieq(t->name, own_name(c)))
		return err_set(
			err,
			"this cluster is named %s too; give one of them another ClusterName",
			t->name);
	if (t->key.len != PUBLIC_KEY_BYTES)
		return err_set(err, "that is not a public key");
	if (!t->addresses.n || t->addresses.n > TRUST_ADDRESSES_MOST)
		return err_set(err, "a cluster has from 1 to %d addresses",
			       TRUST_ADDRESSES_MOST);
	holder = trust_of_key(c, (const uint8_t *)t->key.p);
	if (holder && !str_ieq(holder->name, t->name))
		return err_set(err,
			       "that key is trusted already, as cluster %s",
			       holder->name);
	if (!directory_trust(&c->directory, t->name) &&
	    c->directory.trusted.n >= TRUSTED_MOST)
		return err_set(err, "at most %d clusters can be trusted",
			       TRUSTED_MOST);
	return 0;
}

static int by_name(const void *a, const void *b, void *arg UNUSED)
{
	return strcasecmp(((const struct trust *)a)->name,
			  ((const struct trust *)b)->name);
}

/* A member's trust can be dropped too: its key may have been stolen. */
int on_trust(struct cluster *c, struct call *call, struct err *err)
{
	struct trust *t = call->body,
		     *old = directory_trust(&c->directory, t->name);

	if (!t->key.len && !old)
		return err_set(err, "no cluster %s is trusted", t->name ?: "");
	if (t->key.len && check_trust(c, t, err) < 0)
		return -1;
	cluster_log(c, "uid %u %s cluster %s%s", call->who->uid,
		    t->key.len ? "trusts" : "no longer trusts", t->name,
		    t->admins ? " and its administrators" : "");
	vec_remove(&c->directory.trusted, old);
	wire_free(trust_schema, old);
	if (t->key.len) {
		call->body = NULL;
		vec_add(&c->directory.trusted, t);
		vec_sort(&c->directory.trusted, by_name, NULL);
	}
	save(c);
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}

/* Revoking a node's key cancels the jobs that it has submitted, which could not
 * be done on another cluster. So a node only reads there. */
uint32_t rights_vouched(const struct caller *who, uint32_t rights)
{
	return rights & (who->via == VIA_COMPUTE_NODE
				 ? READER
				 : READER | USER | OPERATOR | ADMIN);
}

/* Root's jobs, and those of the controller's user, could read our keys. Where
 * nothing runs as root, there are no others. */
static bool is_privileged(const struct cluster *c, uint32_t uid)
{
	return uid == 0 || (uid == c->host.owner && c->serves_all);
}

/* Words the refusal that is due if these rights turn out too few. */
static void explain(const struct cluster *c, const struct call *call,
		    const struct trust *t, uint32_t rights, struct err *err)
{
	const struct caller *who = call->who;

	if (!(who->vouched & USER))
		err_code(
			err, E_ACCESS_DENIED,
			"from a compute node, other clusters can only be read; use a login node");
	else if (!t->admins && (who->vouched & OPERATOR || !(rights & USER)))
		err_code(
			err, E_ACCESS_DENIED,
			"cluster %s trusts %s without --admins, so %s has %s there",
			own_name(c), t->name, who->user,
			rights & USER ? "only plain rights"
				      : "only the right to read");
	else
		err_code(err, E_ACCESS_DENIED,
			 "%s may not do that on cluster %s", who->user,
			 own_name(c));
}

uint32_t visitor_rights(const struct cluster *c, const struct call *call,
			uint32_t by_name, struct err *err)
{
	const struct caller *who = call->who;
	const struct trust *t = directory_trust(&c->directory, who->cluster);
	uint32_t rights = by_name & who->vouched;

	if (!t || !is_among(call->type, crossing, LEN(crossing))) {
		err_code(err, E_ACCESS_DENIED,
			 "cluster %s does not take %s from cluster %s",
			 own_name(c), message_of(call->type)->name,
			 who->cluster);
		return 0;
	}
	if (!who->user || !str_eq(who->user, who->claimed)) {
		err_code(err, E_USER_ID_MISSING,
			 "uid %u is %s on cluster %s, but %s on cluster %s",
			 who->uid, who->claimed ?: "unknown", t->name,
			 who->user ?: "unknown", own_name(c));
		return 0;
	}
	if (!t->admins)
		rights = (rights &
			  (is_privileged(c, who->uid) ? READER
						      : READER | USER)) |
			 PLAIN_VISITOR;
	explain(c, call, t, rights, err);
	return rights | (who->vouched & ADMIN ? PEER_ADMIN : 0);
}

/* `from` is the cluster that asks, or NULL for this one. */
static int check_successor(const struct cluster *c,
			   const struct federation *next, const char *from,
			   struct err *err)
{
	const struct federation *now = c->directory.federation;

	if (!now || federation_equals(now, next))
		return 0;
	if (!str_ieq(now->name, next->name))
		return err_set(err, "cluster %s is in federation %s",
			       own_name(c), now->name);
	if (from && !federation_member(now, from))
		return err_code(
			err, E_ACCESS_DENIED,
			"for cluster %s, %s is no member of federation %s",
			own_name(c), from, now->name);
	if (next->version <= now->version)
		return err_set(
			err,
			"cluster %s knows of a later change to federation %s; give the command there",
			own_name(c), now->name);
	return 0;
}

static int check_fellows(const struct cluster *c, const struct federation *f,
			 const struct fed_member *self, struct err *err)
{
	EACH (const struct fed_member, m, &f->members)
		if (m != self && !directory_trust(&c->directory, m->name))
			return err_set(
				err,
				"cluster %s does not trust %s; see `sluice trust`",
				own_name(c), m->name);
	return 0;
}

int on_set_federation(struct cluster *c, struct call *call, struct err *err)
{
	const struct fed_change *change = call->body;
	const struct federation *next = &change->federation;
	const struct fed_member *self = federation_member(next, own_name(c));
	struct directory *d = &c->directory;

	if (federation_check(next, err) < 0 ||
	    check_successor(c, next, call->who->cluster, err) < 0 ||
	    (self && check_fellows(c, next, self, err) < 0))
		return -1;
	if (change->commit) {
		wire_free(federation_schema, d->federation);
		d->federation = self ? wire_dup(federation_schema, next) : NULL;
		d->number = self ? self->number : d->number;
		save(c);
		cluster_log(c, "uid %u of cluster %s has %s federation %s",
			    call->who->uid, call->who->cluster ?: own_name(c),
			    self ? "set" : "taken us out of", next->name);
	}
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}

uint32_t federation_id_bits(const struct cluster *c)
{
	return c->directory.federation ? c->directory.number << JOB_ID_BITS : 0;
}

int federation_screen(const struct cluster *c, const struct call *call,
		      struct err *err)
{
	const struct federation *f = c->directory.federation;
	const struct fed_member *self = federation_member(f, own_name(c));
	const struct submission *s = call->body;

	if (!self)
		return 0;
	if (s->movable && f->members.n > 1 &&
	    rights_vouched(call->who, call->rights) & USER)
		return err_code(err, E_FEDERATED,
				"this cluster is in federation %s", f->name);
	if (self->state != FED_ACTIVE)
		return err_set(err,
			       "cluster %s takes no new jobs (FedState=%s)",
			       self->name, fed_state_name(self->state));
	return 0;
}

/* A user's jobs may have gone to any member, so scancel looks on all. */
bool federation_widens(const struct cluster *c, const struct call *call)
{
	if (!c->directory.federation || call->who->cluster)
		return false;
	if (call->type == MSG_ACT_ON_JOBS)
		return call->who->via != VIA_COMPUTE_NODE;
	return list_has(c->site->conf.federation_parameters, "fed_display") &&
	       is_among(call->type, listings, LEN(listings));
}
