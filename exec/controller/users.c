/* Looking users up beside the loop, since the name service may be slow. */
#include "core/os/file.h"
#include "core/os/user.h"
#include "exec/controller/controller.h"

enum { FRESH_MS = 30000 };

struct known_user {
	int64_t when;
	char *name;
	struct strs groups;
	uint32_t gid;
	struct u32s gids;
};

struct lookup {
	struct controller *ctl;
	peer_id peer;
	uint32_t uid;
	struct known_user *found;
};

static void user_free(struct known_user *user)
{
	if (!user)
		return;
	free(user->name);
	strs_free(&user->groups);
	u32s_free(&user->gids);
	free(user);
}

void users_free(struct controller *ctl)
{
	IDMAP_EACH (struct known_user, user, &ctl->users)
		user_free(user);
	idmap_free(&ctl->users);
}

static void identify(struct peer *peer, const struct known_user *user)
{
	if (user) {
		peer->who.user = xstrdup(user->name);
		strs_extend(&peer->who.groups, user->groups.v);
		/* Another cluster's word gives nobody a group. */
		if (peer->who.cluster && !u32s_has(&user->gids, peer->who.gid))
			peer->who.gid = user->gid;
	}
	peer_identified(peer);
}

static void look_up(void *arg)
{
	struct lookup *l = arg;
	struct identity id;
	struct err err;

	if (identity_find(&id, l->uid, &err) < 0)
		return;
	l->found = NEW(struct known_user);
	l->found->when = clock_ms();
	l->found->name = xstrdup(id.name);
	for (uint32_t i = 0; i < id.gids.n; i++)
		strs_give(&l->found->groups, group_name(id.gids.v[i]));
	l->found->gid = id.gid;
	l->found->gids = id.gids;
	id.gids = (struct u32s){ 0 };
	identity_free(&id);
}

static void looked_up(void *arg)
{
	struct lookup *l = arg;
	struct peer *peer = peer_find(l->ctl, l->peer);

	if (l->found) {
		user_free(idmap_get(&l->ctl->users, l->uid));
		idmap_put(&l->ctl->users, l->uid, l->found);
	}
	if (peer)
		identify(peer, l->found);
	free(l);
}

void peer_identify(struct peer *peer)
{
	const struct known_user *user =
		idmap_get(&peer->ctl->users, peer->who.uid);
	struct lookup *l;

	if (user && clock_ms() - user->when < FRESH_MS) {
		identify(peer, user);
		return;
	}
	l = NEW(struct lookup);
	*l = (struct lookup){ peer->ctl, peer->who.peer, peer->who.uid };
	worker_add(peer->ctl->lookups, look_up, looked_up, l);
}
