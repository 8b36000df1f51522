/* core/model/directory.h - the other clusters that one knows: those whose keys
 * it trusts, and the federation that it forms with some of them.
 *
 * There is no shared database. Each member keeps a copy of the federation's
 * record, and the command that changes it gives every member the new one.
 */
#pragma once

#include "core/base/wire.h"

enum {
	TRUSTED_MOST = 255,
	TRUST_ADDRESSES_MOST = 4,
	/* A member's number is in the bits of a job's id above JOB_ID_BITS. */
	FED_NUMBER_MOST = 63,
	/* A cluster that says nothing for this long is away. */
	AWAY_SECONDS = 5,
};

/* Refusals that Slurm has no number for, and that a command acts on. */
enum {
	E_CLUSTER_AWAY = 7950, /* the request was not passed on */
	E_CLUSTER_CUT_OFF, /* it was, and may have been carried out */
	E_FEDERATED, /* the job may start sooner on another member */
};

#define TRUST(F) \
	F(1, STR, name) \
	F(2, STRS, addresses) /* of its controller, and of the twin */ \
	F(3, BYTES, key) /* as a request, none drops the trust */ \
	F(4, BOOL, admins) /* its administrators may be ours */
RECORD(trust, TRUST)

/* Stored: add at the end. Only an active member takes new jobs. */
enum fed_state { FED_ACTIVE, FED_INACTIVE, FED_DRAIN, NFED_STATES };

#define FED_MEMBER(F) \
	F(1, STR, name) \
	F(2, U32, number) \
	F(3, STRS, features) \
	F(4, U8, state)
RECORD(fed_member, FED_MEMBER)

#define FEDERATION(F) \
	F(1, STR, name) \
	F(2, LIST(fed_member), members) \
	F(3, U64, version) /* rises with each change */ \
	F(4, U64, given) /* a bit for each number that a member has had */
RECORD(federation, FEDERATION)

/* A cluster that is not among the members leaves. */
#define FED_CHANGE(F) \
	F(1, EMBED(federation), federation) \
	F(2, BOOL, commit) /* else it is only checked */
RECORD(fed_change, FED_CHANGE)

#define DIRECTORY(F) \
	F(1, LIST(trust), trusted) /* by name */ \
	F(2, REC(federation), federation) \
	F(3, U32, number) /* ours in it, or in the last that we were in */ \
	F(4, EMBED(trust), self) /* only in an answer */
RECORD(directory, DIRECTORY)

/* A request for another cluster, whose answer comes in place of ours. */
#define FORWARDING(F) \
	F(1, STR, cluster) \
	F(2, U32, type) \
	F(3, BYTES, body)
RECORD(forwarding, FORWARDING)

/* Names are compared in any case. These give NULL for none, and accept a NULL
 * federation. */
struct trust *directory_trust(const struct directory *d, const char *name);
struct fed_member *federation_member(const struct federation *f,
				     const char *name);
/* The member whose number is in the job's id. */
const struct fed_member *federation_owner(const struct federation *f,
					  uint32_t job);

/* `what` is "cluster" or "federation". */
int directory_check_name(const char *name, const char *what, struct err *err);
int federation_check(const struct federation *f, struct err *err);
bool federation_equals(const struct federation *a, const struct federation *b);
/* Adds a member. It gets the number that it had before, which may be zero, if
 * that is free, so that the ids of its earlier jobs still lead to it. */
int federation_admit(struct federation *f, const char *name, uint32_t former,
		     struct err *err);

const char *fed_state_name(enum fed_state state);
int fed_state_parse(const char *text, uint8_t *state, struct err *err);
/* Whether it has one of the listed features or, after a "!", none of them. */
bool fed_member_meets(const struct fed_member *m, const char *constraint);
