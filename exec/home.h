/* exec/home.h - a cluster's folder on one host, DIR, and what is in it. */
#pragma once

#include "core/model/site.h"

#define SYSTEM_HOME "/var/lib/sluice"
#define HOME_BIN "bin"
#define HOME_CONF "slurm.conf" /* a link, if the file is elsewhere */
#define HOME_SOCKET \
	"socket" /* for commands; each node's folder has one too \
		  */
#define HOME_PIDFILE "controller.pid"
#define HOME_ADDRESS "controller.address" /* where agents dial */
#define HOME_TWINS "controller.twins" /* both addresses, if there are two */
#define HOME_LISTEN "listen" /* where other hosts are admitted, if they are */
#define HOME_JOINED "joined" /* on another host: the name that it joined as */
#define HOME_LOGS "log"
#define HOME_STATE "state" /* private: keys and the database */
#define HOME_NODES "nodes" /* a folder for each agent */
#define CLUSTER_KEY "cluster.key" /* in the state */
#define HOME_DATABASE "sluice.db" /* the same */
#define NODE_PIDFILE "agent.pid"
#define NODE_KEY "agent.key"
#define NODE_CERTIFICATE "agent.certificate"

/* As an absolute path: `given`, else SLUICE_DIR, else the folder whose bin/ we
 * were run from, else the user's default if it exists or they are creating it
 * without root, else the system's. */
NONNULL char *home_find(const char *given, bool creating);
NONNULL char *home_node(const char *home, const char *node);
/* Files of one line. NULL if there is none. */
char *home_read_line(const char *home, const char *name);
int home_write_line(const char *home, const char *name, const char *line,
		    struct err *err);
/* The real path of the slurm.conf in force; NULL if there is none. */
char *home_conf(const char *home, struct err *err);
char *home_beside_conf(const char *home, const char *name, struct err *err);
struct site *home_read_site(const char *home, struct err *err);
/* The nodes that have an agent's folder here, in order. */
void home_list_nodes(const char *home, struct strs *names);
/* Zero if it is not running. A NULL node is the controller. */
pid_t home_daemon(const char *home, const char *node);
/* Starts a daemon, as daemon_start() does. */
int home_start_daemon(const char *home, const char *node, struct err *err);
/* In a daemon: takes its lock and opens its log. */
int home_settle_daemon(const char *home, const char *node, struct err *err);
