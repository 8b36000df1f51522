/* exec/output.h - reading a piece of a job's output file. */
#pragma once

#include "core/model/watch.h"

/* With this process's rights, and for as long as the query says to wait. A
 * failure is in the piece. */
void output_read(const struct output_query *query, struct output_piece *piece);
