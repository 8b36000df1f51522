/* Putting an edited slurm.conf in force.
 *
 * Nothing is patched: the cluster is built again from the store, as at a
 * restart, so no index of a node or pointer to a partition outlives its site.
 * Everyone is cut off for it. Commands ask again, and agents register again and
 * are sent the new settings.
 */
#include "core/os/log.h"
#include "exec/controller/controller.h"
#include "exec/home.h"

/* Has the site replace the present one, once what has changed is committed. */
static int prepare(struct controller *ctl, struct err *err)
{
	struct cluster *c = begin_event(ctl);
	struct site *next = home_read_site(ctl->home, err);

	if (next && next->conf.controller_port != c->site->conf.controller_port)
		strs_add(
			&next->warnings,
			"SlurmctldPort changes when the controller is next started");
	if (!next || cluster_prepare_site(c, next, err) < 0) {
		site_free(next);
		err_wrap(err, "the configuration stays as it was");
		log_error("%s", err->msg);
		return -1;
	}
	site_free(ctl->next_site);
	ctl->next_site = next;
	ctl->next_site_round = outbox_await(&ctl->outbox, c);
	return 0;
}

int on_reconfigure(struct controller *ctl, struct call *call, struct err *err)
{
	struct new_site reply = { 0 };

	if (prepare(ctl, err) < 0)
		return -1;
	EACH (const struct node, node, &ctl->cluster->site->nodes)
		if (node->responding && !node_is_asleep(node))
			strs_add(&reply.nodes, node->name);
	strs_extend(&reply.warnings, ctl->next_site->warnings.v);
	cluster_reply(ctl->cluster, call->who->peer, call->type, &reply);
	wire_clear(new_site_schema, &reply);
	return 0;
}

void on_hangup(int signal UNUSED, short what UNUSED, void *ctl)
{
	struct err err;

	prepare(ctl, &err);
}

int on_set_log_level(struct controller *ctl, struct call *call, struct err *err)
{
	const struct strs *names =
		&((const struct name_list *)call->body)->names;

	if (!names->n)
		return err_set(err, "no level was given");
	log_set_level(log_level_named(names->v[0]));
	cluster_reply(ctl->cluster, call->who->peer, call->type, NULL);
	return 0;
}
