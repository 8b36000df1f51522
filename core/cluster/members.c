#include "core/cluster/members.h"

#include "core/cluster/power.h"
#include "core/text/hostlist.h"

static bool is_key(const struct buf *held, const uint8_t *key)
{
	return held->len == PUBLIC_KEY_BYTES &&
	       memcmp(held->p, key, PUBLIC_KEY_BYTES) == 0;
}

static struct membership *member_named(const struct cluster *c,
				       const char *name)
{
	return map_get(&c->members, STR_KEY(name));
}

int member_check(const struct cluster *c, const char *name, enum role role,
		 const uint8_t *key, struct err *err)
{
	const struct membership *m = member_named(c, name);

	if (!m || m->role != role || !is_key(&m->public_key, key))
		return err_code(
			err, E_ACCESS_DENIED,
			"the key of %s has been revoked or replaced; it must join again",
			name);
	if (role == ROLE_COMPUTE && !site_node(c->site, name))
		return err_code(err, E_INVALID_NODE_NAME,
				"the configuration has no node %s", name);
	return 0;
}

bool member_defines(const struct cluster *c, const char *name)
{
	const struct membership *m = member_named(c, name);
	const struct node *node = site_node(c->site, name);

	return (m && m->node) || (node && node->status.flags & NODE_CREATED);
}

static void token_save(struct cluster *c, const struct token *token, bool kept)
{
	struct buf key = { 0 };

	for (size_t i = 0; i < token->public_key.len; i++)
		buf_printf(&key, "%02x", (uint8_t)token->public_key.p[i]);
	batch_put_entry(c->batch, "token", buf_str(&key), token_schema,
			kept ? token : NULL);
	buf_free(&key);
}

static void token_free(void *token)
{
	wire_free(token_schema, token);
}

static bool has_expired(const struct cluster *c, const struct token *token)
{
	return token->expires && token->expires <= c->now;
}

int token_check(const struct cluster *c, const uint8_t *key, struct err *err)
{
	const struct token *token = map_get(&c->tokens, key, PUBLIC_KEY_BYTES);

	if (!token || has_expired(c, token))
		return err_code(
			err, E_ACCESS_DENIED,
			"the token has expired or been withdrawn; make another with `sluice token`");
	return 0;
}

static void token_drop(struct cluster *c, struct token *token)
{
	token_save(c, token, false);
	token_free(map_del(&c->tokens, token->public_key.p,
			   token->public_key.len));
}

static void tokens_drop(struct cluster *c, bool all)
{
	struct vec tokens = { 0 };

	map_values(&c->tokens, &tokens);
	EACH (struct token, token, &tokens)
		if (all || has_expired(c, token))
			token_drop(c, token);
	vec_free(&tokens);
}

static void token_keep(struct cluster *c, struct token *token)
{
	token_free(map_del(&c->tokens, buf_str(&token->public_key),
			   token->public_key.len));
	map_put(&c->tokens, buf_str(&token->public_key), token->public_key.len,
		token);
}

/* A token without a key withdraws all others. */
int on_add_token(struct cluster *c, struct call *call, struct err *err)
{
	struct token *token = call->body;

	if (token->public_key.len && token->public_key.len != PUBLIC_KEY_BYTES)
		return err_set(err, "that is not a public key");
	tokens_drop(c, !token->public_key.len);
	if (token->public_key.len) {
		call->body = NULL;
		token_keep(c, token);
		token_save(c, token, true);
	}
	cluster_reply(c, call->who->peer, call->type, NULL);
	return 0;
}

int token_restore(struct cluster *c, const struct entry *entry, struct err *err)
{
	struct token *token =
		wire_new(token_schema, entry->body.p, entry->body.len, err);

	if (token)
		token_keep(c, token);
	return token ? 0 : -1;
}

static bool token_names(const struct token *token, const char *name)
{
	struct strs names = { 0 };
	struct err err;
	bool named = hostlist_expand(token->nodes, &names, &err) == 0 &&
		     strs_has(&names, name);

	strs_free(&names);
	return named;
}

