/* core/cluster/fanout.h - the controller's end of the tree: see parcel.h.
 *
 * It keeps no parcel. A node that could fetch one from nobody says so, and is
 * sent the message again in the plain way.
 */
#pragma once

#include "core/cluster/parts.h"
#include "core/model/parcel.h"

/* Who can dial an agent. Each kind can dial those before it. */
enum audience { HEARD_BY_ALL, HEARD_ON_OUR_HOST, HEARD_BY_NONE, NAUDIENCES };

struct addressee {
	uint32_t index; /* of its share in the step */
	peer_id peer;
	struct buf own; /* its members of the message, encoded */
};

/* Gives the agent a place in trees until its session ends. */
void fanout_enlist(struct cluster *c, peer_id agent, const struct source *door,
		   enum audience audience);
void fanout_forget(struct cluster *c, peer_id agent);
void fanout_free(struct cluster *c);

/* Adds the share's node, and returns where its own members go; NULL if it is
 * away or done. */
struct buf *addressees_add(struct vec *addressees, const struct step *step,
			   uint32_t index);
/* Sends MSG_LAUNCH or MSG_STREAM, through a tree if it is for more nodes than
 * the step's tree is wide. Frees the addressees. */
void fanout_send(struct cluster *c, const struct step *step, enum msg_type type,
		 const struct buf *common, struct vec *addressees);

handler_fn on_broadcast, on_missed;
