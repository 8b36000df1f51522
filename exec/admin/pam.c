/* sluice pam: run by pam_exec, it lets a user log in to a node only while they
 * have a job there, and has the job adopt the session. Any failure refuses the
 * login.
 */

#include <netdb.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"
#include "exec/home.h"
#include "exec/task/claim.h"
#include "net/socket.h"

enum {
	PATIENCE_SECONDS = 45,
	KNOCK_MS = 10,
	STACK_BYTES_MOST = 1 << 20,
	INCLUDES_DEEPEST = 16
};

struct options {
	char *dir, *node;
};

static const struct opt options[] = {
	{ "dir", 0, &type_text, offsetof(struct options, dir), "DIR",
	  "the cluster's folder on this host" },
	{ "node", 0, &type_text, offsetof(struct options, node), "NAME",
	  "which node this is, if the host has several" },
	{ 0 },
};

struct login {
	const char *home, *node;
	struct identity user;
	uint32_t job, gid;
};

/* pam_exec hands PAM's variables to root's command. If users can set those,
 * they can set LD_PRELOAD or PAM_USER, and nothing that we do in the session
 * phase is safe. The account phase comes before their file is read, so it shuts
 * the door. */
static void refuse_user_variables(const char *service, int depth)
{
	const char *path = path_in("/etc/pam.d", service);
	struct strs lines = { 0 };
	struct buf text = { 0 };
	struct err err;

	if (access(path, F_OK) < 0)
		path = path_in("/usr/lib/pam.d", service);
	if (access(path, F_OK) < 0 || depth > INCLUDES_DEEPEST)
		return;
	must(file_read(path, &text, STACK_BYTES_MOST, &err), &err);
	strs_split(&lines, buf_str(&text), "\n");
	EACH (char, line, &lines) {
		struct strs words = { 0 };

		line[strcspn(line, "#")] = '\0';
		strs_split(&words, line, " \t\r[]");
		for (uint32_t i = 0; i < words.n; i++) {
			if (!str_eq(str_after(words.v[i], "user_readenv=")
					    ?: "0",
				    "0"))
				fatal("take %s out of %s: with it, a user's ~/.pam_environment controls what pam_exec runs as root",
				      words.v[i], path);
			if (i && list_has("@include,include,substack",
					  words.v[i - 1]))
				refuse_user_variables(words.v[i], depth + 1);
		}
	}
}

static const char *own_node(const char *home)
{
	struct strs names = { 0 };

	home_list_nodes(home, &names);
	if (names.n != 1)
		fatal(names.n ? "%s has several nodes; say which with --node"
			      : "%s has no node; say where the cluster is with --dir",
		      home);
	return names.v[0];
}

/* The agent vouches for whoever connects, and root on a node owns no job. */
static void *call_as(const struct login *l, uint32_t gid, enum msg_type type,
		     const void *request)
{
	struct rpc rpc = { l->home };
	struct borrowed_identity before;
	struct err err;
	void *reply = identity_borrow(&l->user, gid, &before, &err) < 0
			      ? NULL
			      : rpc_call(&rpc, type, request, &err);

	identity_return(&before);
	rpc_close(&rpc);
	return reply ?: (fatal("%s", err.msg), NULL);
}

/* Adds the nodes that the login may come from, which PAM gives as a name or an
 * address. */
static void find_origin(const struct login *l, const char *remote,
			struct strs *names)
{
	struct addrinfo *address = NULL;
	char host[NI_MAXHOST] = "";
	struct err err;
	const struct node_page *page =
		rpc_call(&(struct rpc){ l->home }, MSG_LIST_NODES, NULL, &err);

	if (getaddrinfo(remote, NULL, NULL, &address) == 0)
		getnameinfo(address->ai_addr, address->ai_addrlen, host,
			    sizeof host, NULL, 0, NI_NAMEREQD);
	host[strcspn(host, ".")] = '\0';
	if (page)
		EACH (const struct node, node, &page->nodes)
			if (str_eq(node->addr, remote) ||
			    str_eq(node->hostname, remote) ||
			    str_eq(node->hostname, host))
				strs_add(names, node->name);
}

/* The newest, but first one that also holds the node that the login comes from:
 * that is how a job starts its own processes over ssh. */
static void choose_job(struct login *l, const struct vec *jobs)
{
	const char *remote = getenv("PAM_RHOST");
	struct filter origin = { 0 };
	const struct job *best = NULL;

	if (jobs->n > 1 && remote)
		find_origin(l, remote, &origin.nodes);
	EACH (const struct job, j, jobs)
		if (!best || (CMP(filter_matches(&origin, j),
				  filter_matches(&origin, best))
				      ?: CMP(j->start, best->start)) >= 0)
			best = j;
	l->job = best ? best->id : 0;
	l->gid = best ? best->gid : 0;
}

