#include "core/os/user.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

enum { ENTRY_BYTES = 16384, ENTRY_MAX_BYTES = 64 << 20 };

SCHEMA(identity, IDENTITY)

static void find_groups(struct identity *id)
{
	int n = 32;

	do {
		id->gids.cap = n;
		id->gids.v = xrealloc(id->gids.v, n * sizeof(gid_t));
	} while (getgrouplist(id->name, id->gid, id->gids.v, &n) < 0);
	id->gids.n = n;
}

int identity_find(struct identity *id, uint32_t uid, struct err *err)
{
	struct passwd entry, *found;
	char room[ENTRY_BYTES];

	*id = (struct identity){ .uid = uid };
	if (getpwuid_r(uid, &entry, room, sizeof room, &found) != 0 || !found)
		return err_code(err, E_USER_ID_MISSING,
				"there is no user with uid %u on this host",
				uid);
	id->gid = entry.pw_gid;
	id->name = xstrdup(entry.pw_name);
	id->home = xstrdup(entry.pw_dir);
	id->shell = xstrdup(entry.pw_shell);
	find_groups(id);
	return 0;
}

void identity_free(struct identity *id)
{
	wire_clear(identity_schema, id);
}

int identity_become(const struct identity *id, uint32_t gid, struct err *err)
{
	if (geteuid() != 0) {
		if (id->uid == geteuid())
			return 0;
		return err_set(
			err,
			"this node's agent is not root, so it cannot run the jobs of %s",
			id->name);
	}
	if (setgroups(id->gids.n, id->gids.v) < 0 || setgid(gid) < 0 ||
	    setuid(id->uid) < 0)
		return err_set(err, "cannot become %s: %m", id->name);
	return 0;
}

int identity_borrow(const struct identity *id, uint32_t gid,
		    struct borrowed_identity *before, struct err *err)
{
	*before = (struct borrowed_identity){ geteuid() == 0, getegid() };
	if (!before->changed)
		return identity_become(id, gid, err);
	if (setgroups(id->gids.n, id->gids.v) < 0 || setegid(gid) < 0 ||
	    seteuid(id->uid) < 0)
		return err_set(err, "cannot become %s: %m", id->name);
	return 0;
}

void identity_return(const struct borrowed_identity *before)
{
	if (before->changed && (seteuid(0) < 0 || setegid(before->gid) < 0 ||
				setgroups(0, NULL) < 0))
		abort();
}

int user_parse(const char *text, uint32_t *uid, struct err *err)
{
	struct passwd entry, *found;
	char room[ENTRY_BYTES], *end;
	unsigned long number;

	if (getpwnam_r(text, &entry, room, sizeof room, &found) == 0 && found) {
		*uid = entry.pw_uid;
		return 0;
	}
	number = strtoul(text, &end, 10);
	if (end == text || *end || number >= UINT32_MAX)
		return err_set(err, "Invalid user: %s", text);
	*uid = number;
	return 0;
}

int group_parse(const char *text, uint32_t *gid, struct err *err)
{
	const struct group *found = getgrnam(text);
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!found && (end == text || *end || number >= UINT32_MAX))
		return err_set(err, "Invalid group: %s", text);
	*gid = found ? found->gr_gid : number;
	return 0;
}

char *user_name(uint32_t uid)
{
	struct passwd entry, *found;
	char room[ENTRY_BYTES];

	if (getpwuid_r(uid, &entry, room, sizeof room, &found) == 0 && found)
		return xasprintf("%s", entry.pw_name);
	return xasprintf("%u", uid);
}

char *group_name(uint32_t gid)
{
	struct group entry, *found = NULL;
	char *room = NULL, *name;
	int rc = ERANGE;

	/* An entry holds all of the group's members. */
	for (size_t n = ENTRY_BYTES; rc == ERANGE && n <= ENTRY_MAX_BYTES;
	     n *= 4) {
		room = xrealloc(room, n);
		rc = getgrgid_r(gid, &entry, room, n, &found);
	}
	name = found ? xasprintf("%s", entry.gr_name) : xasprintf("%u", gid);
	free(room);
	return name;
}