static int token_spend(struct cluster *c, const uint8_t *key,
		       const struct enrolment *e, struct err *err)
{
	struct token *token = map_get(&c->tokens, key, PUBLIC_KEY_BYTES);
	const struct membership *known = member_named(c, e->name);
	const uint8_t *host_key = (const uint8_t *)e->public_key.p;

	if (token_check(c, key, err) < 0)
		return -1;
	if (token->used_by.len &&
	    !(known && is_key(&token->used_by, host_key) &&
	      is_key(&known->public_key, host_key) &&
	      known->role == (e->login ? ROLE_LOGIN : ROLE_COMPUTE)))
		return err_code(
			err, E_ACCESS_DENIED,
			"the token has been used; make another with `sluice token`");
	if (token->nodes && (e->login || !token_names(token, e->name)))
		return err_code(err, E_ACCESS_DENIED,
				"the token is only for the compute nodes %s",
				token->nodes);
	if (!token->nodes && known && !is_key(&known->public_key, host_key))
		return err_code(
			err, E_ACCESS_DENIED,
			"another host has joined as %s; choose a name with --name, or run `sluice remove %s` first",
			e->name, e->name);
	if (token->once && !token->used_by.len) {
		buf_add(&token->used_by, host_key, PUBLIC_KEY_BYTES);
		token_save(c, token, true);
	}
	return 0;
}

/* Of what a host says of itself, only its hardware, its features and a wish to
 * stay out of use count. */
static struct node *node_from(const struct enrolment *e, struct err *err)
{
	struct node *node = NEW(struct node);

	*node = (struct node){ .name = xstrdup(e->name),
			       .hostname =
				       xstrdup(e->node->hostname ?: e->name),
			       .addr = xstrdup(e->node->addr ?: e->name),
			       .features = xstrdup(e->node->features),
			       .weight = e->node->weight ?: 1,
			       .port = e->node->port,
			       .comment = xstrdup(e->node->comment),
			       .status.flags = NODE_DYNAMIC };
	wire_merge(hardware_schema, &node->hw, &e->node->hw);
	if (hardware_complete(&node->hw, err) == 0)
		return node;
	node_free(node);
	return NULL;
}

static int define_node(struct cluster *c, const struct membership *m,
		       struct err *err)
{
	struct node *node = site_node(c->site, m->name);

	if (!m->node ||
	    (node && (!(node->status.flags & NODE_DYNAMIC) || node->jobs.n)))
		return 0;
	c->site_grew = true;
	if (node) {
		wire_clear(hardware_schema, &node->hw);
		wire_merge(hardware_schema, &node->hw, &m->node->hw);
		if (node->status.flags & NODE_FUTURE)
			node_set_state(c, node, NODE_DYNAMIC, NULL, 0);
		return 0;
	}
	node = wire_dup(node_schema, m->node);
	node->line = hash_bytes(m->name, strlen(m->name));
	if (site_add_node(c->site, node, err) < 0) {
		node_free(node);
		return -1;
	}
	return 0;
}

static bool is_configured(const struct cluster *c, const char *name)
{
	const struct node *node = site_node(c->site, name);

	return node && (node->status.flags & (NODE_DYNAMIC | NODE_CREATED)) !=
			       NODE_DYNAMIC;
}

static int check_enrolment(const struct cluster *c, const struct enrolment *e,
			   struct err *err)
{
	const struct membership *known = member_named(c, e->name ?: "");

	if (node_name_check(e->name ?: "", err) < 0)
		return -1;
	if (e->public_key.len != PUBLIC_KEY_BYTES)
		return err_set(err, "that is not a public key");
	if (e->login &&
	    (is_configured(c, e->name) || (known && known->role != ROLE_LOGIN)))
		return err_set(
			err,
			"%s is a compute node; give the login host another name with --name",
			e->name);
	if (!e->login && !e->node && !is_configured(c, e->name) &&
	    !(known && known->node))
		return err_code(err, E_INVALID_NODE_NAME,
				"the configuration has no node %s", e->name);
	return e->login || site_node(c->site, e->name)
		       ? 0
		       : check_node_count(c, 1, err);
}

static void membership_free(void *m)
{
	wire_free(membership_schema, m);
}

