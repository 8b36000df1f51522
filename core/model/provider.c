#include "core/model/provider.h"

SCHEMA(vm, VM)
SCHEMA(provider_order, PROVIDER_ORDER)
SCHEMA(provider_result, PROVIDER_RESULT)

const char *const provider_verbs[] = { "list", "create", "delete",
				       "stop", "start",	 NULL };
const char *const vm_states[] = { "unknown", "starting", "running", "stopping",
				  "stopped", "gone",	 NULL };
const char *const vm_faults[] = { "",	    "capacity", "quota", "throttled",
				  "exists", "other",	NULL };
