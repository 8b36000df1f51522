/* A node's moves between off and on. */
#include "core/cluster/scaler.h"

#include "core/text/quantity.h"

enum {
	/* An agent that is up needs this long to find a restarted controller.
	 */
	RECONNECT_SECONDS = 10,
	/* No event tells that a reservation has stopped sparing a node. */
	SPARED_SECONDS = 30,
	WISHES = NODE_WANTS_UP | NODE_WANTS_DOWN | NODE_DRAINED_TO_FALL,
	DRAINED = NODE_DRAIN | NODE_FAILING,
};

struct power *power_new(int64_t now)
{
	struct power *p = NEW(struct power);

	p->began = now;
	return p;
}

void power_free(struct power *p)
{
	power_rules_free(p);
	wire_clear(power_record_schema, &p->record);
	bitmap_free(&p->due);
	bitmap_free(&p->untold);
	free(p);
}

void power_note(struct cluster *c, const struct node *node)
{
	site_rank_node(c->site, node);
	if (node->supply.managed)
		bit_set(&c->power->due, node->index);
}

static void on_time(struct cluster *c, struct timer *timer)
{
	power_note(c, OWNER(timer, struct node, supply.timer));
}

static void look_again(struct cluster *c, struct node *node, int64_t at)
{
	node->supply.timer.fire = on_time;
	timer_set(c, &node->supply.timer, at);
}

/* If that time has not passed, the node is looked at again when it has. */
static bool has_passed(struct cluster *c, struct node *node, int64_t since,
		       uint32_t seconds)
{
	if (seconds == INFINITE)
		return false;
	if (since + seconds > c->now)
		look_again(c, node, since + seconds);
	return since + seconds <= c->now;
}

static bool rate_allows(struct cluster *c, struct node *node, struct rate *rate,
			uint32_t most)
{
	if (node->supply.fleet) /* its provider has limits of its own */
		return true;
	if (rate->minute_began + 60 <= c->now)
		*rate = (struct rate){ c->now };
	if (most && rate->used >= most) {
		look_again(c, node, rate->minute_began + 60);
		return false;
	}
	rate->used++;
	return true;
}

void power_set(struct cluster *c, struct node *node, enum power_state to)
{
	node->status.power = to;
	node->status.power_since = node->status.idle_since = c->now;
	node->status.call = 0;
	if (to != POWER_ON)
		timer_set(c, &node->timer, 0);
	node_changed(c, node);
}

static void rise(struct cluster *c, struct node *node)
{
	node->status.flags &= ~NODE_WANTS_UP;
	if (!node->supply.fleet) {
		program_ask(c, node, PROGRAM_RESUME);
		return;
	}
	if (!(node->status.flags & (NODE_DOWN | NODE_DRAIN)))
		str_set(&node->status.reason,
			NULL); /* of its last machine's end */
	power_set(c, node, POWER_RISING);
}

/* The flags that a node has no more once it is being switched off. */
static uint32_t shed_by_fall(const struct cluster *c, const struct node *node)
{
	uint32_t shed = NODE_WANTS_DOWN | NODE_DRAINED_TO_FALL;

	if (node->status.flags & NODE_DRAINED_TO_FALL)
		shed |= DRAINED;
	if (list_has(c->site->conf.power.parameters, "idle_on_node_suspend"))
		shed |= DRAINED | NODE_DOWN | NODE_LOST;
	if (node->supply.fleet && node->status.flags & NODE_LOST)
		shed |= NODE_DOWN | NODE_LOST;
	return shed;
}

void power_fall(struct cluster *c, struct node *node)
{
	node->status.flags &= ~shed_by_fall(c, node);
	if (!(node->status.flags & (NODE_DOWN | NODE_DRAIN)))
		str_set(&node->status.reason, NULL);
	if (node->supply.fleet)
		power_set(c, node, POWER_FALLING);
	else
		program_ask(c, node, PROGRAM_SUSPEND);
}

static void give_up(struct cluster *c, struct node *node)
{
	uint32_t flags = node->status.flags;

	if (node->supply.fleet) {
		scaler_never_joined(c, node);
		return;
	}
	cluster_log(c, "node %s has not come up within %u seconds", node->name,
		    node->supply.times.rise);
	node->status.flags &= ~WISHES;
	if (!(flags & NODE_DOWN))
		node_set_state(c, node,
			       node->status.flags | NODE_DOWN | NODE_LOST,
			       "ResumeTimeout reached", c->host.owner);
	program_ask(c, node, PROGRAM_RESUME_FAIL);
	node_fail_jobs(c, node);
}

static bool is_awaited(const struct node *node)
{
	EACH (const struct job, j, &node->jobs)
		if (job_waits_for(j, node))
			return true;
	return false;
}

