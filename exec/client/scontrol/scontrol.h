/* exec/client/scontrol/scontrol.h - scontrol's subcommands. Each gets the words
 * after its name, and returns the exit code.
 */
#pragma once

#include "exec/client/report.h"

struct scontrol {
	struct rpc rpc;
	struct report report;
	bool all, one_line, details, future;
};

typedef int subcommand_fn(struct scontrol *s, char **words);

struct subcommand {
	const char *name;
	subcommand_fn *run;
	const char *usage; /* its operands, for --help */
};

/* Runs the row whose name the first word is, or starts. */
int subcommand_run(const struct subcommand *table, struct scontrol *s,
		   char **words, const char *what);

/* show.c, show_jobs.c and show_nodes.c */
subcommand_fn scontrol_show, show_jobs, show_steps, show_nodes, show_partitions;

/* show_books.c and show_daemons.c */
subcommand_fn show_books, show_daemons, show_aliases, show_agent;

/* main.c: makes the request, and exits if it is refused. */
void *scontrol_call(struct scontrol *s, enum msg_type type,
		    const void *request);

/* One word of update, create or delete: Key=Value, Key+=Value or Key-=Value. */
struct pair {
	const char *key, *value; /* the value is empty if there is none */
	char sign; /* '+', '-' or zero */
};

struct change {
	const char *name; /* of what is changed; NULL if none was given */
	struct vec pairs; /* the other words */
};

typedef int change_fn(struct scontrol *s, const struct change *change);

/* change.c */
subcommand_fn scontrol_update, scontrol_create, scontrol_delete;
/* Whether the word is the key, or at least three letters of its start. */
bool key_is(const char *word, const char *key);

/* jobs.c */
subcommand_fn scontrol_hold, scontrol_user_hold, scontrol_release,
	scontrol_requeue, scontrol_requeue_hold, scontrol_suspend,
	scontrol_resume;
change_fn update_job, update_named_jobs, update_step;
subcommand_fn scontrol_notify, scontrol_write, scontrol_wait_job,
	scontrol_completing;

/* federation.c */
subcommand_fn show_federation;

/* daemons.c */
subcommand_fn scontrol_set_debug, scontrol_shutdown;

/* site.c */
subcommand_fn scontrol_reconfigure, scontrol_show_config;

change_fn update_nodes, create_nodes, delete_nodes, update_partition,
	create_partition, delete_partition;

/* power.c */
subcommand_fn scontrol_power, update_exclusions;

/* reboot.c */
subcommand_fn scontrol_reboot, scontrol_cancel_reboot;

/* token.c */
subcommand_fn scontrol_token;

/* top.c */
subcommand_fn scontrol_top;

/* reservations.c */
change_fn update_reservation, create_reservation, delete_reservation;

/* resources.c */
subcommand_fn show_reservations, show_licenses, show_topology;
