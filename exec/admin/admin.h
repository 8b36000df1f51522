/* exec/admin/admin.h - what the commands that set a host up share. These print
 * and exit on failure.
 */
#pragma once

#include <sys/types.h>

#include "core/model/member.h"
#include "exec/rpc.h"

/* daemons.c */
/* Creates the folder, and makes others that would set it up wait their turn. */
void lock_home(const char *home);
void link_to(const char *target, const char *path);
void link_commands(const char *home); /* to this executable */
/* Waits until that daemon serves, or has gone: then zero. NULL is the
 * controller. */
pid_t await_daemon(const char *home, const char *node);
void start_controller(const char *home);
void start_agents(const char *home, const struct strs *names);
struct strs running_agents(const char *home);
/* Returns once those nodes can run jobs. */
void await_nodes(const char *home, const struct strs *names);
/* On a host that has joined: starts its agent, and waits until it is served. */
void start_joined(const char *home, const char *name);
/* Stops these agents, and the controller too if asked. `for_good` removes their
 * sockets, so that commands do not wait for their return. */
void stop_daemons(const char *home, bool controller, const struct strs *nodes,
		  bool for_good);
/* The folder that --dir or the defaults name, which must hold a cluster. */
const char *existing_home(const char *given);
const char *existing_home_from(char **args); /* for a command with only --dir */

/* down.c: for before a running controller is stopped */
void check_controller_can_start(const char *home);

/* token.c: registers a new token, and returns its text */
char *issue_token(const char *home, struct token terms);
/* Prints the line to paste, after a sentence that starts with `when`. */
void invite_hosts(const char *home, const char *when);
/* Where other hosts should dial. */
char *public_address(const char *home);

/* hosts.c: makes each host a node, over ssh */
int enlist_hosts(const char *home, const char *hostlist,
		 const char *remote_dir);

/* The terms of a token that people paste. */
enum { TOKEN_MINUTES = 60 };

/* upkeep.c */
const char *database_of(const char *home);
/* Tells it from other clusters: the hash of its first key, which `sluice rekey`
 * keeps in the state under this name. */
#define CLUSTER_MARK "cluster.mark"
struct hash cluster_mark(const char *home);
/* For what cannot be done behind a twin's back; `deed` names it. */
void refuse_with_journal(const char *home, const char *deed);
/* Returns how many jobs came back. */
uint64_t put_archive_back(const char *home, const char *archive);
