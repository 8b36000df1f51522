/* exec/client/sinfo.h - sinfo's listings of what is not nodes. */
#pragma once

#include "exec/client/report.h"

void sinfo_list_reservations(struct rpc *rpc, const struct report *report);
