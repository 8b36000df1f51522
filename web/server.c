/* Listening, and a process for each connection, up to a limit. So a request
 * that waits or takes long holds up no other, and leaves nothing behind.
 */
#include "web/server.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "net/socket.h"
#include "web/http.h"

#define LOOPBACK "127.0.0.1"

enum { TURNED_AWAY_KEPT = 32, SHORTAGE_MS = 100 };

static void secret_make(struct secret *s)
{
	unsigned char bytes[SECRET_BYTES];

	randombytes_buf(bytes, sizeof bytes);
	sodium_bin2hex(s->text, sizeof s->text, bytes, sizeof bytes);
}

static void cut_ending(char *text, const char *ending)
{
	size_t len = strlen(text), n = strlen(ending);

	if (len >= n && str_eq(text + len - n, ending))
		text[len - n] = '\0';
}

int web_origin_settle(char *origin, struct err *err)
{
	const char *secure = str_after(origin, "https://"),
		   *host = secure ?: str_after(origin, "http://");

	if (host && *host) {
		cut_ending(origin, "/");
		cut_ending(origin, secure ? ":443" : ":80");
	}
	if (!host || !*host || strpbrk(host, "/?#@ "))
		return err_set(
			err,
			"\"%s\" is not an origin such as https://cluster.example.org",
			origin);
	return 0;
}

struct web *web_open(const struct web_cluster *cluster,
		     const struct web_options *options, struct err *err)
{
	struct web web = { cluster, *options,
			   .code_expires = clock_now() + LINK_SECONDS },
		   *kept;

	if (options->origin && web_origin_settle(options->origin, err) < 0)
		return NULL;
	web.listener =
		tcp_listen(options->listen ?: LOOPBACK, &web.options.port, err);
	if (web.listener < 0)
		return NULL;
	web.hall =
		mmap(NULL,
		     sizeof(struct hall) +
			     options->connections * sizeof(struct seat),
		     PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (web.hall == MAP_FAILED) {
		err_set(err, "cannot map memory: %m");
		close(web.listener);
		return NULL;
	}
	secret_make(&web.code);
	secret_make(&web.cookie);
	secret_make(&web.proof);
	secret_make(&web.token);
	kept = NEW(struct web);
	*kept = web;
	return kept;
}

char *web_link(const struct web *web)
{
	const struct web_options *o = &web->options;
	char host[256] = "", *address, *link;

	if (o->origin)
		return xasprintf("%s/#code=%s", o->origin, web->code.text);
	if (str_eq(o->listen, "0.0.0.0") || str_eq(o->listen, "::"))
		gethostname(host, sizeof host - 1);
	address = address_join(*host ? host : o->listen ?: LOOPBACK, o->port);
	link = xasprintf("http://%s/#code=%s", address, web->code.text);
	free(address);
	return link;
}

const char *web_token(const struct web *web)
{
	return web->token.text;
}

/* Zero finds a free one. */
static struct seat *seat_of(const struct web *web, pid_t pid)
{
	for (uint32_t i = 0; i < web->options.connections; i++)
		if (web->hall->seats[i].pid == pid)
			return &web->hall->seats[i];
	return NULL;
}

static void reap(const struct web *web)
{
	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;) {
		struct seat *seat = seat_of(web, pid);

		if (seat) {
			seat->holder = 0;
			seat->pid = 0;
		}
	}
}

/* The socket stays open for a while: see http_close(). */
static void turn_away(int fd)
{
	static const char reply[] = HTTP_UNAVAILABLE(
		"the server has all the connections that it allows; try again");
	static int kept[TURNED_AWAY_KEPT];
	static unsigned next;
	int *place = &kept[next++ % LEN(kept)];

	send(fd, reply, strlen(reply), MSG_NOSIGNAL);
	shutdown(fd, SHUT_WR);
	if (*place)
		close(*place);
	*place = fd;
}

static void admit(struct web *web, int fd)
{
	pid_t server = getpid(), pid;

	web->seat = seat_of(web, 0);
	pid = web->seat ? fork() : -1;
	if (pid < 0) {
		turn_away(fd);
		return;
	}
	if (pid == 0) {
		close(web->listener);
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
		    getppid() == server)
			exchange_serve(web, fd);
		_exit(0);
	}
	web->seat->pid = pid;
	close(fd);
}

/* It only has to interrupt ppoll(). */
static void on_child(int signal UNUSED)
{
}

void web_run(struct web *web)
{
	sigset_t child, before;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &before);
	sigdelset(&before, SIGCHLD);
	signal(SIGCHLD, on_child);
	signal(SIGPIPE, SIG_IGN);
	for (;;) {
		int fd;

		ppoll(&(struct pollfd){ web->listener, POLLIN }, 1, NULL,
		      &before);
		reap(web);
		fd = accept4(web->listener, NULL, NULL,
			     SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd >= 0)
			admit(web, fd);
		else if (errno != EAGAIN)
			poll(NULL, 0, SHORTAGE_MS);
	}
}