static void fall_at_rate(struct cluster *c, struct node *node)
{
	if (rate_allows(c, node, &c->power->falling,
			c->site->conf.power.suspend_rate))
		power_fall(c, node);
}

static void review_off(struct cluster *c, struct node *node)
{
	if (node->status.flags & NODE_WANTS_UP || is_awaited(node) ||
	    scaler_wants_up(node)) {
		if (rate_allows(c, node, &c->power->rising,
				c->site->conf.power.resume_rate))
			rise(c, node);
	} else if (node->status.flags & NODE_WANTS_DOWN) {
		fall_at_rate(c, node); /* whoever asks has seen it running */
	}
}

static void review_rising(struct cluster *c, struct node *node)
{
	int64_t since = node->status.power_since;

	if (node->status.flags & NODE_WANTS_DOWN && !node->jobs.n)
		power_fall(c, node);
	else if (has_passed(c, node, since, node->supply.times.rise) &&
		 (since >= c->power->began ||
		  has_passed(c, node, c->power->began, RECONNECT_SECONDS)))
		give_up(c, node);
}

static void review_on(struct cluster *c, struct node *node)
{
	bool wanted = node->status.flags & NODE_WANTS_DOWN;

	if (node->jobs.n ||
	    (!wanted &&
	     !has_passed(c, node, node->status.idle_since ?: c->power->began,
			 node->supply.times.idle)))
		return;
	if (wanted || !power_spares(c, node))
		fall_at_rate(c, node);
	else if (c->power->spared_states.n)
		look_again(c, node, c->now + SPARED_SECONDS);
}

static void review_falling(struct cluster *c, struct node *node)
{
	if (!node->supply.fleet && has_passed(c, node, node->status.power_since,
					      node->supply.times.fall))
		power_set(c, node, POWER_OFF);
}

void power_settle(struct cluster *c)
{
	static void (*const reviews[])(struct cluster *, struct node *) = {
		[POWER_OFF] = review_off,
		[POWER_RISING] = review_rising,
		[POWER_ON] = review_on,
		[POWER_FALLING] = review_falling,
	};
	struct bitmap *due = &c->power->due;

	while (bit_next(due, 0) >= 0) {
		BIT_EACH (i, due) {
			struct node *node = c->site->nodes.v[i];

			bit_clear(due, i);
			look_again(c, node, 0);
			if (node->supply.managed &&
			    !(node->status.flags & NODE_FUTURE))
				reviews[node_power(node)](c, node);
			if (node->supply.fleet)
				scaler_follow(c, node);
		}
	}
	programs_call(c);
	scaler_settle(c);
}

void power_job_started(struct cluster *c, const struct job *j,
		       const struct partition *p)
{
	EACH (const struct share, share, &j->shares) {
		struct node *node = share->node;

		if (!node->supply.managed)
			continue;
		node->status.power = node_power(node);
		if (p->down_on_idle) {
			node->status.flags |= NODE_WANTS_DOWN;
			node_changed(c, node);
		}
		power_note(c, node);
	}
}

void power_job_left(struct cluster *c, struct node *node)
{
	if (node->supply.managed && !node->jobs.n) {
		node->status.idle_since = c->now;
		node_changed(c, node);
	}
}

void power_registered(struct cluster *c, struct node *node, bool anew)
{
	enum power_state was = node->status.power;

	/* An agent that the suspension left running does not make its node on.
	 */
	if (!node->supply.managed || was == POWER_ON || was == POWER_FALLING ||
	    (was == POWER_OFF && (!anew || node->supply.fleet)))
		return;
	node->status.flags &= ~NODE_WANTS_UP;
	power_set(c, node, POWER_ON);
	boot_node_ready(c, node);
}

void power_wish(struct cluster *c, struct node *node, enum power_wish wish)
{
	static const struct {
		uint32_t sets, clears;
	} moves[] = {
		[WISH_UP] = { NODE_WANTS_UP, NODE_WANTS_DOWN },
		[WISH_DOWN] = { NODE_WANTS_DOWN, NODE_WANTS_UP },
		[WISH_DOWN_ASAP] = { NODE_WANTS_DOWN | NODE_DRAINED_TO_FALL,
				     NODE_WANTS_UP },
		[WISH_DOWN_FORCE] = { NODE_DRAINED_TO_FALL,
				      NODE_WANTS_UP | NODE_DOWN | NODE_LOST },
	};
	enum power_state power = node_power(node);

	node->status.flags =
		(node->status.flags & ~moves[wish].clears) | moves[wish].sets;
	if (power == POWER_ON || power == POWER_RISING)
		node->status.flags &= ~NODE_WANTS_UP;
	if (wish == WISH_DOWN_FORCE ||
	    (wish != WISH_UP && power == POWER_FALLING)) {
		power_fall(c, node);
		node_fail_jobs(c, node);
	} else {
		node_changed(c, node);
	}
}
