/* exec/controller/links.h - this controller and those of other clusters.
 *
 * Each dials the other, and proves that it holds its cluster's key. On that
 * session it relays its own commands as an agent does, a channel for each. So
 * there are two sessions between two clusters, and each asks on its own.
 */
#pragma once

#include "exec/controller/controller.h"

/* links.c: the sessions that we dial */
request_fn on_forward;
/* Brings them up to date with the clusters that are trusted. */
void links_review(struct controller *ctl);
void links_command_gone(struct peer *command);
void links_free(struct controller *ctl); /* once no command is left */

/* trust.c: the sessions that they dial, and the requests about trust */
request_fn on_trust_order, on_list_clusters;
/* Takes a guest's session as a trusted cluster's, if its key is one's. */
bool trust_recognise(struct peer *session);
