/* sluice provider: looks at and deletes the machines of node sets, without the
 * controller. And provider-run, which carries out the controller's orders.
 */
#include "exec/admin/provider.h"

#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/hostlist.h"
#include "exec/admin/admin.h"
#include "exec/admin/provider_turn.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "lua/provider.h"

#define SYNOPSIS "[--dir DIR] list [SET...] | delete SET|NODE... | source NAME"

enum { ORDER_MAX = 64 << 20, LABEL_BYTES = 6 };

/* It outlasts a restore and a new key, and no other cluster has it. */
static char *cluster_label(const char *home)
{
	struct hash mark = cluster_mark(home);
	char hex[2 * LABEL_BYTES + 1];

	return xasprintf("sluice-%s",
			 sodium_bin2hex(hex, sizeof hex, mark.b, LABEL_BYTES));
}

static struct provider_result carry_out(struct provider_order order)
{
	struct provider_result result = { 0 };
	struct err err;
	const char *conf = home_conf(order.home, &err);

	order.cluster = order.cluster ?: cluster_label(order.home);
	signal(SIGCHLD, SIG_DFL);
	raise_file_limit();
	provider_carry_out(&order, conf ? path_dir(conf) : order.home, &result);
	return result;
}

int provider_run_main(char **args)
{
	bool socket = str_eq(args[0], "--socket");
	int out = socket ? CHILD_FD : dup(STDOUT_FILENO);
	const struct provider_order *order;
	struct provider_result result;
	struct buf bytes = { 0 };
	struct err err;

	/* A module's print() must not get into the result. */
	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (read_all(socket ? CHILD_FD : STDIN_FILENO, &bytes, ORDER_MAX) < 0)
		fatal("cannot read the order: %m");
	order = wire_new(provider_order_schema, bytes.p, bytes.len, &err);
	if (!order)
		fatal("%s", err.msg);
	if (!order->set || !order->home || order->verb > PROVIDER_START)
		fatal("that is not an order");
	/* The controller adds its term, and the seconds that it will wait. */
	if (socket && args[1] && args[2])
		must(provider_take_turn(order, strtoull(args[1], NULL, 10),
					strtoul(args[2], NULL, 10) + 1, &err),
		     &err);
	result = carry_out(*order);
	buf_cut(&bytes, 0);
	wire_put(&bytes, provider_result_schema, &result);
	return write_all(out, bytes.p, bytes.len) < 0;
}

void check_providers(const struct site *site, const char *conf)
{
	struct strs warnings = { 0 };
	struct err err;

	EACH (const struct cloud_set, set, &site->cloud_sets)
		must(provider_check(set, path_dir(conf), &warnings, &err),
		     &err);
	EACH (const char, warning, &warnings)
		say("warning: %s", warning);
}

/* False if the provider failed. */
static bool report(const struct cloud_set *set,
		   const struct provider_result *result)
{
	bool good = !result->fault;

	if (result->fault) {
		complain("%s: %s: %s", set->name, vm_faults[result->fault],
			 result->message);
		return false;
	}
	EACH (const struct vm, vm, &result->machines) {
		if (vm->fault)
			complain("%s: %s: %s", vm->name, vm_faults[vm->fault],
				 vm->message);
		else
			printf("%-20s %-12s %-20s %s\n", vm->name, set->name,
			       vm->zone ?: "-", vm_states[vm->state]);
		good &= !vm->fault;
	}
	return good;
}

/* Whether some of the names are the set's, or those of its machines. */
static bool concerns(const struct cloud_set *set, const struct strs *names)
{
	EACH (const char, name, names)
		if (str_eq(name, set->name) || cloud_set_number(set, name))
			return true;
	return !names->n;
}

static bool serve_set(char *home, struct cloud_set *set,
		      const struct strs *names, enum provider_verb verb)
{
	struct provider_order order = { PROVIDER_LIST, .home = home,
					.set = set };
	struct provider_result result = carry_out(order);

	EACH (struct vm, vm, &result.machines)
		if (!names->n || strs_has(names, set->name) ||
		    strs_has(names, vm->name))
			vec_add(&order.machines, vm);
	result.machines = order.machines;
	order.verb = verb;
	if (verb == PROVIDER_DELETE && order.machines.n)
		result = carry_out(order);
	return report(set, &result);
}

static int serve_sets(char *home, char **operands, enum provider_verb verb)
{
	struct strs names = { 0 };
	struct err err;
	const struct site *site = home_read_site(home, &err);
	bool good = true;

	if (!site)
		fatal("%s", err.msg);
	for (; *operands; operands++)
		must(hostlist_expand(*operands, &names, &err), &err);
	if (verb == PROVIDER_DELETE && !names.n)
		fatal("name the sets or the nodes whose machines are to go");
	EACH (char, name, &names) {
		bool known = false;

		EACH (const struct cloud_set, set, &site->cloud_sets)
			known |= concerns(set, &(struct strs){ &name, 1 });
		if (!known)
			fatal("%s is neither a set with a provider, nor a node of one",
			      name);
	}
	EACH (struct cloud_set, set, &site->cloud_sets)
		if (concerns(set, &names))
			good &= serve_set(home, set, &names, verb);
	return !good;
}

int provider_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, 0, "DIR", "the cluster's folder" },
		{ 0 },
	};
	char *dir = NULL, **words;
	struct opts o = { options, &dir };

	command_parse(&o, args, SYNOPSIS);
	words = o.operands.v;
	if (o.operands.n == 2 && str_eq(words[0], "source")) {
		if (!provider_source(words[1]))
			fatal("there is no built-in module %s", words[1]);
		fputs(provider_source(words[1]), stdout);
		return 0;
	}
	if (!o.operands.n || !list_has("list,delete", words[0]))
		fatal("usage: sluice provider " SYNOPSIS);
	return serve_sets(home_find(dir, false), words + 1,
			  str_ieq(words[0], "list") ? PROVIDER_LIST
						    : PROVIDER_DELETE);
}
