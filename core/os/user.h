/* core/os/user.h - users as the name service knows them. Look-ups may block on
 * the network, so an event loop does not make them itself.
 */
#pragma once

#include "core/base/wire.h"

#define IDENTITY(F) \
	F(1, U32, uid) \
	F(2, U32, gid) \
	F(3, STR, name) \
	F(4, STR, home) \
	F(5, STR, shell) \
	F(6, U32S, gids)
RECORD(identity, IDENTITY)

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
