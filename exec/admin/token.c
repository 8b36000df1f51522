/* sluice token and sluice remove: letting hosts in, and putting them out. */
#include "net/token.h"

#include <stdio.h>

#include "core/os/file.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"
#include "exec/admin/admin.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "net/socket.h"

static void call(const char *home, enum msg_type type, const void *request)
{
	struct err err;

	if (!rpc_call(&(struct rpc){ .home = home }, type, request, &err))
		fatal("%s", err.msg);
}

char *issue_token(const char *home, struct token terms)
{
	struct keypair cluster;
	struct err err;
	char *text;

	must(keypair_load(&cluster, path_in(home, HOME_STATE "/" CLUSTER_KEY),
			  &err),
	     &err);
	text = token_make(cluster.public_key, &terms.public_key);
	sodium_memzero(&cluster, sizeof cluster);
	call(home, MSG_ADD_TOKEN, &terms);
	return text;
}

char *public_address(const char *home)
{
	char *address = home_read_line(home, HOME_LISTEN), *host;
	uint32_t port = DEFAULT_PORT;
	struct err err;

	if (!address)
		fatal("no other hosts are admitted here; on the controller's host, run: sluice up --listen ADDRESS");
	host = address_split(address, &port, &err);
	if (list_has("0.0.0.0,::", host))
		return address_join(short_hostname(), port);
	return address[0] == '[' ? xasprintf("'%s'", address) : address;
}

struct options {
	char *dir;
	struct token terms;
	uint32_t minutes;
	bool withdraw;
};

#define AT(member) offsetof(struct options, member)

int token_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, AT(dir), "DIR",
		  "the cluster's folder" },
		{ "expires", 0, &type_minutes, AT(minutes), "TIME",
		  "after this long, e.g. 30, 7-0 or UNLIMITED; by default an hour" },
		{ "once", 0, &type_flag, AT(terms.once), NULL,
		  "admit only one host" },
		{ "nodes", 0, &type_hostlist, AT(terms.nodes), "HOSTS",
		  "admit only these compute nodes, at every boot; by default for ever" },
		{ "withdraw", 0, &type_flag, AT(withdraw), NULL,
		  "make none, and withdraw all earlier ones" },
		{ 0 },
	};
	struct options o = { 0 };
	const char *home, *address;

	command_parse_options(options, &o, args, "[OPTION...]");
	home = existing_home(o.dir);
	if (o.withdraw) {
		call(home, MSG_ADD_TOKEN, NULL);
		return 0;
	}
	address = public_address(home);
	o.minutes = o.minutes ?: o.terms.nodes ? INFINITE : TOKEN_MINUTES;
	o.terms.expires = o.minutes == INFINITE
				  ? 0
				  : clock_now() + o.minutes * INT64_C(60);
	printf("sluice join %s %s\n", address, issue_token(home, o.terms));
	return 0;
}

int remove_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, AT(dir), "DIR",
		  "the cluster's folder" },
		{ 0 },
	};
	struct options o = { 0 };
	struct opts opts = { options, &o };
	struct name_list list = { 0 };
	struct err err;

	command_parse(&opts, args, "[--dir DIR] HOST...");
	EACH (const char, operand, &opts.operands)
		must(hostlist_expand(operand, &list.names, &err), &err);
	if (!list.names.n)
		fatal("name the hosts to remove");
	hostlist_sort(&list.names);
	call(existing_home(o.dir), MSG_REMOVE_MEMBERS, &list);
	return 0;
}
