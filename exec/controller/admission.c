/* Letting hosts in and putting them out, and passing the doctor's questions. */
#include "core/cluster/federation.h"
#include "core/cluster/members.h"
#include "core/os/log.h"
#include "exec/agent/checkup.h"
#include "exec/controller/controller.h"

int admission_check(const struct peer *peer, struct err *err)
{
	const struct cluster *c = begin_event(peer->ctl);
	const struct certificate *cert = &peer->certificate;

	if (cert->role == ROLE_CONTROLLER)
		return 0; /* it holds the cluster's key */
	if (cert->role == ROLE_GUEST && trust_of_key(c, cert->public_key))
		return 0; /* another cluster's controller */
	if (cert->role == ROLE_GUEST)
		return token_check(c, cert->public_key, err);
	return member_check(c, cert->name, cert->role, cert->public_key, err);
}

/* Ends the session that a key which is no longer a member's may still hold. */
static void review_session(struct controller *ctl, const char *name)
{
	struct peer *peer = map_get(&ctl->sessions, STR_KEY(name));
	struct err err;

	if (peer && admission_check(peer, &err) < 0)
		peer_bar(peer, &err);
}

int on_enrol(struct controller *ctl, struct call *call, struct err *err)
{
	const struct peer *peer = peer_find(ctl, call->who->peer);
	const struct membership *m = member_admit(
		ctl->cluster, call->body,
		call->rights & GUEST ? peer->certificate.public_key : NULL,
		err);
	struct certificate cert;

	if (!m)
		return -1;
	certificate_issue(&cert, &ctl->cluster_key, m->name, m->role,
			  (const uint8_t *)m->public_key.p);
	log_at(call->rights & GUEST ? LOG_INFO : LOG_DEBUG,
	       "%s has joined as a %s", m->name,
	       m->role == ROLE_LOGIN ? "login host" : "node");
	review_session(ctl, m->name);
	cluster_reply(ctl->cluster, call->who->peer, MSG_ENROL,
		      &(struct enrolment){ m->name,
					   { (char *)ctl->keys.cluster_key,
					     PUBLIC_KEY_BYTES },
					   { (char *)&cert, sizeof cert } });
	return 0;
}

int on_remove_members(struct controller *ctl, struct call *call,
		      struct err *err)
{
	const struct name_list *list = call->body;

	EACH (const char, name, &list->names)
		if (!map_get(&ctl->cluster->members, STR_KEY(name)))
			return err_code(err, E_INVALID_NODE_NAME,
					"no host has joined as %s", name);
	EACH (const char, name, &list->names) {
		member_revoke(ctl->cluster, name, call->who->uid, err);
		log_info("uid %u removed %s and revoked its key",
			 call->who->uid, name);
		review_session(ctl, name);
	}
	cluster_reply(ctl->cluster, call->who->peer, call->type, NULL);
	return 0;
}

struct self_exam {
	struct controller *ctl;
	struct probe *probe;
};

static void examine_self(void *arg)
{
	const struct self_exam *e = arg;

	checkup(e->ctl->home, e->probe);
}

static void examined_self(void *arg)
{
	struct self_exam *e = arg;

	if (!e->ctl->stopping)
		cluster_reply(begin_event(e->ctl), e->probe->asker, MSG_PROBE,
			      e->probe);
	wire_free(probe_schema, e->probe);
	free(e);
}

/* A probe that names no host is for the controller's. */
int on_probe(struct controller *ctl, struct call *call, struct err *err)
{
	struct probe *probe = call->body;
	const struct peer *host =
		probe->node ? map_get(&ctl->sessions, STR_KEY(probe->node))
			    : NULL;

	probe->asker = call->who->peer;
	if (!probe->node) {
		struct self_exam *e = NEW(struct self_exam);

		*e = (struct self_exam){ ctl, probe };
		call->body = NULL;
		ctl->examiner = ctl->examiner ?: worker_new(ctl->base);
		worker_add(ctl->examiner, examine_self, examined_self, e);
		return 0;
	}
	if (!host)
		return err_set(err, "it is not connected");
	peer_find(ctl, probe->asker)->probed = host->who.peer;
	cluster_send(ctl->cluster, host->who.peer, MSG_PROBE, probe);
	return 0;
}

int on_probed(struct controller *ctl, struct call *call, struct err *err UNUSED)
{
	const struct probe *probe = call->body;
	struct peer *asker = peer_find(ctl, probe->asker);

	if (asker && asker->probed == call->who->peer) {
		asker->probed = 0;
		cluster_reply(ctl->cluster, probe->asker, MSG_PROBE, probe);
	}
	return 0;
}
