/* What scontrol does to nodes, partitions and the configuration. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/model/conf.h"
#include "core/model/version.h"
#include "core/os/file.h"
#include "core/os/user.h"
#include "core/text/date.h"
#include "core/text/words.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

enum { NODES_RETURN_SECONDS = 10 };

static int send_change(struct scontrol *s, enum msg_type type,
		       const struct change *change, struct site_change request)
{
	request.name = (char *)change->name;
	EACH (const struct pair, pair, &change->pairs)
		strs_give(&request.settings,
			  xasprintf("%s%.1s=%s", pair->key, &pair->sign,
				    pair->value));
	if (request.delete &&request.settings.n)
		fatal("delete takes just a name, and not %s",
		      request.settings.v[0]);
	if (!request.create && !request.delete &&!request.settings.n)
		fatal("No changes specified");
	scontrol_call(s, type, &request);
	return 0;
}

int update_nodes(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_UPDATE_NODES, change,
			   (struct site_change){ 0 });
}

int create_nodes(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_CHANGE_NODES, change,
			   (struct site_change){ .create = true });
}

int delete_nodes(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_CHANGE_NODES, change,
			   (struct site_change){ .delete = true });
}

int update_partition(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_CHANGE_PARTITION, change,
			   (struct site_change){ 0 });
}

int create_partition(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_CHANGE_PARTITION, change,
			   (struct site_change){ .create = true });
}

int delete_partition(struct scontrol *s, const struct change *change)
{
	return send_change(s, MSG_CHANGE_PARTITION, change,
			   (struct site_change){ .delete = true });
}

/* The file is in force whether or not the nodes come back. */
static void on_nodes_late(int signal UNUSED)
{
	static const char text[] =
		"scontrol: some nodes have not connected again yet; see sinfo\n";

	_exit(write(STDERR_FILENO, text, sizeof text - 1) < 0);
}

int scontrol_reconfigure(struct scontrol *s, char **words UNUSED)
{
	const struct new_site *site = scontrol_call(s, MSG_RECONFIGURE, NULL);

	EACH (const char, warning, &site->warnings)
		hint("%s", warning);
	/* This is answered from the new configuration, once that is loaded. */
	scontrol_call(s, MSG_PING, NULL);
	signal(SIGALRM, on_nodes_late);
	alarm(NODES_RETURN_SECONDS);
	scontrol_call(s, MSG_AWAIT_NODES, &(struct name_list){ site->nodes });
	return 0;
}

static void print_setting(const char *key, const char *value, void *out)
{
	buf_printf(out, "%-23s = ", key);
	print_safe(out, value ?: "(null)");
	buf_addc(out, '\n');
}

static void write_setting(const char *key, const char *value, void *json)
{
	json_text(json, key, value);
}

static int write_config(const struct conf *conf)
{
	struct buf text = { 0 };
	struct json w = { &text };

	json_open(&w, NULL, '{');
	json_open(&w, "config", '{');
	conf_show(conf, SLURM_VERSION, write_setting, &w);
	json_close(&w, '}');
	json_trailer(&w, conf->cluster_name, user_name(getuid()));
	json_close(&w, '}');
	output(&text);
	return 0;
}

int scontrol_show_config(struct scontrol *s, char **words UNUSED)
{
	const struct cluster_info *info = scontrol_call(s, MSG_PING, NULL);
	struct buf text = { 0 };
	struct conf conf;

	conf_init_from(&conf, &info->settings);
	if (!conf.controller_hosts.n)
		strs_add(&conf.controller_hosts, info->host);
	if (s->report.json)
		return write_config(&conf);
	buf_adds(&text, "Configuration data as of ");
	print_date(&text, clock_now(), getenv("SLURM_TIME_FORMAT"),
		   clock_now());
	buf_addc(&text, '\n');
	conf_show(&conf, SLURM_VERSION, print_setting, &text);
	print_setting("NEXT_JOB_ID", xasprintf("%u", info->next_job), &text);
	buf_printf(&text, "\nSlurmctld(primary) at %s is UP\n", info->host);
	output(&text);
	return 0;
}
