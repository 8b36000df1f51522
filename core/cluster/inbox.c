#include "core/cluster/inbox.h"

struct letter {
	enum msg_type type;
	void *body; /* NULL until it is complete */
	struct hash name; /* of its parcel */
};

static void letter_free(struct letter *letter)
{
	message_free(letter->type, letter->body);
	free(letter);
}

static void queue_free(void *arg)
{
	struct vec *queue = arg;

	EACH (struct letter, letter, queue)
		letter_free(letter);
	vec_free(queue);
	free(queue);
}

static struct vec *queue_of(const struct inbox *in, const struct run_id *run)
{
	return map_get(&in->queues, VAR_KEY(*run));
}

static struct letter *enqueue(struct vec *queue, enum msg_type type)
{
	struct letter *letter = NEW(struct letter);

	letter->type = type;
	vec_add(queue, letter);
	return letter;
}

static void deliver_ready(struct inbox *in, const struct run_id *run)
{
	struct vec *queue = queue_of(in, run);

	while (queue->n && ((struct letter *)queue->v[0])->body) {
		struct letter *letter = queue->v[0];

		vec_remove(queue, letter);
		in->deliver(in->arg, letter->type, letter->body);
		letter_free(letter);
	}
	if (!queue->n)
		queue_free(map_del(&in->queues, VAR_KEY(*run)));
}

void inbox_take(struct inbox *in, enum msg_type type, const void *body)
{
	const struct run_id *run = body; /* each of the four starts with one */
	struct vec *queue = queue_of(in, run);
	struct letter *letter;

	if (!queue) {
		in->deliver(in->arg, type, body);
		return;
	}
	/* A launch that is sent again takes the place of its ticket. */
	letter = queue->v[0];
	if (type != MSG_LAUNCH || letter->type != MSG_LAUNCH)
		letter = enqueue(queue, type);
	letter->body = wire_dup(message_of(type)->body, body);
	deliver_ready(in, run);
}

uint32_t inbox_waiting(const struct inbox *in, const struct run_id *run)
{
	const struct vec *queue = queue_of(in, run);

	return queue ? queue->n : 0;
}

void inbox_expect(struct inbox *in, const struct ticket *ticket)
{
	struct vec *queue = queue_of(in, &ticket->run);

	if (!queue) {
		queue = NEW(struct vec);
		map_put(&in->queues, VAR_KEY(ticket->run), queue);
	}
	enqueue(queue, ticket->type)->name = ticket->name;
}

static struct letter *awaited(const struct inbox *in,
			      const struct ticket *ticket)
{
	const struct vec *queue = queue_of(in, &ticket->run);

	if (queue)
		EACH (struct letter, letter, queue)
			if (!letter->body &&
			    parcel_names_match(&letter->name, &ticket->name))
				return letter;
	return NULL;
}

bool inbox_awaits(const struct inbox *in, const struct ticket *ticket)
{
	return awaited(in, ticket);
}

void inbox_skip(struct inbox *in, const struct ticket *ticket)
{
	struct letter *letter = awaited(in, ticket);

	if (!letter)
		return;
	vec_remove(queue_of(in, &ticket->run), letter);
	letter_free(letter);
	deliver_ready(in, &ticket->run);
}

int inbox_unpack(struct inbox *in, const struct ticket *ticket,
		 const struct parcel *parcel, struct err *err)
{
	struct letter *letter = awaited(in, ticket);
	struct contents contents = { 0 };
	int rc = parcel_open(&contents, parcel, ticket, in->public_key,
			     in->epoch, err);

	if (rc == 0 && letter) {
		buf_add(&contents.common, ticket->own.p, ticket->own.len);
		letter->body = message_decode(letter->type, contents.common.p,
					      contents.common.len, err);
		rc = letter->body ? 0 : -1;
		deliver_ready(in, &ticket->run);
	}
	wire_clear(contents_schema, &contents);
	return rc;
}

void inbox_clear(struct inbox *in)
{
	map_free(&in->queues, queue_free);
}
