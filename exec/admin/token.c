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

void invite_hosts(const char *home, const char *when)
{
	const char *address = public_address(home);
	struct token terms = { .expires = clock_now() +
					  TOKEN_MINUTES * INT64_C(60) };

	printf("%s, run this on each (with --login for a login host):\n  sluice join %s %s\n",
	       when, address, issue_token(home, terms));
}

struct options {
	char *dir;
	struct token terms;
	char *expires;
	bool withdraw;
};

#define AT(member) offsetof(struct options, member)

/* Zero for never. */
static int64_t expiry(const struct options *o)
{
	uint32_t minutes = o->terms.nodes ? INFINITE : TOKEN_MINUTES;
	struct err err;

	/* As a time limit, zero would mean for ever. */
	if (o->expires && !o->expires[strspn(o->expires, "0:-")])
		fatal("--expires %s leaves no time; say UNLIMITED for a token that never expires",
		      o->expires);
	if (o->expires && parse_minutes(o->expires, &minutes, &err) < 0)
		fatal("--expires: %s", err.msg);
	return minutes == INFINITE ? 0 : clock_now() + minutes * INT64_C(60);
}

int token_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, AT(dir), "DIR",
		  "the cluster's folder" },
		{ "expires", 0, &type_text, AT(expires), "TIME",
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
	if (o.withdraw && (o.expires || o.terms.once || o.terms.nodes))
		fatal("--withdraw is for all tokens, and takes no terms");
	if (home_read_line(home, HOME_JOINED))
		fatal("tokens are made and withdrawn on the controller's host");
	if (o.withdraw) {
		call(home, MSG_ADD_TOKEN, NULL);
		return 0;
	}
	address = public_address(home);
	o.terms.expires = expiry(&o);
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
