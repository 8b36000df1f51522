/* flood COUNT OPTION...: submits that many jobs as sbatch would, each with a
 * name of its own, but from one process.
 */
#include <unistd.h>

#include "exec/client/sbatch.h"
#include "exec/command.h"
#include "exec/rpc.h"

int main(int argc, char **argv)
{
	struct submission *s;
	struct rpc rpc = { 0 };
	struct err err;

	command_name = "flood";
	if (argc < 3)
		fatal("usage: flood COUNT OPTION...");
	s = sbatch_read(argv + 2);
	for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
		struct receipt *receipt;

		s->spec->name = xasprintf("job-%d-%ld", getpid(), left);
		receipt = rpc_call(&rpc, MSG_SUBMIT, s, &err);
		if (!receipt)
			fatal("%s", err.msg);
		wire_free(receipt_schema, receipt);
		free(s->spec->name);
	}
	command_exit(0);
}
