/* core/accounts/attr_types.h - how the values in attrs.c are read and written.
 * Where Slurm clears a value with -1, so do these.
 */
#pragma once

#include "core/model/account.h"

extern const struct type type_words; /* struct strs, sorted */
extern const struct type type_names; /* the same, in lower case */
extern const struct type type_admin_level; /* uint8_t */
extern const struct type type_default_qos, type_qos_preempt_mode; /* char * */
extern const struct type type_shares, type_qos_priority; /* uint32_t */
extern const struct type type_grace_time, type_exempt_time; /* the same */
extern const struct type type_factor; /* double */

/* Gives the association a list of its own, or changes what it inherits. */
int qos_list_edit(struct assoc *a, char sign, const char *text,
		  struct err *err);
/* Takes NAME, +NAME or -NAME out of a list; false if none was there. */
bool names_strike(struct strs *names, const char *name);
