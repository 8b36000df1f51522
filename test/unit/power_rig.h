/* The rig, with the calls of power programs and the orders to providers caught.
 */
#pragma once

#include "core/cluster/members.h"
#include "core/cluster/scaler.h"
#include "core/model/errand.h"
#include "core/model/node_state.h"
#include "test/unit/rig.h"

static struct vec hook_calls, errands; /* those that have not been taken */
static struct buf calls; /* "Resume c[1-2];" */

static inline void catch_send(void *arg, peer_id to, enum msg_type type,
			      const struct buf *body)
{
	struct hook_order *order;
	struct err err;

	if (to == PEER_PROVIDERS) {
		vec_add(&errands,
			message_decode(type, body->p, body->len, &err));
	} else if (to == PEER_HOOKS) {
		order = message_decode(type, body->p, body->len, &err);
		buf_printf(&calls, "%s %s;", order->programs.v[0],
			   order->argument);
		vec_add(&hook_calls, order);
	} else {
		rig_send(arg, to, type, body);
	}
}

/* A token's text is its key: a count, in as many digits. */
static inline char *count_token(void *arg UNUSED, struct buf *key)
{
	static uint32_t made;

	buf_printf(key, "%0*u", PUBLIC_KEY_BYTES, ++made);
	return xstrdup(key->p);
}

static inline void catch_all(struct rig *r)
{
	r->c->host.send = catch_send;
	r->c->host.make_token = count_token;
	rig_wait(r, 0);
}

static inline void boot(struct rig *r, const char *name)
{
	static uint64_t boots;

	rig_register(r, name, ++boots, (struct vec){ 0 });
}

/* Nodes that are not CLOUD have registered. */
static inline void power_start(struct rig *r, const char *conf)
{
	*r = (struct rig){ .conf = conf };
	rig_open(r, RIG_EPOCH);
	cluster_resume(r->c);
	catch_all(r);
	EACH (const struct node, node, &r->c->site->nodes)
		if (!(node->status.flags & (NODE_CLOUD | NODE_FUTURE)))
			boot(r, node->name);
}

static inline void power_restart(struct rig *r)
{
	rig_restart(r);
	catch_all(r);
}

static inline void power_stop(struct rig *r)
{
	wire_free_all(hook_order_schema, &hook_calls);
	wire_free_all(errand_schema, &errands);
	buf_free(&calls);
	rig_stop(r);
}

static inline void hang_up(struct rig *r, const char *name)
{
	cluster_peer_gone(r->c, rig_agent(r, name).peer, true);
	rig_wait(r, 0);
}

static inline bool scontrol(struct rig *r, enum msg_type type,
			    struct site_change change, const char *settings)
{
	struct caller root = rig_user(0);
	bool accepted;

	strs_split(&change.settings, settings, " ");
	accepted = rig_call(r, &root, type, &change);
	strs_free(&change.settings);
	return accepted;
}

static inline bool update(struct rig *r, char *nodes, const char *settings)
{
	return scontrol(r, MSG_UPDATE_NODES, (struct site_change){ nodes },
			settings);
}

static inline void cancel(struct rig *r, uint32_t id)
{
	struct err err;

	job_end(r->c, job_find(r->c, id), CANCELLED, R_NONE, &err);
	rig_wait(r, 0);
}

#define expect_node(r, name, wanted) \
	do { \
		struct buf text_ = { 0 }; \
		node_state_print(&text_, \
				 node_state(site_node((r)->c->site, name))); \
		assert_string_equal(text_.p, wanted); \
		buf_free(&text_); \
	} while (0)

#define expect_calls(wanted) \
	do { \
		assert_string_equal(buf_str(&calls), wanted); \
		buf_free(&calls); \
	} while (0)
