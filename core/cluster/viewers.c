/* sattach: commands that follow a step beside its srun. They are not stored,
 * and end with the controller's connection to them.
 */
#include "core/cluster/parts.h"

enum { VIEWERS_MAX = 8 };

static peer_id *viewer_of(const struct step *step, peer_id peer)
{
	EACH (peer_id, viewer, &step->viewers)
		if (*viewer == peer)
			return viewer;
	return NULL;
}

/* A request to send again is also what makes a shepherd admit a viewer. */
static void resume(struct cluster *c, const struct step *step, uint32_t index,
		   peer_id viewer)
{
	const struct share *share = step->shares.v[index];
	struct segment again = { step_run(step), index, .resend = true,
				 .viewer = viewer };

	if (!share->done && share->node) {
		cluster_send(c, share->node->peer, MSG_STREAM, &again);
		cluster_send(c, viewer, MSG_STREAM, &again);
	}
}

void viewers_resume(struct cluster *c, const struct step *step, uint32_t index)
{
	EACH (const peer_id, viewer, &step->viewers)
		resume(c, step, index, *viewer);
}

int on_view_step(struct cluster *c, struct call *call, struct err *err)
{
	const struct step_view *view = call->body;
	struct step *step = step_find(call->job, view->step);
	peer_id *viewer;

	if (!step || !step->how)
		return err_code(err, E_INVALID_JOB_ID,
				"step %u.%u is not running", view->job,
				view->step);
	if (view->only_layout) {
		cluster_reply(c, call->who->peer, MSG_VIEW_STEP, step);
		return 0;
	}
	if (step->viewers.n == VIEWERS_MAX)
		return err_set(err, "a step can have at most %d viewers",
			       VIEWERS_MAX);
	viewer = NEW(peer_id);
	*viewer = call->who->peer;
	vec_add(&step->viewers, viewer);
	attend(c, *viewer, step->job);
	cluster_reply(c, *viewer, MSG_VIEW_STEP, step);
	for (uint32_t i = 0; i < step->shares.n; i++)
		resume(c, step, i, *viewer);
	return 0;
}

void viewers_route(struct cluster *c, const struct step *step, peer_id from,
		   peer_id node, struct segment *segment)
{
	if (from != node && viewer_of(step, from)) {
		segment->viewer = from;
		cluster_send(c, node, MSG_STREAM, segment);
	} else if (from == node && viewer_of(step, segment->viewer)) {
		cluster_send(c, segment->viewer, MSG_STREAM, segment);
	} else if (from == node) {
		cluster_send(c, node, MSG_STREAM,
			     &(struct segment){ segment->run, segment->node,
						.viewer = segment->viewer,
						.closed = true });
	}
}

void viewers_remove(struct step *step, peer_id peer)
{
	peer_id *viewer = viewer_of(step, peer);

	vec_remove(&step->viewers, viewer);
	free(viewer);
}

void viewers_step_ended(struct cluster *c, struct step *step)
{
	EACH (const peer_id, viewer, &step->viewers)
		cluster_send(c, *viewer, MSG_STEP_ENDED, step);
	viewers_free(step);
}

void viewers_free(struct step *step)
{
	EACH (peer_id, viewer, &step->viewers)
		free(viewer);
	vec_free(&step->viewers);
}
