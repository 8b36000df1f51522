/* scontrol update NodeName=... Every node named is checked before any changes.
 */
#include "core/cluster/amendments.h"
#include "core/cluster/power.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

enum wish {
	KEEP,
	DOWN,
	DRAIN,
	FAIL,
	FUTURE,
	RESUME,
	UNDRAIN,
	IDLE,
	POWER_UP,
	POWER_DOWN,
	POWER_DOWN_ASAP,
	POWER_DOWN_FORCE,
	NWISHES
};

static const char *const wish_names[] = {
	"",	    "DOWN",	  "DRAIN",	     "FAIL",
	"FUTURE",   "RESUME",	  "UNDRAIN",	     "IDLE",
	"POWER_UP", "POWER_DOWN", "POWER_DOWN_ASAP", "POWER_DOWN_FORCE",
	NULL
};
static const struct type type_wish = CHOICE(wish_names);

enum {
	DRAINED = NODE_DRAIN | NODE_FAILING,
	OUT_OF_USE = DRAINED | NODE_DOWN | NODE_LOST | NODE_FUTURE
};

static const struct {
	uint32_t sets, clears;
	uint32_t needs; /* one of these flags, if any */
	bool needs_reason, own; /* own: a node may ask it for itself */
	enum power_wish power;
} wishes[NWISHES] = {
	[DOWN] = { NODE_DOWN, NODE_LOST | NODE_FUTURE, .needs_reason = true },
	[DRAIN] = { NODE_DRAIN, NODE_FAILING, .needs_reason = true,
		    .own = true },
	[FAIL] = { DRAINED, .needs_reason = true, .own = true },
	[FUTURE] = { NODE_FUTURE },
	[RESUME] = { 0, OUT_OF_USE, OUT_OF_USE, .own = true },
	[UNDRAIN] = { 0, DRAINED, DRAINED, .own = true },
	[IDLE] = { 0, OUT_OF_USE, .own = true },
	[POWER_UP] = { .power = WISH_UP },
	[POWER_DOWN] = { .power = WISH_DOWN },
	[POWER_DOWN_ASAP] = { NODE_DRAIN, .power = WISH_DOWN_ASAP },
	[POWER_DOWN_FORCE] = { .power = WISH_DOWN_FORCE },
};

/* The keys about a node's state, which is stored apart from its amendment. */
struct request {
	uint8_t wish;
	char *reason;
	bool has_reason;
	uint32_t resume_after;
	struct strs settings; /* all the others */
};

static const struct setting request_settings[] = {
	{ "State", &type_wish, offsetof(struct request, wish) },
	{ "Reason", &type_text, offsetof(struct request, reason) },
	{ "ResumeAfter", &type_seconds,
	  offsetof(struct request, resume_after) },
	{ 0 },
};

static int available_parse(const struct type *type UNUSED, void *member,
			   const char *text, struct err *err)
{
	struct node *node = OWNER(member, struct node, available_features);

	str_set(&node->available_features, NULL);
	return type_text.parse(&type_text, &node->features, text, err);
}

static int active_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	struct node *node = OWNER(member, struct node, features);
	struct strs active = { 0 };
	int rc = 0;

	if (!node->available_features)
		node->available_features = xstrdup(node->features);
	strs_split(&active, text, ",");
	EACH (const char, feature, &active)
		if (!list_has(node->available_features, feature))
			rc = err_code(
				err, E_INVALID_FEATURE,
				"%s is not among the AvailableFeatures of %s",
				feature, node->name);
	strs_free(&active);
	return rc < 0 ? -1 : type_text.parse(&type_text, member, text, err);
}

static const struct type type_available = { available_parse },
			 type_active = { active_parse };

#define AT(member) offsetof(struct node, member)

/* In the order in which they are applied. */
static const struct setting amendable[] = {
	{ "AvailableFeatures", &type_available, AT(available_features) },
	{ "Features", &type_available, AT(available_features) },
	{ "Feature", &type_available, AT(available_features) },
	{ "ActiveFeatures", &type_active, AT(features) },
	{ "Comment", &type_text, AT(comment) },
	{ "Extra", &type_text, AT(extra) },
	{ "NodeAddr", &type_hostlist, AT(addr) },
	{ "NodeHostname", &type_hostlist, AT(hostname) },
	{ "Weight", &type_limit, AT(weight) },
	{ 0 },
};

