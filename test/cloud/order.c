/* Gives `sluice provider-run` one order, as the controller would.
 *
 *	order DIR SET VERB [ZONE [NAME...]]
 *
 * A machine joins at $ADDRESS with $TOKEN, or else with "secret-of-NAME".
 * Prints "NAME STATE ZONE FAULT" for each, and its message on standard error.
 */
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/provider.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "exec/command.h"
#include "exec/home.h"

enum { RESULT_MAX = 1 << 24 };

static struct provider_result *exchange(const struct provider_order *order)
{
	struct provider_result *result;
	struct buf bytes = { 0 };
	struct err err;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		fatal("socketpair: %m");
	must(process_spawn(
		     getenv("SLUICE") ?: "./sluice",
		     (char *[]){ "sluice", "provider-run", "--socket", NULL },
		     environ, ends[1], &err),
	     &err);
	close(ends[1]);
	wire_put(&bytes, provider_order_schema, order);
	write_all(ends[0], bytes.p, bytes.len);
	shutdown(ends[0], SHUT_WR);
	buf_cut(&bytes, 0);
	read_all(ends[0], &bytes, RESULT_MAX);
	if (wait(&ends[1]) < 0 || ends[1] != 0)
		fatal("provider-run failed");
	result = wire_new(provider_result_schema, bytes.p, bytes.len, &err);
	if (!result)
		fatal("%s", err.msg);
	return result;
}

static void show(const struct provider_result *result)
{
	if (result->fault)
		printf("failed %s\n", vm_faults[result->fault]);
	if (result->message)
		fprintf(stderr, "%s\n", result->message);
	EACH (const struct vm, vm, &result->machines) {
		printf("%s %s %s%s%s\n", vm->name, vm_states[vm->state],
		       vm->zone ?: "-", vm->fault ? " " : "",
		       vm_faults[vm->fault]);
		if (vm->message)
			fprintf(stderr, "%s: %s\n", vm->name, vm->message);
	}
}

int main(int argc, char **argv)
{
	static const struct type verbs = CHOICE(provider_verbs);
	static struct provider_order order;
	const struct site *site;
	struct err err;

	command_name = "order";
	if (argc < 4)
		fatal("usage: order DIR SET VERB [ZONE [NAME...]]");
	order.home = argv[1];
	order.cluster = getenv("LABEL");
	site = home_read_site(order.home, &err);
	if (!site || choice_parse(&verbs, &order.verb, argv[3], &err) < 0)
		fatal("%s", err.msg);
	EACH (struct cloud_set, set, &site->cloud_sets)
		if (str_eq(set->name, argv[2]))
			order.set = set;
	order.zone = argc > 4 && !str_eq(argv[4], "-") ? argv[4] : NULL;
	for (int i = 5; i < argc; i++) {
		struct vm vm = {
			argv[i], getenv("ADDRESS") ?: "head:6817",
			getenv("TOKEN") ?: xasprintf("secret-of-%s", argv[i])
		};

		vec_add(&order.machines, wire_dup(vm_schema, &vm));
	}
	show(exchange(&order));
	command_exit(0);
}
