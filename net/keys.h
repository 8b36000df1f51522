/* net/keys.h - who a daemon is.
 *
 * Each has an Ed25519 key of its own, and a certificate in which the cluster's
 * key has signed its name, role and public key.
 */
#pragma once

#include <sodium.h>

#include "core/model/member.h"

struct keypair {
	uint8_t public_key[crypto_sign_PUBLICKEYBYTES];
	uint8_t secret_key[crypto_sign_SECRETKEYBYTES];
};

/* All bytes, so that it is sent and stored as it is. */
struct certificate {
	char name[NODE_NAME_MAX + 1];
	uint8_t role;
	uint8_t public_key[crypto_sign_PUBLICKEYBYTES];
	uint8_t signature[crypto_sign_BYTES];
};

struct keyring {
	struct keypair own;
	struct certificate certificate;
	uint8_t cluster_key[crypto_sign_PUBLICKEYBYTES];
};

/* Reads a private key file, which it first creates if there is none. */
int keypair_load(struct keypair *key, const char *path, struct err *err);
void certificate_issue(struct certificate *out, const struct keypair *cluster,
		       const char *name, enum role role,
		       const uint8_t *public_key);
bool certificate_is_valid(const struct certificate *cert,
			  const uint8_t *cluster_key);

/* Takes the certificate and the cluster's key from the controller's answer,
 * and saves them. */
int keyring_accept(struct keyring *keys, const struct enrolment *answer,
		   const char *path, struct err *err);
/* Fails unless the file certifies keys->own. */
int keyring_load(struct keyring *keys, const char *path, struct err *err);
