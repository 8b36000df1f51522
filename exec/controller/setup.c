/* What the controller does while it may still be root: opening its sockets, and
 * then becoming SlurmUser.
 */
#include <ftw.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "core/os/user.h"
#include "exec/controller/controller.h"
#include "exec/home.h"
#include "net/socket.h"

#define LOOPBACK "127.0.0.1"

static struct identity heir; /* SlurmUser; nftw() passes no argument */

/* This host's agents dial loopback, on any free port unless one is configured,
 * so clusters can share a host. */
static int open_tcp_doors(const char *home, const struct conf *conf,
			  int doors[NDOORS], struct err *err)
{
	char *wide = home_read_line(home, HOME_LISTEN), *host = NULL, *local;
	uint32_t port = conf->controller_port;
	int rc = 0;

	if (wide) {
		host = address_split(wide, &port, err);
		rc = doors[FOR_OTHER_HOSTS] =
			host ? tcp_listen(host, &port, err) : -1;
		port = 0;
	}
	if (rc >= 0)
		rc = doors[FOR_LOCAL_AGENTS] = tcp_listen(LOOPBACK, &port, err);
	local = address_join(LOOPBACK, port);
	if (rc >= 0)
		rc = home_write_line(home, HOME_ADDRESS, local, err);
	free(wide);
	free(host);
	free(local);
	return rc;
}

static int give_file(const char *path, const struct stat *st UNUSED,
		     int kind UNUSED, struct FTW *where UNUSED)
{
	return lchown(path, heir.uid, heir.gid);
}

/* SlurmUser gets the state and the logs, and root is given up. */
static int become_slurm_user(const char *home, const char *name,
			     struct err *err)
{
	char *state, *logs;
	uint32_t uid;
	int rc;

	if (!name || geteuid() != 0 || str_eq(name, "root"))
		return 0;
	if (user_parse(name, &uid, err) < 0 ||
	    identity_find(&heir, uid, err) < 0) {
		log_warning(
			"SlurmUser %s does not exist, so the controller stays root",
			name);
		return 0;
	}
	state = path_in(home, HOME_STATE);
	logs = path_in(home, HOME_LOGS);
	if (nftw(state, give_file, 8, FTW_PHYS) < 0 ||
	    nftw(logs, give_file, 8, FTW_PHYS) < 0)
		rc = err_set(err, "cannot give %s its files: %m", name);
	else
		rc = identity_become(&heir, heir.gid, err);
	identity_free(&heir);
	free(state);
	free(logs);
	return rc;
}

int controller_set_up(struct controller *ctl, int doors[NDOORS],
		      struct twin *twin, struct err *err)
{
	char *socket = path_in(ctl->home, HOME_SOCKET),
	     *state = path_in(ctl->home, HOME_STATE);
	struct site *site = home_read_site(ctl->home, err);
	int rc = -1;

	if (site && make_dirs(state, 0700, err) == 0) {
		reserve_check(ctl, err);
		if (open_tcp_doors(ctl->home, &site->conf, doors, err) == 0 &&
		    (doors[FOR_COMMANDS] = unix_listen(socket, 0666, err)) >= 0)
			rc = become_slurm_user(ctl->home,
					       site->conf.controller_user, err);
	}
	if (rc == 0)
		twin_configure(twin, site, doors[FOR_OTHER_HOSTS] >= 0);
	site_free(site);
	free(socket);
	free(state);
	return rc;
}
