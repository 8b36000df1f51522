/* core/sched/step_gres.h - a step's part of its job's generic resources.
 *
 * Of each name that the step does not ask about, it gets all that its job holds
 * on its nodes. The lists here are of struct amount.
 */
#pragma once

#include "core/sched/pick.h"

struct step_gres {
	struct need need; /* only its resources, and its spread */
	struct strs named; /* those that it asks about, even for zero */
	bool none;
};

/* step_gres_free() is due either way. */
int step_gres_init(struct step_gres *g, const struct spec *job,
		   const struct spec *step, struct err *err);
void step_gres_free(struct step_gres *g);

void amounts_copy(struct vec *to, const struct vec *from);
void amounts_subtract(struct vec *amounts, const struct vec *taken);
/* Adds what the step gets for that load on a node where its job has `held`, of
 * which `spare` is not in use; false if that is too little. */
bool step_gres_take(const struct step_gres *g, const struct vec *held,
		    const struct vec *spare, struct capacity load,
		    struct vec *taken);
