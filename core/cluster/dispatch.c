/* Who may ask what, and which function answers. */
#include "core/cluster/fanout.h"
#include "core/cluster/federation.h"
#include "core/cluster/members.h"
#include "core/cluster/power.h"
#include "core/cluster/watchers.h"

static const struct {
	enum msg_type type;
	handler_fn *run;
} handlers[] = {
	{ MSG_STREAM, on_stream },
	{ MSG_RUN_ENDED, on_run_ended },
	{ MSG_SUBMIT, on_submit },
	{ MSG_PING, on_ping },
	{ MSG_PRIORITIES, on_priorities },
	{ MSG_PLAN, on_plan },
	{ MSG_TOP, on_top },
	{ MSG_WHY, on_why },
	{ MSG_AWAIT_EVENTS, on_await_events },
	{ MSG_TREND, on_trend },
	{ MSG_DIGEST_JOBS, on_digest_jobs },
	{ MSG_LIST_JOBS, on_list_jobs },
	{ MSG_LIST_BRIEFLY, on_list_jobs },
	{ MSG_LIST_NODES, on_list_nodes },
	{ MSG_ACT_ON_JOBS, on_act_on_jobs },
	{ MSG_UPDATE_JOBS, on_update_jobs },
	{ MSG_UPDATE_NODES, on_update_nodes },
	{ MSG_CHANGE_NODES, on_change_nodes },
	{ MSG_CHANGE_POWER, on_change_power },
	{ MSG_CHANGE_PARTITION, on_change_partition },
	{ MSG_READ_SCRIPT, on_read_script },
	{ MSG_READ_ENVIRONMENT, on_read_script },
	{ MSG_VERDICT, on_verdict },
	{ MSG_HOOK_ENDED, on_hook_ended },
	{ MSG_AWAIT_JOB, on_await_job },
	{ MSG_RELEASE, on_release },
	{ MSG_CREATE_STEP, on_create_step },
	{ MSG_MEASURE, on_measure },
	{ MSG_MEASURED, on_measured },
	{ MSG_ATTACH, on_attach },
	{ MSG_VIEW_STEP, on_view_step },
	{ MSG_BROADCAST, on_broadcast },
	{ MSG_MISSED, on_missed },
	{ MSG_AWAIT_NODES, on_await_nodes },
	{ MSG_LIST_BOOKS, on_list_books },
	{ MSG_IMPORT_JOBS, on_import_jobs },
	{ MSG_AMEND_HISTORY, on_amend_history },
	{ MSG_CHANGE_BOOKS, on_change_books },
	{ MSG_CHANGE_RESERVATION, on_change_reservation },
	{ MSG_LIST_RESOURCES, on_list_resources },
	{ MSG_REGISTER, on_register },
	{ MSG_REBOOT_NODES, on_reboot_nodes },
	{ MSG_ADD_TOKEN, on_add_token },
	{ MSG_LIST_MEMBERS, on_list_members },
	{ MSG_TRUST, on_trust },
	{ MSG_SET_FEDERATION, on_set_federation },
};

/* Root on a compute node can claim to be anyone, so its word is taken only for
 * a user whose job it already holds. */
static bool has_job_on_node(const struct cluster *c, const struct caller *who)
{
	const struct node *node = site_node(c->site, who->node);

	if (node)
		EACH (const struct job, j, &node->jobs)
			if (j->uid == who->uid && j->gid == who->gid)
				return true;
	return false;
}

static uint32_t rights_by_level(const struct cluster *c,
				const struct caller *who)
{
	const struct account_user *user = books_user(c->books, who->user);

	if (!user || user->admin_level == LEVEL_NONE)
		return 0;
	return user->admin_level == LEVEL_ADMIN ? OPERATOR | ADMIN : OPERATOR;
}

static uint32_t rights_of(const struct cluster *c, const struct caller *who)
{
	bool privileged = who->uid == 0 || who->uid == c->host.owner;

	switch (who->via) {
	case VIA_KERNEL:
		return READER | USER |
		       (privileged ? OPERATOR | ADMIN | HOST_OWNER
				   : rights_by_level(c, who));
	case VIA_LOGIN_NODE:
	case VIA_VISITOR:
		return READER | USER |
		       (privileged ? OPERATOR | ADMIN
				   : rights_by_level(c, who));
	case VIA_COMPUTE_NODE:
		return READER | (has_job_on_node(c, who) ? USER : 0) |
		       (privileged ? NODE_OWNER : 0);
	case VIA_LOGIN_AGENT:
		return LOGIN_AGENT;
	case VIA_PEER:
		return PEER;
	case VIA_TOKEN:
		return GUEST;
	case VIA_AGENT:
		return site_node(c->site, who->node) ? AGENT : 0;
	}
	return 0;
}

static bool owns(const struct call *call, const struct job *j)
{
	return call->rights & USER && j->uid == call->who->uid;
}

bool coordinates(const struct call *call, const struct assoc *a)
{
	return call->rights & USER && call->who->via != VIA_COMPUTE_NODE &&
	       !(call->rights & PLAIN_VISITOR) &&
	       assoc_is_coordinated_by(a, call->who->user);
}

bool may_manage(const struct call *call, const struct job *j)
{
	return owns(call, j) || call->rights & OPERATOR ||
	       coordinates(call, j->booking.assoc);
}

int cluster_authorise(struct cluster *c, struct call *call, struct err *err)
{
	const struct message *m = message_of(call->type);
	const struct caller *who = call->who;

	call->rights = rights_of(c, who);
	if (who->via == VIA_VISITOR)
		call->rights = visitor_rights(c, call, call->rights, err);
	if (m->who & JOB_OWNER && call->rights & (READER | AGENT)) {
		uint32_t id = *(const uint32_t *)call->body;

		call->job = job_find(c, id);
		if (!call->job)
			return err_code(err, E_INVALID_JOB_ID,
					"there is no job %u", id);
		if (owns(call, call->job))
			call->rights |= JOB_OWNER;
	}
	if (call->rights & m->who)
		return 0;
	if (who->via == VIA_VISITOR)
		return -1;
	if (who->via == VIA_COMPUTE_NODE)
		return err_code(
			err, E_ACCESS_DENIED,
			"compute node %s acts only for the users of its jobs, and with their plain rights; use a login node",
			who->node);
	if (call->job)
		return err_code(err, E_ACCESS_DENIED, "job %u belongs to %s",
				call->job->id, call->job->user);
	return err_code(err, E_ACCESS_DENIED, "uid %u may not send %s",
			who->uid, m->name);
}

static int dispatch(struct cluster *c, struct call *call, struct err *err)
{
	if (cluster_authorise(c, call, err) < 0)
		return -1;
	for (size_t i = 0; i < LEN(handlers); i++)
		if (handlers[i].type == call->type)
			return handlers[i].run(c, call, err);
	return err_code(err, E_NOT_SUPPORTED, "%s is not served here",
			message_of(call->type)->name);
}

void cluster_call(struct cluster *c, struct call *call)
{
	struct err err;

	if (dispatch(c, call, &err) < 0)
		cluster_refuse(c, call, &err);
}
