/* exec/controller/providers.h - the host's side of the autoscaler. */
#pragma once

#include "exec/controller/controller.h"

char *providers_make_token(void *ctl, struct buf *key);
void providers_run(struct controller *ctl, const struct buf *errand);
/* For a new cluster. Errands that are out go on, but it does not hear of them.
 */
void providers_begin_term(struct controller *ctl);
void providers_stop(struct controller *ctl); /* leaves them running */
