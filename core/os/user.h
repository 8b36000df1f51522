/* core/os/user.h - users as the name service knows them. Look-ups may block on
 * the network, so an event loop does not make them itself.
 */
#pragma once

#include "core/base/err.h"
#include "core/base/vec.h"

struct identity {
	uint32_t uid, gid;
	char *name, *home, *shell;
	struct u32s gids;
};

int identity_find(struct identity *id, uint32_t uid, struct err *err);
void identity_free(struct identity *id);
/* Takes on the user's ids and groups for good; without root, only one's own. */
int identity_become(const struct identity *id, uint32_t gid, struct err *err);

struct borrowed_identity {
	bool changed;
	uint32_t gid;
};

/* The same for the effective ids, until identity_return(), which is due
 * either way. Root comes back without supplementary groups. */
int identity_borrow(const struct identity *id, uint32_t gid,
		    struct borrowed_identity *before, struct err *err);
void identity_return(const struct borrowed_identity *before);

/* A user's name, or a number. */
int user_parse(const char *text, uint32_t *uid, struct err *err);
int group_parse(const char *text, uint32_t *gid, struct err *err);
/* The name, or else the number as text. */
NONNULL char *user_name(uint32_t uid);
NONNULL char *group_name(uint32_t gid);
