/* exec/in_force.h - the outline of the configuration that the controller has
 * loaded, which slurm.conf stops being as soon as it is edited.
 */
#pragma once

#include "core/model/outline.h"

/* In the controller. A failure is logged, and leaves no outline. */
void in_force_note(const char *home, const struct site *site);
struct outline *in_force_read(const char *home, struct err *err);
