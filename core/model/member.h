/* core/model/member.h - the hosts that belong to a cluster, and the tokens by
 * which they join it.
 */
#pragma once

#include "core/model/node.h"

/* Stored, and signed into certificates: add at the end. */
enum role {
	ROLE_CONTROLLER = 1,
	ROLE_COMPUTE,
	ROLE_LOGIN,
	ROLE_GUEST, /* holds a token's key, and no certificate yet */
};

/* In a controller's certificate; no host can have this name. */
#define CONTROLLER_NAME "the other controller"

enum { PUBLIC_KEY_BYTES = 32 };

/* A certificate is honoured only while its key is that of a member. */
#define MEMBERSHIP(F) \
	F(1, STR, name) \
	F(2, U8, role) \
	F(3, BYTES, public_key) \
	F(4, REC(node), node) /* if slurm.conf does not define it */ \
	F(5, I64, joined)
RECORD(membership, MEMBERSHIP)

/* The controller keeps only the public half of a token. */
#define TOKEN(F) \
	F(1, BYTES, public_key) \
	F(2, I64, expires) /* zero for never */ \
	F(3, BOOL, once) \
	F(4, STR, \
	  nodes) /* then only for these, as compute nodes, again and again */ \
	F(5, BYTES, used_by) /* the key that spent it */
RECORD(token, TOKEN)

#define ENROLMENT(F) \
	F(1, STR, name) \
	F(2, BYTES, public_key) /* the host's; in the reply, the cluster's */ \
	F(3, BYTES, certificate) \
	F(4, BOOL, login) \
	F(5, REC(node), node) /* as the host finds itself */
RECORD(enrolment, ENROLMENT)

#define MEMBER_PAGE(F) F(1, LIST(membership), members)
RECORD(member_page, MEMBER_PAGE)

#define PROBE_MARKER ".sluice-doctor."

/* What `sluice doctor` asks of a host, and the host's answer. */
#define PROBE(F) \
	F(1, STR, node) \
	F(2, U64, asker) \
	F(3, STRS, users) /* NAME=UID; in the answer, as that host has them */ \
	F(4, STR, marker) /* a file that it sees if the folder is shared */ \
	F(5, BOOL, sees_marker) \
	F(6, I64, now) \
	F(7, STR, version) \
	F(8, STR, confinement) \
	F(9, STRS, faults) /* each with its fix */
RECORD(probe, PROBE)

#define REBOOT_ORDER(F) \
	F(1, STR, nodes) \
	F(2, STR, reason) \
	F(3, BOOL, asap) /* start no more jobs on them */ \
	F(4, BOOL, then_resume) \
	F(5, BOOL, then_down) \
	F(MUST | 6, BOOL, cancel)
RECORD(reboot_order, REBOOT_ORDER)
