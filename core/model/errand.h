/* core/model/errand.h - an order for a provider, from the controller's core to
 * its host. */
#pragma once

#include "core/model/provider.h"

#define ERRAND(F) \
	F(1, U64, id) /* comes back with the result */ \
	F(2, EMBED(provider_order), order) \
	F(3, U32, seconds) /* after which it has failed */
RECORD(errand, ERRAND)
