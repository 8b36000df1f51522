#include "core/cluster/fanout.h"

#include "core/text/quantity.h"

/* A node that has reached none of its sources is probably behind a firewall,
 * and is left out of trees for so long. */
enum { EXCUSED_SECONDS = 600 };

struct tree_agent {
	struct source *door;
	enum audience audience;
	int64_t excused_until;
};

struct seat {
	const struct addressee *to;
	const struct tree_agent *agent;
};

/* Seats are numbered level by level; the controller feeds the first `width`. */
struct seating {
	struct seat *seats;
	uint32_t n, width;
	uint32_t
		dialable[NAUDIENCES]; /* how many of the first, for each kind */
};

static void agent_forget(void *arg)
{
	struct tree_agent *agent = arg;

	if (agent)
		wire_free(source_schema, agent->door);
	free(agent);
}

void fanout_forget(struct cluster *c, peer_id agent)
{
	agent_forget(map_del(&c->tree_agents, VAR_KEY(agent)));
}

void fanout_free(struct cluster *c)
{
	map_free(&c->tree_agents, agent_forget);
}

void fanout_enlist(struct cluster *c, peer_id agent, const struct source *door,
		   enum audience audience)
{
	struct tree_agent *entry = NEW(struct tree_agent);

	*entry = (struct tree_agent){ wire_dup(source_schema, door), audience };
	fanout_forget(c, agent);
	map_put(&c->tree_agents, VAR_KEY(agent), entry);
}

/* NULL for one that is excused, or of a release without trees. */
static const struct tree_agent *agent_of(const struct cluster *c,
					 const struct addressee *to)
{
	const struct tree_agent *agent =
		map_get(&c->tree_agents, VAR_KEY(to->peer));

	return agent && agent->excused_until <= c->now ? agent : NULL;
}

/* Those whom most can dial sit highest. */
static void seat_all(struct seating *s, const struct cluster *c,
		     const struct vec *addressees)
{
	s->seats = xcalloc(addressees->n, sizeof *s->seats);
	for (enum audience kind = 0; kind < NAUDIENCES; kind++) {
		EACH (const struct addressee, to, addressees) {
			const struct tree_agent *agent = agent_of(c, to);

			if (agent && agent->audience == kind)
				s->seats[s->n++] = (struct seat){ to, agent };
		}
		s->dialable[kind] = kind == HEARD_BY_NONE
					    ? s->dialable[HEARD_BY_ALL]
					    : s->n;
	}
}

/* How many seats are at the top or have children. */
static uint32_t count_relays(const struct seating *s)
{
	return MAX((s->n - 1) / s->width, s->width);
}

/* Another relay on the parent's level, so that the children of a dead one
 * spread over the rest. */
static uint32_t uncle_of(const struct seating *s, uint32_t child,
			 uint32_t parent)
{
	uint64_t first = 0, size = s->width;

	for (; first + size <= parent; size *= s->width)
		first += size;
	size = MIN(size, count_relays(s) - first);
	return first + (child + (first + child % size == parent)) % size;
}

/* Every source sits higher than the child, so no two wait for each other. */
static void choose_sources(const struct seating *s, uint32_t child,
			   struct vec *sources)
{
	uint32_t dialable = s->dialable[s->seats[child].agent->audience];
	uint32_t parent = child / s->width - 1;
	struct u32s chosen = { 0 };

	if (child < s->width || !dialable)
		return;
	const uint32_t choices[] = { parent, uncle_of(s, child, parent),
				     child % s->width };

	for (size_t i = 0; i < LEN(choices); i++) {
		uint32_t seat = choices[i] % dialable;

		if (!u32s_has(&chosen, seat))
			vec_add(sources, s->seats[seat].agent->door);
		u32s_add(&chosen, seat);
	}
	u32s_free(&chosen);
}

static void send_tickets(struct cluster *c, const struct seating *s,
			 enum msg_type type, const struct contents *contents)
{
	struct parcel parcel;

	parcel_seal(&parcel, contents, c->host.secret_key);
	for (uint32_t i = 0; i < s->n; i++) {
		const struct addressee *to = s->seats[i].to;
		struct ticket ticket = {
			contents->run, to->index,
			type,	       to->own,
			parcel.name,   .passes_on = i < count_relays(s)
		};

		choose_sources(s, i, &ticket.sources);
		if (!ticket.sources.n)
			ticket.parcel = &parcel;
		cluster_send(c, to->peer,
			     type == MSG_LAUNCH ? MSG_LAUNCH_TICKET
						: MSG_STREAM_TICKET,
			     &ticket);
		vec_free(&ticket.sources);
	}
	wire_clear(parcel_schema, &parcel);
}

