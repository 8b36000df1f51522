/* core/cluster/federation.h - other clusters: which are trusted, what their
 * users may do here, and the federation that this one is in.
 */
#pragma once

#include "core/cluster/cluster.h"

#define DIRECTORY_KIND "directory"

int on_trust(struct cluster *c, struct call *call, struct err *err);
int on_set_federation(struct cluster *c, struct call *call, struct err *err);
int directory_restore(struct cluster *c, const struct entry *entry,
		      struct err *err);

/* The cluster that has this public key, or NULL. */
const struct trust *trust_of_key(const struct cluster *c, const uint8_t *key);
/* What we tell another cluster of a caller who has these rights here. */
uint32_t rights_vouched(const struct caller *who, uint32_t rights);
/* Of the rights that a visitor's name has on our login hosts, those that it
 * keeps for this request; none, with the reason, if it may not make it. */
uint32_t visitor_rights(const struct cluster *c, const struct call *call,
			uint32_t by_name, struct err *err);

/* The bits that make this cluster's job ids its own; zero without a federation.
 */
uint32_t federation_id_bits(const struct cluster *c);
/* Refuses a new job if this member takes none, or with E_FEDERATED if its
 * command is to choose among the members first. */
int federation_screen(const struct cluster *c, const struct call *call,
		      struct err *err);
/* Whether the command is to go on to the other members, unasked. */
bool federation_widens(const struct cluster *c, const struct call *call);