const struct membership *member_admit(struct cluster *c,
				      const struct enrolment *e,
				      const uint8_t *token_key, struct err *err)
{
	struct membership *m, *old;
	struct node *node = NULL;
	bool is_new;

	if (check_enrolment(c, e, err) < 0)
		return NULL;
	if (!e->login && e->node && !is_configured(c, e->name) &&
	    !(node = node_from(e, err)))
		return NULL;
	m = NEW(struct membership);
	*m = (struct membership){ xstrdup(e->name),
				  e->login ? ROLE_LOGIN : ROLE_COMPUTE,
				  .node = node, .joined = c->now };
	buf_add(&m->public_key, e->public_key.p, e->public_key.len);
	is_new = node && !site_node(c->site, e->name);
	if ((token_key && token_spend(c, token_key, e, err) < 0) ||
	    define_node(c, m, err) < 0 || cluster_absorb_nodes(c, err) < 0) {
		membership_free(m);
		return NULL;
	}
	if (is_new && e->node->status.flags & NODE_OFFERED_FLAGS)
		node_set_state(c, site_node(c->site, m->name),
			       NODE_DYNAMIC | (e->node->status.flags &
					       NODE_OFFERED_FLAGS),
			       e->node->status.reason, 0);
	old = member_named(c, m->name);
	if (old && !m->node) {
		m->node = old->node;
		old->node = NULL;
	}
	membership_free(old);
	map_put(&c->members, STR_KEY(m->name), m);
	batch_put_entry(c->batch, MEMBER_KIND, m->name, membership_schema, m);
	return m;
}

int cluster_absorb_nodes(struct cluster *c, struct err *err)
{
	if (!c->site_grew)
		return 0;
	c->site_grew = false;
	if (site_resolve(c->site, err) < 0)
		return -1;
	reservations_refresh(c);
	sched_reshape(&c->sched);
	power_refresh(c);
	capacity_recount(c);
	return 0;
}

int member_restore(struct cluster *c, const struct entry *entry,
		   struct err *err)
{
	struct membership *m = wire_new(membership_schema, entry->body.p,
					entry->body.len, err);

	if (!m)
		return -1;
	map_put(&c->members, STR_KEY(entry->key), m);
	return define_node(c, m, err);
}

static void cancel_vouched_for(struct cluster *c, const char *name)
{
	struct err err;

	IDMAP_EACH (struct job, j, &c->jobs) {
		if (str_eq(j->origin, name) && !job_has_ended(j)) {
			free(j->note);
			j->note = xasprintf(
				"it was submitted from node %s, whose key was revoked",
				name);
			job_end(c, j, CANCELLED, R_NONE, &err);
		}
	}
}

int member_revoke(struct cluster *c, const char *name, uint32_t by,
		  struct err *err)
{
	struct membership *m = map_del(&c->members, STR_KEY(name));
	struct node *node = site_node(c->site, name);

	if (!m)
		return err_code(err, E_INVALID_NODE_NAME,
				"no host has joined as %s", name);
	batch_put_entry(c->batch, MEMBER_KIND, name, NULL, NULL);
	cancel_vouched_for(c, name);
	if (node) {
		node_set_state(
			c, node,
			node->status.flags |
				(m->node ? NODE_FUTURE : NODE_DOWN | NODE_LOST),
			"Key revoked", by);
		node_fail_jobs(c, node);
	}
	if (m->node)
		batch_put_entry(c->batch, "node", name, NULL, NULL);
	membership_free(m);
	return 0;
}

void member_invite(struct cluster *c, const char *name, struct buf key,
		   int64_t expires)
{
	struct token *token = NEW(struct token);

	*token = (struct token){ key, expires, true, xstrdup(name) };
	token_keep(c, token);
	token_save(c, token, true);
}

void member_forget(struct cluster *c, const char *name)
{
	struct membership *m = map_del(&c->members, STR_KEY(name));
	struct vec tokens = { 0 };

	if (m)
		batch_put_entry(c->batch, MEMBER_KIND, name, NULL, NULL);
	membership_free(m);
	map_values(&c->tokens, &tokens);
	EACH (struct token, token, &tokens)
		if (token->once && str_eq(token->nodes, name))
			token_drop(c, token);
	vec_free(&tokens);
}

int on_list_members(struct cluster *c, struct call *call,
		    struct err *err UNUSED)
{
	struct member_page page = { 0 };

	map_values(&c->members, &page.members);
	cluster_reply(c, call->who->peer, call->type, &page);
	vec_free(&page.members);
	return 0;
}

void members_free(struct cluster *c)
{
	map_free(&c->members, membership_free);
	map_free(&c->tokens, token_free);
}
