/* sluice trust: letting the users of another cluster in, and ending that. */
#include <sodium.h>
#include <stdio.h>

#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/tour.h"
#include "exec/command.h"
#include "net/socket.h"

#define SYNOPSIS \
	"[OPTION...] [NAME ADDRESS[,ADDRESS] KEY]\n\n" \
	"Alone, it prints the command with which another cluster trusts this one."
#define PREFIX "cluster1_" /* so that it never looks like an option */
#define VARIANT sodium_base64_VARIANT_URLSAFE_NO_PADDING

struct options {
	char *dir, *drop;
	bool admins, list;
};

static void print_key(struct buf *out, const struct buf *key)
{
	char text[sodium_base64_ENCODED_LEN(PUBLIC_KEY_BYTES, VARIANT)];

	sodium_bin2base64(text, sizeof text, (const uint8_t *)key->p,
			  MIN(key->len, PUBLIC_KEY_BYTES), VARIANT);
	buf_printf(out, PREFIX "%s", text);
}

static void parse_key(const char *text, struct buf *key)
{
	const char *coded = str_after(text, PREFIX);
	uint8_t bytes[PUBLIC_KEY_BYTES];
	size_t len;

	if (!coded ||
	    sodium_base642bin(bytes, sizeof bytes, coded, strlen(coded),
			      " \t\r\n", &len, NULL, VARIANT) != 0 ||
	    len != sizeof bytes)
		fatal("that is not a whole key; one starts with " PREFIX
		      " and has 43 more characters");
	buf_add(key, bytes, len);
}

static void introduce(struct rpc *rpc, bool admins)
{
	const struct trust *self = &directory_fetch(rpc)->self;
	const char *addresses = strs_join(&self->addresses, ",");
	struct buf line = { 0 };
	struct err err;

	if (!self->addresses.n)
		fatal("no other hosts are admitted here; on the controller's host, run: sluice up --listen ADDRESS");
	if (directory_check_name(self->name, "cluster", &err) < 0)
		fatal("ClusterName: %s", err.msg);
	buf_printf(&line, "sluice trust %s%s ", admins ? "--admins " : "",
		   self->name);
	if (strchr(addresses, '['))
		print_quoted(&line, addresses);
	else
		buf_adds(&line, addresses);
	buf_addc(&line, ' ');
	print_key(&line, &self->key);
	puts(line.p);
}

static void list(struct rpc *rpc)
{
	const struct directory *d = directory_fetch(rpc);
	struct err err;

	printf("%-15s %-5s %-6s %-21s %s\n", "CLUSTER", "STATE", "ADMINS",
	       "ADDRESS", "KEY");
	EACH (const struct trust, t, &d->trusted) {
		bool up = directory_reach(d, rpc, t->name, &err) == 0;
		struct buf line = { 0 };

		buf_printf(&line, "%-15s %-5s %-6s %-21s ", t->name,
			   up ? "up" : "away", t->admins ? "yes" : "no",
			   strs_join(&t->addresses, ","));
		print_key(&line, &t->key);
		buf_addc(&line, '\n');
		output(&line);
		if (!up)
			say("%s", err.msg);
	}
}

static void order(struct rpc *rpc, const struct trust *t)
{
	struct err err;

	if (!rpc_call(rpc, MSG_TRUST, t, &err))
		fatal("%s%s", err.msg,
		      err.code == E_ACCESS_DENIED
			      ? "; run this as root or the cluster's owner, on the controller's host"
			      : "");
}

static void add(struct rpc *rpc, char **words, bool admins)
{
	struct trust t = { words[0], .admins = admins };
	struct strs given = { 0 };
	struct err err;

	strs_split(&given, words[1], ",");
	EACH (const char, address, &given) {
		uint32_t port = DEFAULT_PORT;
		const char *host = address_split(address, &port, &err);

		if (!host)
			fatal("%s", err.msg);
		strs_give(&t.addresses, address_join(host, port));
	}
	parse_key(words[2], &t.key);
	order(rpc, &t);
	printf("This cluster trusts %s%s.\n", t.name,
	       admins ? " and its administrators" : "");
	fflush(stdout);
	if (directory_reach(directory_fetch(rpc), rpc, t.name, &err) < 0)
		say("so far, %s", err.msg);
}

#define AT(member) offsetof(struct options, member)

int trust_main(char **args)
{
	static const struct opt options[] = {
		{ "dir", 0, &type_text, AT(dir), "DIR",
		  "the cluster's folder" },
		{ "admins", 0, &type_flag, AT(admins), NULL,
		  "let root, administrators and operators of both be so from there" },
		{ "list", 0, &type_flag, AT(list), NULL,
		  "list the trusted clusters, and whether they answer" },
		{ "drop", 0, &type_text, AT(drop), "NAME",
		  "trust this cluster no more" },
		{ 0 },
	};
	struct options o = { 0 };
	struct opts opts = { options, &o };
	struct rpc rpc = { 0 };

	command_parse(&opts, args, SYNOPSIS);
	if (opts.operands.n && opts.operands.n != 3)
		fatal("give NAME ADDRESS KEY, as `sluice trust` prints them on the other cluster");
	if (o.list + !!o.drop + (opts.operands.n || o.admins) > 1)
		fatal("--list and --drop each stand alone");
	rpc.home = o.dir;
	if (o.list)
		list(&rpc);
	else if (o.drop)
		order(&rpc, &(struct trust){ o.drop });
	else if (opts.operands.n)
		add(&rpc, opts.operands.v, o.admins);
	else
		introduce(&rpc, o.admins);
	return 0;
}
