/* lua/provider.h - carrying out an order with a provider's module.
 *
 * The module is provider_NAME.lua in the configuration's folder, or else the
 * built-in one. It runs other programs and waits for them, so this is for a
 * process of its own. lua/providers/order.lua has the rules that all share.
 */
#pragma once

#include "core/model/provider.h"

/* Fills the result whatever happens. */
void provider_carry_out(const struct provider_order *order, const char *folder,
			struct provider_result *result);
/* Whether the set's provider exists, and can do what the set asks for. Adds a
 * warning for each key that it ignores. Starts nothing. */
int provider_check(const struct cloud_set *set, const char *folder,
		   struct strs *warnings, struct err *err);
/* The source of a built-in module, or NULL. */
const char *provider_source(const char *name);
