#include "core/cluster/stream.h"

struct kept {
	struct link link;
	struct segment segment;
	struct shared_body *shared; /* which owns the data, unless it is NULL */
};

/* So that empty messages have offsets of their own, and fill the window. Both
 * ends count with it, so it never changes. */
enum { SEGMENT_OVERHEAD = 96 };

static uint64_t end_of(const struct segment *segment)
{
	return segment->offset + segment->data.len + SEGMENT_OVERHEAD;
}

static void address(struct stream *s, struct segment *segment)
{
	segment->run = s->run;
	segment->node = s->node;
	segment->ack = s->told = s->received;
}

static void transmit(struct stream *s, struct segment *segment)
{
	address(s, segment);
	s->transmit(s->arg, segment);
}

static struct kept *keep(struct stream *s, enum msg_type type, struct buf data)
{
	struct kept *kept = NEW(struct kept);

	kept->segment = (struct segment){ .offset = s->sent,
					  .type = type,
					  .data = data };
	s->sent = end_of(&kept->segment);
	list_append(&s->unacked, &kept->link);
	return kept;
}

void stream_send(struct stream *s, enum msg_type type, const void *body)
{
	struct buf data = { 0 };
	struct kept *kept;

	if (body)
		wire_put(&data, message_of(type)->body, body);
	kept = keep(s, type, data);
	/* The other end may have spoken before this one was there to hear. */
	kept->segment.resend = !kept->segment.offset;
	transmit(s, &kept->segment);
	kept->segment.resend = false;
}

struct shared_body *shared_body_new(enum msg_type type, const void *body)
{
	struct shared_body *shared = NEW(struct shared_body);

	*shared = (struct shared_body){ type, .users = 1 };
	wire_put(&shared->data, message_of(type)->body, body);
	return shared;
}

void shared_body_drop(struct shared_body *shared)
{
	if (--shared->users)
		return;
	buf_free(&shared->data);
	free(shared);
}

struct segment *stream_share(struct stream *s, struct shared_body *shared)
{
	struct segment *bare = NEW(struct segment);

	*bare = (struct segment){ .offset = s->sent, .type = shared->type };
	address(s, bare);
	keep(s, shared->type, shared->data)->shared = shared;
	shared->users++;
	return bare;
}

static void drop_acked(struct stream *s)
{
	while (s->unacked.first &&
	       end_of(&OWNER(s->unacked.first, struct kept, link)->segment) <=
		       s->acked) {
		struct kept *kept =
			OWNER(list_shift(&s->unacked), struct kept, link);

		if (kept->shared)
			shared_body_drop(kept->shared);
		else
			buf_free(&kept->segment.data);
		free(kept);
	}
}

void stream_receive(struct stream *s, const struct segment *segment)
{
	s->acked = MAX(s->acked, MIN(segment->ack, s->sent));
	drop_acked(s);
	if (segment->resend)
		for (struct link *link = s->unacked.first; link;
		     link = link->next)
			transmit(s, &OWNER(link, struct kept, link)->segment);
	if (segment->type && segment->offset == s->received) {
		struct err err;
		void *body = message_decode(segment->type, segment->data.p,
					    segment->data.len, &err);

		s->received = end_of(segment);
		if (body)
			s->deliver(s->arg, segment->type, body);
		message_free(segment->type, body);
	}
	if (s->told != s->received || segment->resend)
		transmit(s, &(struct segment){ 0 });
}

void stream_free(struct stream *s)
{
	s->acked = s->sent;
	drop_acked(s);
}
