/* sluice rekey: replaces the cluster's key and the controller's. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/admin/admin.h"
#include "exec/applets.h"
#include "exec/command.h"
#include "exec/home.h"
#include "net/keys.h"
#include "store/upkeep.h"

static void discard(const char *folder, const char *name)
{
	char *path = path_in(folder, name);

	if (unlink(path) < 0 && errno != ENOENT)
		fatal("cannot remove %s: %m", path);
	free(path);
}

/* The new key takes the old one's place in one step, as a cluster without one
 * would not notice that its database is missing. */
static void replace_key(const char *path)
{
	uint8_t seed[crypto_sign_SEEDBYTES];
	struct err err;

	if (sodium_init() < 0)
		fatal("libsodium cannot start");
	randombytes_buf(seed, sizeof seed);
	must(file_replace(path, seed, sizeof seed, 0600, &err), &err);
	sodium_memzero(seed, sizeof seed);
}

int rekey_main(char **args)
{
	const char *home = existing_home_from(args),
		   *state = path_in(home, HOME_STATE),
		   *database = database_of(home);
	struct strs nodes = { 0 }, running;
	struct hash mark;
	struct err err;

	lock_home(home);
	check_controller_can_start(home);
	refuse_with_journal(home, "replace the key");
	mark = cluster_mark(home);
	must(file_replace(path_in(state, CLUSTER_MARK), &mark, sizeof mark,
			  0600, &err),
	     &err);
	home_list_nodes(home, &nodes);
	running = running_agents(home);
	stop_daemons(home, true, &running, false);
	/* Before the new key can sign for the thief of one. */
	must(database_drop_tokens(database, &err), &err);
	/* Whoever could read the cluster's key could read these as well. */
	EACH (const char, node, &nodes) {
		discard(home_node(home, node), NODE_CERTIFICATE);
		discard(home_node(home, node), NODE_KEY);
	}
	discard(state, "controller.key");
	replace_key(path_in(state, CLUSTER_KEY));
	puts("The cluster has a new key, and all tokens are withdrawn. Make a new backup.");
	fflush(stdout);
	start_controller(home);
	start_agents(home, &running);
	await_nodes(home, &running);
	if (running.n < nodes.n)
		puts("Some of this host's nodes were not running; `sluice up` starts them.");
	if (home_read_line(home, HOME_LISTEN))
		invite_hosts(
			home,
			"Other hosts trust the old key until they join again; their jobs go on.\nIn the next hour");
	return 0;
}
