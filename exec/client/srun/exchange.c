/* The hub of an MPI step: it joins the nodes' fences, passes questions between
 * them, and ends a step whose ranks would otherwise wait for ever.
 */
#include <signal.h>
#include <sys/wait.h>

#include "core/base/map.h"
#include "core/os/file.h"
#include "exec/client/srun/watch.h"

/* For the ranks to say their last words, or to turn out not to need the other.
 */
enum { DOOM_SECONDS = 2 };

struct fence {
	uint32_t arrived;
	struct vec members; /* of struct remote */
	struct buf data;
};

static struct {
	struct buf world;
	struct remote **by_rank;
	struct map fences; /* by name */
	struct bitmap joined, left;
	struct bitmap
		lost; /* ranks that ended without having done their part */
	struct event *doom;
} the;

static void send_piece(void *remote, const struct mpi_word *piece)
{
	stream_send(&((struct remote *)remote)->stream, MSG_EXCHANGE, piece);
}

/* Two parts of a heterogeneous step may be on one node, and count as two. */
static void describe_world(const struct watch *w)
{
	const struct step *first = ((const struct part *)w->parts.v[0])->step;
	struct mpi_world world = { xasprintf("sluice.%u.%u.%08x", first->job_id,
					     first->id,
					     (uint32_t)random_u64()) };
	struct u32s nodes = { xcalloc(w->ntasks, sizeof *nodes.v), w->ntasks };

	the.by_rank = xcalloc(w->ntasks, sizeof(struct remote *));
	EACH (struct remote, r, &w->remotes) {
		const struct u32s *ranks = &r->share->ranks;
		bool repeated = w->parts.n > 1 &&
				strs_has(&world.nodes, r->share->name);

		for (uint32_t i = 0; i < ranks->n; i++) {
			the.by_rank[ranks->v[i]] = r;
			nodes.v[ranks->v[i]] = world.nodes.n;
		}
		strs_give(&world.nodes,
			  repeated ? xasprintf("%s-part%u", r->share->name,
					       world.nodes.n)
				   : xstrdup(r->share->name));
	}
	world_place(&world, &nodes);
	wire_put(&the.world, mpi_world_schema, &world);
	wire_clear(mpi_world_schema, &world);
	u32s_free(&nodes);
}

static void fail(struct watch *w, uint32_t rank, int code, const char *why)
{
	if (w->killed)
		return;
	watch_say(w, "error: %s: task %u %s", the.by_rank[rank]->share->name,
		  rank, why);
	w->mpi_exit_code = code;
	exits_kill_rest(w);
}

static void take_abort(struct watch *w, const struct mpi_word *e)
{
	char *why = xasprintf("aborted the step%s%s", e->data.len ? ": " : "",
			      buf_str(&e->data));

	fail(w, e->rank, (e->code & 0xff) ?: 1, why);
	free(why);
}

static void take_fence(struct remote *r, struct mpi_word *e)
{
	const char *name = e->name ?: "";
	struct fence *fence = map_get(&the.fences, STR_KEY(name));

	if (!fence) {
		fence = NEW(struct fence);
		map_put(&the.fences, STR_KEY(name), fence);
	}
	vec_add(&fence->members, r);
	buf_add(&fence->data, buf_str(&e->data), e->data.len);
	fence->arrived += e->here;
	if (fence->data.len > EXCHANGE_MAX)
		fail(r->part->watch, e->rank, 1,
		     "and the others have published more than the limit of 256 MiB");
	if (fence->arrived < e->total)
		return;
	EACH (struct remote, member, &fence->members)
		exchange_split(&(struct mpi_word){ EX_FENCE, .name = e->name,
						   .data = fence->data },
			       send_piece, member);
	map_del(&the.fences, STR_KEY(name));
	vec_free(&fence->members);
	buf_free(&fence->data);
	free(fence);
}

/* Word of a rank's joining or leaving can come after word of its end. */
static int culprit(void)
{
	if (bitmap_within(&the.joined, &the.left))
		return -1;
	BIT_EACH (rank, &the.lost)
		if (!bit_test(&the.left, rank))
			return rank;
	return -1;
}

static void on_doom(int fd UNUSED, short what UNUSED, void *arg)
{
	struct watch *w = arg;
	int rank = culprit();

	if (rank >= 0 && w->running)
		fail(w, rank, status_exit_code(w->status) ?: 1,
		     bit_test(&the.joined, rank)
			     ? "failed before MPI_Finalize, so the others cannot go on"
			     : "ended without joining the others in MPI_Init; for tasks that are not one MPI program, use --mpi=none");
}

static void look_ahead(struct watch *w)
{
	if (!the.doom)
		the.doom = evtimer_new(w->base, on_doom, w);
	if (!evtimer_pending(the.doom, NULL) && culprit() >= 0)
		event_add(the.doom, &(struct timeval){ DOOM_SECONDS });
}

void exchange_task_ended(struct watch *w, const struct task_exit *exit)
{
	if (exit->status || !bit_test(&the.joined, exit->rank)) {
		bit_set(&the.lost, exit->rank);
		look_ahead(w);
	}
}

void exchange_take(struct remote *r, void *exchange)
{
	struct watch *w = r->part->watch;
	struct mpi_word *e = exchange;

	if (!the.by_rank)
		describe_world(w);
	if (e->rank >= w->ntasks || e->asker >= w->ntasks ||
	    !exchange_join(e, &r->exchange))
		return;
	if (e->kind == EX_WORLD) {
		exchange_split(
			&(struct mpi_word){ EX_WORLD, .data = the.world },
			send_piece, r);
	} else if (e->kind == EX_FENCE) {
		take_fence(r, e);
	} else if (e->kind == EX_ASK || e->kind == EX_ANSWER) {
		exchange_split(
			e, send_piece,
			the.by_rank[e->kind == EX_ASK ? e->rank : e->asker]);
	} else if (e->kind == EX_ABORT) {
		take_abort(w, e);
	} else if (e->kind == EX_LEFT) {
		bit_set(&the.left, e->rank);
	} else if (e->kind == EX_JOINED) {
		bit_set(&the.joined, e->rank);
		bit_clear(&the.left, e->rank);
		look_ahead(w);
	}
}
