/* A file on its way to many nodes, through a tree: see core/model/parcel.h.
 *
 * Nodes that need the same piece next get it in one broadcast, once all have
 * room for it. Some that stand still are left behind, and the file is read
 * again for them when they ask.
 */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/idmap.h"
#include "core/model/parcel.h"
#include "core/os/file.h"
#include "exec/client/srun/watch.h"
#include "exec/command.h"

enum {
	PIECE_BYTES = BROADCAST_MAX / 2,
	WINDOW_PIECES = 4, /* that a node has been sent and has not yet saved */
	PATIENCE_MS = 3000,
};

struct spread {
	struct event *turn;
	struct stat file; /* at the start */
	uint32_t pieces; /* the last is empty */
};

/* The nodes that need one piece next. */
struct convoy {
	uint32_t piece;
	struct vec ready;
	bool lagging; /* others have no room yet */
	int64_t last_asked_ms; /* of those that are ready */
};

static bool has_room(const struct remote *r)
{
	return r->pieces_asked &&
	       r->pieces_sent + 1 < r->pieces_asked + WINDOW_PIECES;
}

static void read_piece(const struct watch *w, uint32_t piece, struct buf *out)
{
	const struct stat *before = &w->spread->file;
	int fd = w->fds[STDIN_FILENO];
	off_t offset = MIN((off_t)piece * PIECE_BYTES, before->st_size);
	size_t len = MIN(before->st_size - offset, PIECE_BYTES);
	ssize_t n = 1;
	struct stat now;

	while (out->len < len &&
	       (n = pread(fd, buf_room(out, len - out->len), len - out->len,
			  offset + (off_t)out->len)) > 0)
		buf_grew(out, n);
	if (n < 0 || fstat(fd, &now) < 0)
		fatal("cannot read the file: %m");
	/* Or nodes that are served at different times would differ. */
	if (out->len < len || now.st_size != before->st_size ||
	    memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) != 0)
		fatal("the file changed while it was being copied");
}

static void send_piece(struct watch *w, const struct convoy *convoy)
{
	const struct part *part = w->parts.v[0];
	struct broadcast b = { part->remotes->stream.run };
	struct task_data input = { 0 };
	struct shared_body *body;

	read_piece(w, convoy->piece, &input.data);
	body = shared_body_new(MSG_TASK_INPUT, &input);
	EACH (struct remote, r, &convoy->ready) {
		r->pieces_sent++;
		vec_add(&b.segments, stream_share(&r->stream, body));
	}
	b.data = body->data;
	if (part->conn)
		conn_send(part->conn, MSG_BROADCAST, 0, &b);
	wire_free_all(segment_schema, &b.segments);
	shared_body_drop(body);
	buf_free(&input.data);
}

static void gather(const struct watch *w, struct idmap *convoys)
{
	EACH (struct remote, r, &w->remotes) {
		struct convoy *convoy = idmap_get(convoys, r->pieces_sent);

		if (!r->running || r->pieces_sent == w->spread->pieces)
			continue;
		if (!convoy) {
			convoy = NEW(struct convoy);
			convoy->piece = r->pieces_sent;
			idmap_put(convoys, convoy->piece, convoy);
		}
		if (has_room(r)) {
			vec_add(&convoy->ready, r);
			convoy->last_asked_ms =
				MAX(convoy->last_asked_ms, r->asked_ms);
		} else {
			convoy->lagging = true;
		}
	}
}

static void on_turn(int fd UNUSED, short what UNUSED, void *arg)
{
	struct watch *w = arg;
	struct idmap convoys = { 0 };
	int64_t now = clock_ms(), soonest = INT64_MAX;

	gather(w, &convoys);
	IDMAP_EACH (struct convoy, convoy, &convoys) {
		int64_t wait =
			convoy->lagging
				? MAX(convoy->last_asked_ms + PATIENCE_MS - now,
				      0)
				: 0;

		if (convoy->ready.n)
			soonest = MIN(soonest, wait);
		if (convoy->ready.n && !wait)
			send_piece(w, convoy);
		vec_free(&convoy->ready);
		free(convoy);
	}
	idmap_free(&convoys);
	if (soonest != INT64_MAX)
		event_add(w->spread->turn,
			  &(struct timeval){ soonest / 1000,
					     soonest % 1000 * 1000 });
}

void spread_pace(struct watch *w)
{
	event_active(w->spread->turn, EV_TIMEOUT, 0);
}

void spread_wanted(struct remote *r)
{
	r->pieces_asked++;
	r->asked_ms = clock_ms();
}

void spread_start(struct watch *w)
{
	const struct step *step = ((const struct part *)w->parts.v[0])->step;
	struct spread *s;

	/* A controller of a release without trees gives no width. */
	if (w->viewer || !step->how->copy || !step->how->tree_width ||
	    step->shares.n <= step->how->tree_width)
		return;
	s = w->spread = NEW(struct spread);
	s->turn = evtimer_new(w->base, on_turn, w);
	if (fstat(w->fds[STDIN_FILENO], &s->file) < 0)
		fatal("cannot read the file: %m");
	s->pieces = DIV_UP(s->file.st_size, PIECE_BYTES) + 1;
}