static int read_setting(void *arg, const char *key, const char *value,
			struct err *err)
{
	const struct setting *row = setting_find(amendable, key);
	struct request *r = arg;

	if (row) {
		env_set(&r->settings, row->name, "%s", value);
		return 0;
	}
	r->has_reason |= str_ieq(key, "Reason");
	if (!setting_find(request_settings, key) &&
	    setting_find(node_settings, key))
		return err_code(
			err, E_NOT_SUPPORTED,
			"to change %s, edit slurm.conf and run `scontrol reconfigure`",
			key);
	return setting_apply(request_settings, r, key, value, err);
}

static int set(void *node, const char *key, const char *value, struct err *err)
{
	return setting_apply(amendable, node, key, value, err);
}

int node_amend_again(struct cluster *c, const struct amendment *a,
		     struct err *err)
{
	struct node *node = site_node(c->site, a->name);

	return node ? settings_each(&a->settings, set, node, err) : 0;
}

/* A node of a request, and its place in it. */
struct target {
	struct node *node;
	uint32_t place, of;
};

/* A list of addresses gives each node its own. NULL on failure. */
static char *value_for(const struct setting *row, const char *value,
		       struct target t, struct err *err)
{
	struct strs hosts = { 0 };
	char *own = NULL;

	if (row->type != &type_hostlist)
		return xstrdup(value);
	if (hostlist_expand(value, &hosts, err) == 0 && hosts.n == t.of)
		own = xstrdup(hosts.v[t.place]);
	else
		err_set(err, "%s needs one value for each of the %u nodes",
			row->name, t.of);
	strs_free(&hosts);
	return own;
}

/* Notes the settings in the amendment, if there is one. */
static int apply(const struct request *r, struct target t, struct amendment *a,
		 struct err *err)
{
	for (const struct setting *row = amendable; row->name; row++) {
		const char *given = env_get(&r->settings, row->name);
		char *value;
		int rc;

		if (!given)
			continue;
		value = value_for(row, given, t, err);
		rc = value ? set(t.node, row->name, value, err) : -1;
		if (rc == 0 && a)
			amendment_set(a, row->name, value);
		free(value);
		if (rc < 0)
			return -1;
	}
	return 0;
}

static int check_settings(const struct request *r, struct target t,
			  struct err *err)
{
	int rc;

	t.node = wire_dup(node_schema, t.node);
	rc = apply(r, t, NULL, err);
	node_free(t.node);
	return rc;
}

/* RESUME then says that SuspendProgram is through with it. */
static bool is_being_suspended(const struct node *node)
{
	return node->status.power == POWER_FALLING && !node->supply.fleet;
}

static void move(struct cluster *c, struct node *node, const struct request *r,
		 uint32_t uid)
{
	uint32_t flags = (node->status.flags & ~wishes[r->wish].clears) |
			 wishes[r->wish].sets;

	if (node->status.flags & ~flags & NODE_FUTURE)
		flags |= NODE_SUMMONED;
	/* Ending the draining calls off the power_down_asap that began it. */
	if (flags & NODE_DRAINED_TO_FALL && !(flags & NODE_DRAIN))
		flags &= ~(NODE_DRAINED_TO_FALL | NODE_WANTS_DOWN);
	if (r->wish || r->resume_after) {
		node->status.resume_time =
			r->resume_after && r->resume_after != INFINITE
				? c->now + r->resume_after
				: 0;
		node_arm_resume(c, node);
	}
	if (r->has_reason || !(flags & OUT_OF_USE)) {
		node_set_state(c, node, flags,
			       r->wish && !wishes[r->wish].power &&
					       !(flags & OUT_OF_USE)
				       ? NULL
				       : r->reason,
			       uid);
	} else {
		node->status.flags = flags;
		node_changed(c, node);
	}
	if (r->wish == DOWN || r->wish == FUTURE)
		node_fail_jobs(c, node);
	if (wishes[r->wish].power)
		power_wish(c, node, wishes[r->wish].power);
	else if (r->wish == RESUME && is_being_suspended(node))
		power_set(c, node, POWER_OFF);
	else if (r->wish == FUTURE && node->supply.fleet)
		power_fall(c, node);
	else if (r->wish == FUTURE)
		power_set(c, node, POWER_UNSET);
	if (!node->responding && wishes[r->wish].clears & NODE_DOWN)
		node_expect(c, node);
}

