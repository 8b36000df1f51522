/* Decoding a request, and serving those that need more than the pure core. */

#include "core/cluster/federation.h"
#include "exec/controller/links.h"

static int on_submit(struct controller *ctl, struct call *call, struct err *err)
{
	const struct submission *s = call->body;
	/* A repeat has been accepted already. */
	bool repeat = job_of_request(ctl->cluster, call->who->uid, s->request);

	if (s->spec && bounds_check_rights(call, s->spec, err) < 0)
		return -1;
	if (!repeat && (federation_screen(ctl->cluster, call, err) < 0 ||
			reserve_check(ctl, err) < 0))
		return -1;
	if (!repeat && policy_is_on(ctl) && s->spec)
		policy_consult(ctl, call);
	else
		cluster_call(ctl->cluster, call);
	return 0;
}

static int on_update_jobs(struct controller *ctl, struct call *call,
			  struct err *err UNUSED)
{
	if (policy_is_on(ctl))
		policy_consult(ctl, call);
	else
		cluster_call(ctl->cluster, call);
	return 0;
}

struct asker {
	struct controller *ctl;
	peer_id peer;
};

static void history_read(void *arg, const struct buf *page,
			 const struct err *failure)
{
	struct asker *asker = arg;
	struct peer *peer = peer_find(asker->ctl, asker->peer);

	if (peer && failure)
		cluster_refuse(begin_event(asker->ctl),
			       &(struct call){ &peer->who, MSG_HISTORY },
			       failure);
	else if (peer)
		send_durable(peer, MSG_REPLY, page);
	free(asker);
}

static struct asker *asker_new(struct controller *ctl, const struct call *call)
{
	struct asker *asker = NEW(struct asker);

	*asker = (struct asker){ ctl, call->who->peer };
	return asker;
}

static void totals_read(void *arg, const struct totals_query *query,
			struct rollup *found, const struct err *failure)
{
	struct asker *asker = arg;
	struct peer *peer = peer_find(asker->ctl, asker->peer);
	struct totals totals;

	if (peer && failure) {
		cluster_refuse(begin_event(asker->ctl),
			       &(struct call){ &peer->who, MSG_TOTALS },
			       failure);
	} else if (peer) {
		cluster_add_open_stints(begin_event(asker->ctl), query, found);
		totals = rollup_take(found);
		cluster_reply(asker->ctl->cluster, asker->peer, MSG_TOTALS,
			      &totals);
		wire_clear(totals_schema, &totals);
	}
	free(asker);
}

static int on_totals(struct controller *ctl, struct call *call, struct err *err)
{
	if (cluster_narrow_query(ctl->cluster, call, err) < 0)
		return -1;
	store_totals(ctl->store, call->body, totals_read, asker_new(ctl, call));
	call->body = NULL;
	return 0;
}

static int on_import_jobs(struct controller *ctl, struct call *call,
			  struct err *err)
{
	if (reserve_check(ctl, err) < 0)
		return -1;
	cluster_call(ctl->cluster, call);
	return 0;
}

/* Purging is how room is made, so it needs none. */
static int check_amendment(struct controller *ctl, struct call *call,
			   struct err *err)
{
	if (!((const struct batch *)call->body)->purged.n &&
	    reserve_check(ctl, err) < 0)
		return -1;
	cluster_call(ctl->cluster, call);
	return 0;
}

static int on_history(struct controller *ctl, struct call *call,
		      struct err *err)
{
	if (cluster_narrow_query(ctl->cluster, call, err) < 0)
		return -1;
	store_history(ctl->store, call->body,
		      ctl->cluster->site->conf.cluster_name, history_read,
		      asker_new(ctl, call));
	call->body = NULL;
	return 0;
}

static int on_heartbeat(struct controller *ctl, struct call *call,
			struct err *err)
{
	struct peer *peer = peer_find(ctl, call->who->peer);
	struct node *node =
		call->who->via == VIA_AGENT
			? site_node(ctl->cluster->site, call->who->node)
			: NULL;

	/* Its node may have been deleted, or its machine given up. */
	if (admission_check(peer, err) < 0) {
		peer_dismiss(peer, err);
		return 0;
	}
	if (node)
		node->vitals = *(const struct vitals *)call->body;
	conn_expect(peer->conn, conf_silence(&ctl->cluster->site->conf));
	/* So a leader that cannot reach the journal does not keep its agents.
	 */
	send_durable(peer, MSG_HEARTBEAT, &(struct buf){ 0 });
	return 0;
}

static void serve(struct controller *ctl, struct call *call)
{
	static const struct {
		enum msg_type type;
		request_fn *run;
	} handlers[] = {
		{ MSG_SUBMIT, on_submit },
		{ MSG_UPDATE_JOBS, on_update_jobs },
		{ MSG_HISTORY, on_history },
		{ MSG_TOTALS, on_totals },
		{ MSG_IMPORT_JOBS, on_import_jobs },
		{ MSG_AMEND_HISTORY, check_amendment },
		{ MSG_ENROL, on_enrol },
		{ MSG_REGISTER, on_registration },
		{ MSG_RECONFIGURE, on_reconfigure },
		{ MSG_SET_LOG_LEVEL, on_set_log_level },
		{ MSG_REMOVE_MEMBERS, on_remove_members },
		{ MSG_TAKEOVER, on_takeover },
		{ MSG_MAKE_PASS, on_make_pass },
		{ MSG_SHOW_PASS, on_show_pass },
		{ MSG_READ_OUTPUT, on_read_output },
		{ MSG_OUTPUT_READ, on_output_read },
		{ MSG_PROBE, on_probe },
		{ MSG_PROBED, on_probed },
		{ MSG_HEARTBEAT, on_heartbeat },
		{ MSG_STATISTICS, on_statistics },
		{ MSG_RESET_STATISTICS, on_reset_statistics },
		{ MSG_FORWARD, on_forward },
		{ MSG_TRUST, on_trust_order },
		{ MSG_LIST_CLUSTERS, on_list_clusters },
	};
	struct err err;

	for (size_t i = 0; i < LEN(handlers); i++) {
		if (handlers[i].type != call->type)
			continue;
		if (cluster_authorise(ctl->cluster, call, &err) < 0 ||
		    handlers[i].run(ctl, call, &err) < 0)
			cluster_refuse(ctl->cluster, call, &err);
		return;
	}
	cluster_call(ctl->cluster, call);
}

void request_handle(struct peer *peer, const struct frame *f)
{
	struct controller *ctl = peer->ctl;
	struct cluster *c = begin_event(ctl);
	struct call call = { .who = &peer->who, .type = f->type };
	struct meter *meter = &ctl->meter;
	uint64_t began = meter_clock();
	uint32_t uid = peer->who.uid;
	struct err err;

	call.body = message_decode(f->type, f->data, f->len, &err);
	/* Told with the answer, so that a lone cluster's commands need not ask.
	 */
	if (federation_widens(c, &call))
		peer_send(peer, MSG_SHOW_FEDERATION, &(struct buf){ 0 });
	ctl->speaker = peer;
	if (call.body)
		serve(ctl, &call);
	else
		cluster_refuse(c, &call, &err);
	ctl->speaker = NULL;
	if (message_of(f->type))
		meter_request(meter, f->type, uid, began);
	message_free(f->type, call.body);
	strs_free(&call.notes);
}
