#include "core/cluster/stream.h"

struct kept {
	struct link link;
	struct segment segment;
};

/* So that empty messages have offsets of their own, and fill the window. */
static uint64_t end_of(const struct segment *segment)
{
	return segment->offset + segment->data.len + sizeof(struct kept);
}

static void transmit(struct stream *s, struct segment *segment)
{
	segment->run = s->run;
	segment->node = s->node;
	segment->ack = s->told = s->received;
	s->transmit(s->arg, segment);
}

void stream_send(struct stream *s, enum msg_type type, const void *body)
{
	struct kept *kept = NEW(struct kept);

	kept->segment = (struct segment){ .offset = s->sent, .type = type };
	if (body)
		wire_put(&kept->segment.data, message_of(type)->body, body);
	s->sent = end_of(&kept->segment);
	list_append(&s->unacked, &kept->link);
	/* The other end may have spoken before this one was there to hear. */
	kept->segment.resend = !kept->segment.offset;
	transmit(s, &kept->segment);
	kept->segment.resend = false;
}

static void drop_acked(struct stream *s)
{
	while (s->unacked.first &&
	       end_of(&OWNER(s->unacked.first, struct kept, link)->segment) <=
		       s->acked) {
		struct kept *kept =
			OWNER(list_shift(&s->unacked), struct kept, link);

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