static void on_resume_time(struct cluster *c, struct timer *timer)
{
	move(c, OWNER(timer, struct node, resume_timer),
	     &(struct request){ RESUME }, 0);
}

void node_arm_resume(struct cluster *c, struct node *node)
{
	node->resume_timer.fire = on_resume_time;
	timer_set(c, &node->resume_timer, node->status.resume_time);
}

static int check_request(const struct call *call, const struct request *r,
			 const struct vec *nodes, struct err *err)
{
	uint32_t needs = wishes[r->wish].needs, flags = 0;

	EACH (const struct node, node, nodes) {
		flags |= node->status.flags;
		if (r->wish == RESUME && is_being_suspended(node))
			needs = 0;
		if (wishes[r->wish].power && !node->supply.managed)
			return err_code(
				err, E_INVALID_NODE_STATE,
				"power saving is off for %s: slurm.conf needs a ResumeProgram and a SuspendProgram",
				node->name);
		if (!(call->rights & ADMIN) &&
		    (!str_eq(node->name, call->who->node) ||
		     !wishes[r->wish].own || r->settings.n))
			return err_code(
				err, E_ACCESS_DENIED,
				"compute node %s may drain or resume itself, and no more; use a login node",
				call->who->node);
	}
	if (wishes[r->wish].needs_reason && !r->reason)
		return err_set(
			err,
			"You must specify a reason when DOWNING or DRAINING a node. Request denied");
	if (needs && !(flags & needs))
		return err_code(
			err, E_INVALID_NODE_STATE,
			"%s is for a node that is %s", wish_names[r->wish],
			r->wish == RESUME ? "down or drained" : "drained");
	if (r->resume_after && r->resume_after != INFINITE &&
	    !wishes[r->wish].needs_reason)
		return err_set(
			err, "ResumeAfter goes with State=DOWN or State=DRAIN");
	for (uint32_t i = 0; r->settings.n && i < nodes->n; i++)
		if (check_settings(r,
				   (struct target){ nodes->v[i], i, nodes->n },
				   err) < 0)
			return -1;
	return 0;
}

/* In the order written, which a list of addresses follows. */
static int find_nodes(const struct site *site, const char *list,
		      struct vec *nodes, struct err *err)
{
	struct bitmap seen = { 0 }, named = { 0 };
	struct strs names = { 0 };
	int rc = hostlist_expand(list ?: "", &names, err);

	for (uint32_t i = 0; rc == 0 && i < names.n; i++) {
		bitmap_free(&named);
		rc = site_select(site, names.v[i], &named, err);
		bitmap_minus(&named, &seen);
		bitmap_or(&seen, &named);
		BIT_EACH (index, &named)
			vec_add(nodes, site->nodes.v[index]);
	}
	bitmap_free(&seen);
	bitmap_free(&named);
	strs_free(&names);
	if (rc == 0 && !nodes->n)
		return err_code(err, E_INVALID_NODE_NAME, "no node was named");
	return rc;
}

static void carry_out(struct cluster *c, const struct call *call,
		      const struct request *r, const struct vec *nodes)
{
	struct err err;

	for (uint32_t i = 0; i < nodes->n; i++) {
		struct node *node = nodes->v[i];

		if (r->settings.n) {
			struct amendment *a =
				amendment_of(c, true, node->name, node->line);

			apply(r, (struct target){ node, i, nodes->n }, a, &err);
			amendment_save(c, a);
		}
		if (r->wish || r->has_reason || r->resume_after)
			move(c, node, r, call->who->uid);
	}
	if (r->settings.n)
		site_changed(c);
}

int on_update_nodes(struct cluster *c, struct call *call, struct err *err)
{
	const struct site_change *change = call->body;
	struct request r = { 0 };
	struct vec nodes = { 0 };
	int rc = -1;

	if (settings_each(&change->settings, read_setting, &r, err) == 0 &&
	    find_nodes(c->site, change->name, &nodes, err) == 0 &&
	    check_request(call, &r, &nodes, err) == 0) {
		cluster_log(c, "uid %u changed node %s%s%s", call->who->uid,
			    change->name, r.wish ? " to " : "",
			    wish_names[r.wish]);
		carry_out(c, call, &r, &nodes);
		cluster_reply(c, call->who->peer, call->type, NULL);
		rc = 0;
	}
	free(r.reason);
	strs_free(&r.settings);
	vec_free(&nodes);
	return rc;
}
