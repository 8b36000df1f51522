/* exec/controller/providers.h - the host's side of the autoscaler. */
#pragma once

#include "exec/controller/controller.h"

char *providers_make_token(void *ctl, struct buf *key);
void providers_run(struct controller *ctl, const struct buf *errand);
/* Errands that are out go on, but a new cluster does not hear of them. */
void providers_disown(struct controller *ctl);
void providers_stop(struct controller *ctl); /* leaves them running */
