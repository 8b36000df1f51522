/* exec/client/sbatch.h - sbatch up to the point of sending. */
#pragma once

#include "core/model/proto.h"
#include "exec/rpc.h"

/* Reads a command line and its script; prints and exits on a mistake. */
struct submission *sbatch_read(char **args);
/* From the file, or for NULL from standard input; the same on a mistake. */
void sbatch_read_script(const char *path, struct buf *script);
/* Waits for the job, and returns the exit status of --wait. */
int sbatch_await_end(struct rpc *rpc, uint32_t job);