static void send_plainly(struct cluster *c, const struct addressee *to,
			 enum msg_type type, const struct buf *common)
{
	buf_cut(&c->scratch, 0);
	buf_add(&c->scratch, common->p, common->len);
	buf_add(&c->scratch, to->own.p, to->own.len);
	c->host.send(c->host.arg, to->peer, type, &c->scratch);
}

struct buf *addressees_add(struct vec *addressees, const struct step *step,
			   uint32_t index)
{
	const struct share *share = step->shares.v[index];
	struct addressee *to;

	if (share->done || !share->node || !share->node->peer)
		return NULL;
	to = NEW(struct addressee);
	*to = (struct addressee){ index, share->node->peer };
	vec_add(addressees, to);
	return &to->own;
}

void fanout_send(struct cluster *c, const struct step *step, enum msg_type type,
		 const struct buf *common, struct vec *addressees)
{
	uint32_t asked = step->how ? step->how->tree_width : 0;
	struct seating s = { .width = asked ?: c->site->conf.tree_width ?: INFINITE };

	if (addressees->n > s.width)
		seat_all(&s, c, addressees);
	if (s.n > s.width)
		send_tickets(c, &s, type,
			     &(struct contents){ step_run(step), c->host.epoch,
						 ++c->last_parcel, *common });
	EACH (struct addressee, to, addressees) {
		if (s.n <= s.width || !agent_of(c, to))
			send_plainly(c, to, type, common);
		buf_free(&to->own);
		free(to);
	}
	vec_free(addressees);
	free(s.seats);
}

static struct step *step_of(const struct job *j, const struct run_id *run)
{
	return j && j->restarts == run->restarts ? step_find(j, run->step)
						 : NULL;
}

static int check_broadcast(const struct broadcast *b, const struct step *step,
			   struct err *err)
{
	uint32_t least = 0;

	if (b->data.len > BROADCAST_MAX)
		return err_set(err, "a broadcast has at most %d bytes",
			       BROADCAST_MAX);
	EACH (const struct segment, segment, &b->segments) {
		if (segment->node < least || segment->node >= step->shares.n)
			return err_set(
				err,
				"a broadcast names the step's nodes in order, each once");
		least = segment->node + 1;
	}
	return 0;
}

int on_broadcast(struct cluster *c, struct call *call, struct err *err)
{
	const struct broadcast *b = call->body;
	const struct step *step = step_of(call->job, &b->run);
	struct vec addressees = { 0 };
	struct buf common = { 0 };

	if (!step || step->owner != call->who->peer)
		return err_code(err, E_ALREADY_DONE,
				"this command has no step %u.%u", b->run.job,
				b->run.step);
	if (check_broadcast(b, step, err) < 0)
		return -1;
	EACH (const struct segment, s, &b->segments) {
		struct buf *own = addressees_add(&addressees, step, s->node);

		if (own)
			wire_put(own, segment_schema,
				 &(struct segment){ b->run, s->node, s->offset,
						    s->ack, .type = s->type });
	}
	wire_put(&common, segment_schema, &(struct segment){ .data = b->data });
	fanout_send(c, step, MSG_STREAM, &common, &addressees);
	buf_free(&common);
	return 0;
}

int on_missed(struct cluster *c, struct call *call, struct err *err UNUSED)
{
	const struct ticket *ticket = call->body;
	struct tree_agent *agent =
		map_get(&c->tree_agents, VAR_KEY(call->who->peer));
	struct step *step = step_of(job_find(c, ticket->run.job), &ticket->run);
	const struct share *share = step && ticket->node < step->shares.n
					    ? step->shares.v[ticket->node]
					    : NULL;

	if (agent && agent->excused_until <= c->now) {
		cluster_log(
			c,
			"node %s cannot reach other nodes, and is left out of trees for %d minutes",
			call->who->node, EXCUSED_SECONDS / 60);
		agent->excused_until = c->now + EXCUSED_SECONDS;
	}
	if (!share || share->done || !share->node ||
	    share->node->peer != call->who->peer)
		return 0;
	if (ticket->type == MSG_LAUNCH)
		step_launch(c, step, ticket->node);
	else
		step_resume_stream(c, step, ticket->node);
	return 0;
}
