/* core/model/pass.h - a pass lets its bearer act as one user, with that user's
 * rights. It is what `scontrol token` prints, and is not the token by which a
 * host joins.
 */
#pragma once

#include "core/base/wire.h"

#define PASS_ORDER(F) \
	F(1, U32, seconds) \
	F(MUST | 2, STR, user) /* with the next two, if it is for another */ \
	F(3, U32, uid) \
	F(4, U32, gid) \
	F(MUST | 5, BOOL, link) /* make a code that buys the pass, once */
RECORD(pass_order, PASS_ORDER)

/* To MSG_SHOW_PASS, none at all asks who the caller is. */
#define PASS(F) \
	F(1, STR, text) \
	F(MUST | 2, BOOL, is_code) /* the text is a link's code */ \
	F(3, STR, user) /* the rest is the controller's answer */ \
	F(4, U32, uid) \
	F(5, U32, gid) \
	F(6, I64, expires) \
	F(7, U32, rights)
RECORD(pass, PASS)

enum { LINK_SECONDS = 600 };
