/* sluice doctor: checks what usually goes wrong, and gives the fix. */
#include <errno.h>
#include <poll.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/user.h"
#include "core/text/hostlist.h"
#include "core/text/words.h"
#include "exec/admin/admin.h"
#include "exec/agent/checkup.h"
#include "exec/agent/hardware.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "net/socket.h"

enum {
	DRIFT_SECONDS = 5,
	DIAL_MS = 3000,
	USERS_MOST = 200,
	FIRST_USER = 1000,
	LAST_USER = 59999
};

/* One thing to say, and the hosts of which it is true. */
struct finding {
	char *text;
	bool problem;
	struct strs hosts;
};

struct exam {
	const char *home, *shared;
	struct rpc rpc;
	struct probe question;
	struct vec findings;
};

PRINTF(4)
static void find(struct exam *e, bool problem, const char *host,
		 const char *format, ...)
{
	struct finding *same = NULL;
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);
	EACH (struct finding, finding, &e->findings)
		if (str_eq(finding->text, text))
			same = finding;
	if (!same) {
		same = NEW(struct finding);
		*same = (struct finding){ xstrdup(text), problem };
		vec_add(&e->findings, same);
	}
	strs_add(&same->hosts, host);
}

static int reach(const char *address, struct err *err)
{
	struct pollfd dialled = { tcp_dial(address, 0, err), POLLOUT, 0 };
	socklen_t len = sizeof errno;

	if (dialled.fd < 0)
		return -1;
	if (poll(&dialled, 1, DIAL_MS) <= 0)
		return err_set(err, "no answer");
	getsockopt(dialled.fd, SOL_SOCKET, SO_ERROR, &errno, &len);
	return errno ? err_set(err, "%m") : 0;
}

/* Why the agent last lost its controller, or was refused by it. */
static const char *last_complaint(const char *home, const char *node)
{
	static const char mark[] = "no connection to the controller: ";
	struct buf log = { 0 };
	struct err err;
	char *last = NULL;

	file_read(xasprintf("%s/" HOME_LOGS "/node-%s.log", home, node), &log,
		  2 * (size_t)LOG_MAX_BYTES, &err);
	for (char *at = log.p; at && (at = strstr(at, mark));)
		last = at += strlen(mark);
	return last ? xstrndup(last, strcspn(last, "\n")) : NULL;
}

static void explain_silence(struct exam *e, const char *self)
{
	const char *address = home_read_line(e->home, HOME_ADDRESS),
		   *joined = home_read_line(e->home, HOME_JOINED);
	struct err err;

	if (!home_daemon(e->home, joined))
		find(e, true, self, "the %s is not running; run: sluice up",
		     joined ? "agent" : "controller");
	else if (joined && reach(address, &err) < 0)
		find(e, true, self,
		     "the controller's port %s cannot be reached (%s); check that it is up, and allow that TCP port through its firewall",
		     address, err.msg);
	else if (joined && last_complaint(e->home, joined))
		find(e, true, self,
		     "the controller does not serve this host: %s. To join again, run here what `sluice token` prints there",
		     last_complaint(e->home, joined));
	else
		find(e, true, self,
		     "the controller does not serve this host; see %s/" HOME_LOGS,
		     e->home);
}

static void list_users(struct exam *e)
{
	struct strs *users = &e->question.users;

	if (getuid() != 0) {
		env_set(users, user_name(getuid()), "%u", getuid());
		return;
	}
	for (const struct passwd *p; (p = getpwent());) {
		if (p->pw_uid < FIRST_USER || p->pw_uid > LAST_USER)
			continue;
		if (users->n == USERS_MOST) {
			find(e, false, short_hostname(),
			     "only the first %d users are compared; the others can run this themselves",
			     USERS_MOST);
			return;
		}
		env_set(users, p->pw_name, "%u", p->pw_uid);
	}
}

/* Leaves a file among the homes, which a host that shares them will see. */
static void leave_marker(struct exam *e)
{
	const struct passwd *user =
		e->question.users.n
			? getpwnam(xstrndup(
				  e->question.users.v[0],
				  strcspn(e->question.users.v[0], "=")))
			: NULL;
	char *marker;
	int fd;

	e->shared = user ? path_dir(user->pw_dir) : "/home";
	/* Nobody exports the root. */
	if (user && str_eq(e->shared, "/"))
		e->shared = xstrdup(user->pw_dir);
	marker = xasprintf("%s/" PROBE_MARKER "XXXXXX",
			   user && getuid() != 0 ? user->pw_dir : e->shared);
	fd = mkstemp(marker);
	e->question.marker = fd < 0 ? NULL : marker;
	if (fd < 0)
		find(e, false, short_hostname(),
		     "whether %s is shared was not checked, as no file can be made there (%m); run this as a user with a home",
		     e->shared);
}

static void compare_users(struct exam *e, const char *host,
			  const struct probe *answer)
{
	EACH (const char, user, &e->question.users) {
		int n = (int)strcspn(user, "=");
		const char *uid = user + n + 1,
			   *theirs = env_get(&answer->users, user);

		if (!theirs)
			find(e, true, host,
			     "user %.*s does not exist; run there: useradd -u %s %.*s",
			     n, user, uid, n, user);
		else if (!str_eq(uid, theirs))
			find(e, true, host,
			     "user %.*s has uid %s, and %s here; run there: usermod -u %s %.*s",
			     n, user, theirs, uid, uid, n, user);
	}
}

