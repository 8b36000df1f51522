/* spout stream|broadcast|resend JOB STEP COUNT: takes the place of a step's
 * srun, and sends that many pieces or requests without regard to the window.
 * Says when it is attached, when the controller has read them, and when every
 * node has them all. After the first and the last it waits for a line of input.
 */
#include <stdio.h>

#include "core/cluster/stream.h"
#include "core/model/parcel.h"
#include "exec/command.h"
#include "exec/rpc.h"

enum { PIECE_BYTES = 512 << 10 };

static struct {
	int fd;
	struct stream *streams;
	uint32_t nodes;
	bool deaf; /* to the tasks' output, so that they keep it */
	uint64_t seen; /* the furthest offset of that */
} the;

static void put(enum msg_type type, const void *body)
{
	struct buf framed = { 0 };

	frame_put_message(&framed, type, 0, body);
	if (frame_write(the.fd, &framed) < 0)
		fatal("cut off: %m");
	buf_free(&framed);
}

static void transmit(void *arg UNUSED, const struct segment *segment)
{
	put(MSG_STREAM, segment);
}

static void ignore(void *arg UNUSED, enum msg_type type UNUSED,
		   void *body UNUSED)
{
}

static enum msg_type take(void)
{
	static struct buf in;
	struct segment *segment;
	struct frame f;
	struct err err;

	if (frame_read(the.fd, &in, &f) <= 0 || f.type == MSG_ERROR)
		fatal("cut off");
	if (f.type != MSG_STREAM)
		return f.type;
	segment = message_decode(f.type, f.data, f.len, &err);
	if (!segment)
		fatal("%s", err.msg);
	the.seen = MAX(the.seen, segment->offset + segment->data.len);
	if (the.deaf)
		segment->type = 0;
	stream_receive(&the.streams[segment->node], segment);
	message_free(f.type, segment);
	return f.type;
}

/* Shepherds acknowledge output, and do nothing else with it. */
static void send_pieces(long count, bool broadcast)
{
	static char zeros[PIECE_BYTES];
	struct shared_body *body = shared_body_new(
		MSG_TASK_OUTPUT,
		&(struct task_data){ .data = { zeros, sizeof zeros } });

	while (count--) {
		struct broadcast b = { the.streams->run, body->data };

		for (uint32_t i = 0; i < the.nodes; i++)
			vec_add(&b.segments,
				stream_share(&the.streams[i], body));
		if (broadcast)
			put(MSG_BROADCAST, &b);
		EACH (const struct segment, bare, &b.segments) {
			struct segment whole = *bare;

			whole.data = body->data;
			if (!broadcast)
				put(MSG_STREAM, &whole);
		}
		wire_free_all(segment_schema, &b.segments);
	}
	shared_body_drop(body);
}

static void ask_again(long count)
{
	the.deaf = true;
	while (the.seen < STREAM_WINDOW / 2)
		take();
	while (count--)
		put(MSG_STREAM,
		    &(struct segment){ the.streams->run, .resend = true });
	stream_send(the.streams, MSG_TASK_OUTPUT, NULL);
}

static void report(const char *word)
{
	puts(word);
	fflush(stdout);
}

int main(int argc, char **argv)
{
	struct rpc rpc = { 0 };
	struct run_id run = { 0 };
	struct step *step;
	struct err err;
	long count;

	command_name = "spout";
	if (argc != 5)
		fatal("usage: spout stream|broadcast|resend JOB STEP COUNT");
	run.job = strtoul(argv[2], NULL, 10);
	run.step = strtoul(argv[3], NULL, 10);
	count = strtol(argv[4], NULL, 10);
	step = rpc_call(&rpc, MSG_ATTACH, &run, &err);
	if (!step)
		fatal("%s", err.msg);
	the.fd = rpc_detach(&rpc);
	the.nodes = step->shares.n;
	the.streams = xcalloc(the.nodes, sizeof *the.streams);
	for (uint32_t i = 0; i < the.nodes; i++)
		the.streams[i] =
			(struct stream){ run, i, NULL, transmit, ignore };
	wire_free(step_schema, step);
	report("attached");
	getchar();
	if (str_eq(argv[1], "resend"))
		ask_again(count);
	else
		send_pieces(count, str_eq(argv[1], "broadcast"));
	put(MSG_PING, NULL);
	while (take() != MSG_REPLY)
		continue;
	report("sent");
	for (uint32_t i = 0; i < the.nodes; i++)
		while (stream_backlog(&the.streams[i]))
			take();
	report("arrived");
	getchar();
	command_exit(0);
}
