#include "exec/task/identities.h"

#include <sys/socket.h>
#include <unistd.h>

#include "core/os/file.h"

/* A larger answer is not handed back. */
enum { FRESH_MS = 2000, KEPT = 8, ANSWER_MAX = 8192 };

#define LOOKED_UP(F) \
	F(1, I64, when) \
	F(2, EMBED(identity), id)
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
		if (user->id.name && user->id.uid == uid)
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
		place = place_for(user.id.uid);
		identity_free(&place->id);
		*place = user;
	}
}

static int look_up(struct looked_up *user, uint32_t uid, struct err *err)
{
	struct buf bytes = { 0 };

	identity_free(&user->id);
	if (identity_find(&user->id, uid, err) < 0)
		return -1;
	user->when = clock_ms();
	wire_put(&bytes, looked_up_schema, user);
	if (answers[1] >= 0 && bytes.len <= ANSWER_MAX)
		send(answers[1], bytes.p, bytes.len, MSG_NOSIGNAL);
	buf_free(&bytes);
	return 0;
}

int identities_find(struct identity *id, uint32_t uid, struct err *err)
{
	struct looked_up *user = place_for(uid);
	bool fresh = user->id.name && user->id.uid == uid &&
		     clock_ms() - user->when < FRESH_MS;
	int rc = fresh ? 0 : look_up(user, uid, err);

	*id = user->id;
	for (int end = 0; end < 2 && answers[end] >= 0; end++) {
		close(answers[end]);
		answers[end] = -1;
	}
	return rc;
}