static void report_confinement(struct exam *e, const char *host,
			       const char *text)
{
	struct strs lines = { 0 };

	strs_split(&lines, text, "\n");
	EACH (const char, line, &lines)
		find(e, false, host, "%s", line);
	strs_free(&lines);
}

/* `member` is the name by which the controller knows the host; NULL is its own.
 */
static void examine(struct exam *e, const char *host, const char *member)
{
	bool is_controller = !member || str_eq(member, CONTROLLER_NAME);
	int64_t asked = clock_now();
	const struct probe *answer;
	struct err err;

	e->question.node = (char *)member;
	answer = rpc_call(&e->rpc, MSG_PROBE, &e->question, &err);
	if (!answer && err.code == E_ACCESS_DENIED) {
		find(e, false, host,
		     "not checked from a compute node; run this on a login host");
		return;
	}
	if (!answer && !member) {
		find(e, true, host,
		     "its controller cannot be examined, as it is older than this sluice or does not answer; run `sluice restart` there with the newer executable");
		return;
	}
	if (!answer) {
		find(e, true, host, "%s; run `sluice doctor` there",
		     is_controller
			     ? "it is not standing by, so nothing would take over"
			     : "its agent is not connected or does not answer");
		return;
	}
	EACH (const char, fault, &answer->faults)
		find(e, true, host, "%s", fault);
	compare_users(e, host, answer);
	if (e->question.marker && !answer->sees_marker && !is_controller)
		find(e, true, host,
		     "%1$s is not shared with this host. Add here to /etc/exports, and run `exportfs -ra`:\n    %1$s HOST(rw,sync,no_subtree_check)\n  and there to /etc/fstab, and run `mount %1$s`:\n    %2$s:%1$s %1$s nfs defaults,_netdev 0 0",
		     e->shared, short_hostname());
	if (answer->now < asked - DRIFT_SECONDS ||
	    answer->now > clock_now() + DRIFT_SECONDS)
		find(e, true, host,
		     "its clock is %+jd seconds from this host's; run on both: timedatectl set-ntp true",
		     (intmax_t)(answer->now - asked));
	if (!str_eq(answer->version, SLUICE_VERSION))
		find(e, true, host,
		     "it runs sluice %s, and this is " SLUICE_VERSION
		     "; put one executable on both, and run `sluice restart`",
		     answer->version);
	report_confinement(e, host, answer->confinement);
}

static void examine_cluster(struct exam *e, const struct cluster_info *info)
{
	struct strs hosts = { 0 };
	struct err err;
	const struct member_page *page =
		rpc_call(&e->rpc, MSG_LIST_MEMBERS, NULL, &err);
	const struct node_page *nodes =
		page ? rpc_call(&e->rpc, MSG_LIST_NODES, NULL, &err) : NULL;

	if (!nodes)
		fatal("%s", err.msg);
	EACH (const struct membership, m, &page->members)
		if (m->role == ROLE_LOGIN)
			strs_add(&hosts, m->name);
	EACH (const struct node, node, &nodes->nodes)
		if (node->responding || (node_power(node) == POWER_ON &&
					 !(node->status.flags & NODE_FUTURE)))
			strs_add(&hosts, node->name);
	hostlist_sort(&hosts);
	list_users(e);
	leave_marker(e);
	examine(e, info->host, NULL);
	if (info->epoch)
		examine(e, "twin", CONTROLLER_NAME);
	EACH (const char, host, &hosts)
		examine(e, host, host);
	if (e->question.marker)
		unlink(e->question.marker);
	printf("Checked the controller and %u hosts of cluster %s.\n", hosts.n,
	       info->name);
}

/* HOST on an exports line stands for each of the hosts. */
static void print_finding(struct finding *finding)
{
	struct strs lines = { 0 };
	struct buf out = { 0 };

	hostlist_sort(&finding->hosts);
	buf_printf(&out, "%s: %s: ", finding->problem ? "problem" : "note",
		   hostlist_fold(&finding->hosts));
	strs_split(&lines, finding->text, "\n");
	EACH (char, line, &lines) {
		char *client = line[0] == ' ' ? strstr(line, " HOST(") : NULL;

		if (client)
			*client = '\0';
		print_safe(&out, line);
		for (uint32_t i = 0; client && i < finding->hosts.n; i++)
			buf_printf(&out, " %s%s", finding->hosts.v[i],
				   client + strlen(" HOST"));
		buf_addc(&out, '\n');
	}
	output(&out);
}

int doctor_main(char **args)
{
	struct exam e = { .home = existing_home_from(args) };
	const char *self = short_hostname();
	const struct cluster_info *info;
	struct probe own = { 0 };
	int problems = 0;
	struct err err;

	e.rpc = (struct rpc){ .home = e.home, .hasty = true };
	checkup(e.home, &own);
	EACH (const char, fault, &own.faults)
		find(&e, true, self, "%s", fault);
	info = rpc_call(&e.rpc, MSG_PING, NULL, &err);
	if (info)
		examine_cluster(&e, info);
	else
		explain_silence(&e, self);
	EACH (struct finding, finding, &e.findings) {
		print_finding(finding);
		problems += finding->problem;
	}
	if (!problems)
		puts("No problems found.");
	return problems > 0;
}