static void find_job(struct login *l)
{
	struct job_query query = { .filter.states = STATE_BIT(RUNNING) };
	struct vec jobs = { 0 };

	u32s_add(&query.filter.uids, l->user.uid);
	strs_add(&query.filter.nodes, l->node);
	do {
		const struct job_page *page =
			call_as(l, l->user.gid, MSG_LIST_JOBS, &query);

		EACH (struct job, j, &page->jobs)
			vec_add(&jobs, j);
		query.from = page->next;
	} while (query.from);
	choose_job(l, &jobs);
}

/* The request's id follows from the node, so every login gets the same step. */
static struct run_id find_step(const struct login *l)
{
	struct hash name = hash_bytes(l->node, strlen(l->node));
	struct spec spec = { .kind = JOB_SRUN,
			     .name = "ssh",
			     .nodelist = (char *)l->node,
			     .ntasks = 1,
			     .nodes = { 1, 1 },
			     .work_dir = "/",
			     .std_in = "none",
			     .tuning = { .mpi = MPI_NONE } };
	struct step_request request = {
		l->job, .spec = &spec,
		.how = &(struct step_spec){ .logins = true,
					    .overlap = true,
					    .whole = true },
		.no_wait = true
	};
	const struct step *step;

	memcpy(&request.request, &name, sizeof request.request);
	strs_add(&spec.argv, "ssh");
	step = call_as(l, l->gid, MSG_CREATE_STEP, &request);
	return (struct run_id){ step->job_id, step->restarts, step->id };
}

/* A new step's launch is still on its way, and a step that is ending has shut
 * its door, so the controller is asked again now and then. */
static int knock(const struct login *l)
{
	const char *spool = path_in(home_node(l->home, l->node), "spool");
	struct err err;

	for (;;) {
		struct run_id run = find_step(l);
		const char *path = claim_path(spool, &run, CLAIM_LOGINS);

		for (int waited = 0; waited < 1000; waited += KNOCK_MS) {
			int fd = unix_connect(path, &err);

			if (fd >= 0)
				return fd;
			poll(NULL, 0, KNOCK_MS);
		}
	}
}

/* pam_exec runs us as a child of the process that is opening the session. */
static void adopt(const struct login *l)
{
	pid_t session = getppid();
	struct buf answer = { 0 };
	int fd = knock(l);

	if (write_all(fd, &session, sizeof session) < 0 ||
	    read_all(fd, &answer, sizeof(struct err)) < 0 || !answer.len)
		fatal("job %u has ended", l->job);
	if (*answer.p)
		fatal("job %u cannot take the session: %s", l->job, answer.p);
}

static void on_late(int signal UNUSED)
{
	static const char text[] =
		"sluice pam: error: the cluster did not answer in time\n";
	ssize_t written UNUSED = write(STDERR_FILENO, text, sizeof text - 1);

	_exit(1);
}

int pam_main(char **args)
{
	const char *phase = getenv("PAM_TYPE"), *name = getenv("PAM_USER");
	struct options o = { 0 };
	struct login l = { 0 };
	struct err err;
	const struct passwd *entry;

	command_parse_options(
		options, &o, args,
		"[OPTION...]\n\nFor the end of /etc/pam.d/sshd, which must not have user_readenv=1:\n  account required pam_exec.so quiet stdout /usr/bin/sluice pam\n  session required pam_exec.so quiet stdout /usr/bin/sluice pam");
	if (!name ||
	    !list_has("account,open_session,close_session", phase ?: ""))
		fatal("pam_exec runs this, for the types account and session; see --help");
	entry = getpwnam(name);
	if (str_eq(phase, "close_session") || (entry && entry->pw_uid == 0))
		return 0;
	if (!entry)
		fatal("there is no user %s", name);
	must(identity_find(&l.user, entry->pw_uid, &err), &err);
	signal(SIGALRM, on_late);
	alarm(PATIENCE_SECONDS);
	refuse_user_variables(getenv("PAM_SERVICE") ?: "other", 0);
	/* Not by SLUICE_DIR, which pam_env may have set for the user's
	 * commands. */
	l.home = home_find(o.dir ?: SYSTEM_HOME, false);
	l.node = o.node ?: own_node(l.home);
	find_job(&l);
	if (!l.job) {
		printf("Access denied: you have no running job on %s.\n",
		       l.node);
		return 1;
	}
	if (str_eq(phase, "open_session"))
		adopt(&l);
	return 0;
}
