#include "exec/task/spawner.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/log.h"
#include "core/os/process.h"
#include "exec/task/identities.h"
#include "exec/task/shepherd.h"
#include "net/socket.h"

enum { PACKET_MAX = 200 << 10 };

static void configure(struct node_context *context, const char *packet,
		      size_t len)
{
	struct err err;
	struct cluster_info *info =
		wire_new(cluster_info_schema, packet, len, &err);

	if (!info)
		return;
	spares_reset();
	conf_free(&context->conf);
	conf_init_from(&context->conf, &info->settings);
	log_set_level(log_level_named(context->conf.agent_debug));
	wire_free(cluster_info_schema, info);
	hierarchy_free(&context->cgroups);
	if (confinement_uses_cgroups(&context->conf.confine)) {
		hierarchy_find(&context->cgroups, NULL);
		hierarchy_enable(&context->cgroups);
	}
}

static void assign(const struct node_context *context, uint32_t uid,
		   struct assignment work)
{
	if (spares_assign(uid, work))
		return;
	identities_collect();
	if (fork() == 0) {
		close(CHILD_FD);
		spares_disown();
		shepherd_main(context, work);
	}
}

static _Noreturn void serve(struct node_context context)
{
	char *packet = xcalloc(1, PACKET_MAX);
	int fds[PASSED_FDS_MAX];
	uint32_t uid;
	ssize_t n;

	prctl(PR_SET_NAME, "sluice-spawner");

	signals_reset();
	signal(SIGPIPE, SIG_IGN);
	/* The agent learns of a shepherd's end itself. */
	signal(SIGCHLD, SIG_IGN);
	conf_init(&context.conf);
	hierarchy_settle(context.spool, context.node);
	identities_open();
	spares_reset();
	while ((n = unix_receive(CHILD_FD, packet, PACKET_MAX, fds, 0)) > 0) {
		if (fds[0] < 0) {
			configure(&context, packet, n);
			continue;
		}
		memcpy(&uid, packet, sizeof uid);
		if (fds[1] >= 0)
			assign(&context, uid,
			       (struct assignment){ fds[0], fds[1] });
		close(fds[0]);
		close(fds[1]);
	}
	_exit(0);
}

int spawner_start(const struct node_context *context, struct err *err)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0 ||
	    (pid = fork()) < 0)
		return err_set(err, "cannot start the spawner: %m");
	if (pid == 0) {
		int null = open("/dev/null", O_RDWR);

		for (int fd = 0; fd < CHILD_FD; fd++)
			dup2(null, fd);
		dup2(ends[1], CHILD_FD);
		close_from(CHILD_FD + 1);
		serve(*context);
	}
	close(ends[1]);
	return ends[0];
}

int spawner_configure(int spawner, const struct cluster_info *info,
		      struct err *err)
{
	struct buf packet = { 0 };
	int rc;

	wire_put(&packet, cluster_info_schema, info);
	rc = unix_send(spawner, packet.p, packet.len, NULL, 0) < 0
		     ? err_set(err, "cannot give the spawner its settings: %m")
		     : 0;
	buf_free(&packet);
	return rc;
}

int spawner_spawn(int spawner, uint32_t uid, int claim, struct err *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return err_set(err, "cannot start a shepherd: %m");
	if (unix_send(spawner, &uid, sizeof uid, (int[]){ claim, ends[1] }, 2) <
	    0) {
		err_set(err, "cannot reach the spawner: %m");
		close(ends[0]);
		ends[0] = -1;
	}
	close(ends[1]);
	return ends[0];
}
