/* sluice join: makes this host a node or a login host of a cluster. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/admin/admin.h"
#include "exec/agent/dynamic.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "net/conn.h"
#include "net/socket.h"
#include "net/token.h"

#define SYNOPSIS "[OPTION...] ADDRESS[:PORT] TOKEN|-"

enum { ADDRESSES_TRIED = 3, ANSWER_SECONDS = 30, TOKEN_TEXT_MAX = 4096 };

struct options {
	char *dir, *name, *features, *keys;
	bool login;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "dir", 0, &type_text, AT(dir), "DIR",
	  "keep this host's part of the cluster here" },
	{ "name", 0, &type_text, AT(name), "NAME",
	  "join as this, and not by the host's name" },
	{ "login", 0, &type_flag, AT(login), NULL,
	  "be a login host, which runs no jobs" },
	{ "features", 0, &type_text, AT(features), "LIST",
	  "give the node these features" },
	{ "conf", 0, &type_text, AT(keys), "KEYS",
	  "give it these keys of a NodeName line" },
	{ 0 },
};

struct visit {
	struct event_base *base;
	struct conn *conn;
	const struct enrolment *request;
	struct enrolment *answer;
	bool reached, refused;
	struct err err;
};

static void on_session(void *arg, const struct certificate *peer)
{
	struct visit *v = arg;

	if (peer->role != ROLE_CONTROLLER)
		fatal("what answers there is not the cluster's controller");
	v->reached = true;
	conn_expect(v->conn, ANSWER_SECONDS);
	conn_send(v->conn, MSG_ENROL, 0, v->request);
}

static void on_answer(void *arg, const struct frame *f)
{
	struct visit *v = arg;
	const struct refusal *refusal =
		f->type == MSG_ERROR
			? message_decode(f->type, f->data, f->len, &v->err)
			: NULL;

	v->refused = refusal;
	if (refusal)
		err_set(&v->err, "%s", refusal->message);
	else
		v->answer =
			wire_new(enrolment_schema, f->data, f->len, &v->err);
	event_base_loopbreak(v->base);
}

static void on_closed(void *arg, const char *why)
{
	struct visit *v = arg;

	if (!v->refused)
		err_set(&v->err, "%s", why ?: "it hung up");
	event_base_loopbreak(v->base);
}

/* NULL if the controller refuses. */
static struct enrolment *ask_to_join(const char *address,
				     const struct keyring *guest,
				     const struct enrolment *request,
				     struct err *refusal)
{
	static const struct conn_handlers handlers = { on_answer, on_closed,
						       on_session };
	struct visit v = { event_base_new(), .request = request };

	for (uint32_t attempt = 0; attempt < ADDRESSES_TRIED && !v.reached;
	     attempt++) {
		int fd = tcp_dial(address, attempt, &v.err);

		if (fd < 0)
			continue;
		v.conn = conn_new(v.base, fd, &handlers, &v);
		conn_secure(v.conn, guest, true);
		event_base_dispatch(v.base);
		conn_free(v.conn);
	}
	*refusal = v.err;
	if (!v.answer && !v.refused)
		fatal("cannot join the cluster at %s: %s%s", address, v.err.msg,
		      strstr(v.err.msg, "cluster")
			      ? ""
			      : "; check that `sluice up --listen` ran there, and that no firewall blocks the port");
	return v.answer;
}

/* "-" keeps the token out of the list of processes. */
static void open_token(const char *text, struct keyring *guest)
{
	struct buf input = { 0 };
	struct err err;

	if (str_eq(text, "-") &&
	    read_all(STDIN_FILENO, &input, TOKEN_TEXT_MAX) < 0)
		fatal("cannot read the token: %m");
	must(token_open(input.p ?: text, guest, &err), &err);
}

static const char *claim_home(const struct options *o, const char *name)
{
	char *home = home_find(o->dir, true),
	     *joined = home_read_line(home, HOME_JOINED);

	if (access(path_in(home, HOME_CONF), F_OK) == 0)
		fatal("%s holds a cluster of this host's own; choose another folder with --dir",
		      home);
	if (joined && !str_eq(joined, name))
		fatal("%s has already joined as %s; choose another folder with --dir",
		      home, joined);
	umask(022);
	lock_home(home);
	return home;
}

/* Asks to join with the key in that file, which is made if need be. */
static int enrol(const char *address, const struct keyring *guest,
		 struct enrolment request, const char *key, struct err *err)
{
	const struct enrolment *answer;
	struct keyring keys;

	must(keypair_load(&keys.own, key, err), err);
	request.public_key =
		(struct buf){ (char *)keys.own.public_key, PUBLIC_KEY_BYTES };
	answer = ask_to_join(address, guest, &request, err);
	if (!answer)
		return -1;
	must(keyring_accept(&keys, answer,
			    path_in(path_dir(key), NODE_CERTIFICATE), err),
	     err);
	return 0;
}

/* A key from an earlier join may have been revoked because it was stolen, so it
 * is used only if the controller insists on it. */
static void get_certificate(const char *address, const struct keyring *guest,
			    const struct enrolment *request, const char *folder)
{
	char *key = path_in(folder, NODE_KEY),
	     *fresh = xasprintf("%s.new", key);
	struct err err;

	if (enrol(address, guest, *request, fresh, &err) == 0) {
		if (rename(fresh, key) < 0 || sync_parent(key) < 0)
			fatal("cannot write %s: %m", key);
		return;
	}
	unlink(fresh);
	if (access(key, F_OK) < 0 ||
	    enrol(address, guest, *request, key, &err) < 0)
		fatal("%s", err.msg);
}

int join_main(char **args)
{
	struct options o = { 0 };
	struct opts opts = { options, &o };
	struct node *self;
	struct keyring guest;
	const char *home, *folder, *address;
	struct err err;

	command_parse(&opts, args, SYNOPSIS);
	if (opts.operands.n != 2)
		fatal("usage: sluice join " SYNOPSIS);
	address = opts.operands.v[0];
	open_token(opts.operands.v[1], &guest);
	self = dynamic_node(o.name ?: short_hostname(), o.keys, &err);
	if (!self || node_name_check(self->name, &err) < 0)
		fatal("%s", err.msg);
	self->features = o.features ?: self->features;
	home = claim_home(&o, self->name);
	folder = home_node(home, self->name);
	must(make_dirs(folder, 0755, &err), &err);
	get_certificate(address, &guest,
			&(struct enrolment){ self->name, .login = o.login,
					     .node = self },
			folder);
	must(home_write_line(home, HOME_ADDRESS, address, &err), &err);
	must(home_write_line(home, HOME_JOINED, self->name, &err), &err);
	stop_daemons(home, false, &(struct strs){ &self->name, 1 }, false);
	start_joined(home, self->name);
	if (o.login)
		printf("%s has joined as a login host. ", self->name);
	else
		printf("%s has joined as a node, with %u CPUs and %ju MB. ",
		       self->name, self->hw.cpus, (uintmax_t)self->hw.mem);
	printf("To use the cluster here:\n  export PATH='%s/" HOME_BIN
	       "':\"$PATH\"\n",
	       home);
	return 0;
}
