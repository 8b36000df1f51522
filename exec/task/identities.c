#include "exec/task/identities.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/base/wire.h"
#include "core/os/file.h"

/* A larger answer is not kept. */
enum { FRESH_MS = 2000, KEPT = 8, ANSWER_MAX = 8192 };

#define LOOKED_UP(F) \
	F(1, I64, when) \
	F(2, U32, uid) \
	F(3, U32, gid) \
	F(4, STR, name) \
	F(5, STR, home) \
	F(6, STR, shell) \
	F(7, U32S, gids)
RECORD(looked_up, LOOKED_UP)
SCHEMA(looked_up, LOOKED_UP)

static struct looked_up known[KEPT];
static int answers[2] = { -1, -1 };

void identities_open(void)
{
	socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0,
		   answers);
}

/* That user's place, or else the oldest. */
static struct looked_up *place_for(uint32_t uid)
{
	struct looked_up *oldest = known;

	for (struct looked_up *user = known; user < known + KEPT; user++) {
		if (user->name && user->uid == uid)
			return user;
		if (user->when < oldest->when)
			oldest = user;
	}
	return oldest;
}

void identities_collect(void)
{
	char bytes[ANSWER_MAX];
	ssize_t n;

	while ((n = recv(answers[0], bytes, sizeof bytes, 0)) > 0) {
		struct looked_up user = { 0 }, *place;
		struct err err;

		if (wire_get(looked_up_schema, &user, bytes, n, &err) < 0)
			abort();
		place = place_for(user.uid);
		wire_clear(looked_up_schema, place);
		*place = user;
	}
}

static void hand_back(const struct identity *id)
{
	struct buf bytes = { 0 };

	wire_put(&bytes, looked_up_schema,
		 &(struct looked_up){ clock_ms(), id->uid, id->gid, id->name,
				      id->home, id->shell, id->gids });
	if (bytes.len <= ANSWER_MAX)
		send(answers[1], bytes.p, bytes.len, MSG_NOSIGNAL);
	buf_free(&bytes);
}

int identities_find(struct identity *id, uint32_t uid, struct err *err)
{
	const struct looked_up *user = place_for(uid);
	int rc = 0;

	if (user->name && user->uid == uid &&
	    clock_ms() - user->when < FRESH_MS)
		*id = (struct identity){ uid,	     user->gid,	  user->name,
					 user->home, user->shell, user->gids };
	else if ((rc = identity_find(id, uid, err)) == 0)
		hand_back(id);
	close(answers[0]);
	close(answers[1]);
	return rc;
}
