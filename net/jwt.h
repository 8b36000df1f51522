/* net/jwt.h - a pass as a JSON Web Token (RFC 7519), signed with HS256.
 *
 * Its claims are Slurm's, `iat`, `exp` and `sun`, which clients read, and one
 * of ours with the encoded record, so that nothing here has to parse JSON.
 */
#pragma once

#include "core/model/pass.h"
#include "net/keys.h"

/* The signing key is derived from the cluster's. Sets the pass's text from its
 * user, ids and expiry. No two texts are alike. */
void jwt_sign(struct pass *pass, const struct keypair *cluster, int64_t now);
/* The other way round; refuses one that has expired. */
int jwt_open(struct pass *pass, const struct keypair *cluster, int64_t now,
	     struct err *err);
