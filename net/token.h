/* net/token.h - the secret that lets a host join, as text to paste.
 *
 * It holds the cluster's public key, so that the host knows whom it is joining,
 * and the seed of a key pair with which the host makes its first session.
 */
#pragma once

#include "net/keys.h"

/* A new token's text; `public_key` gets the half that the controller keeps. */
NONNULL char *token_make(const uint8_t *cluster_key, struct buf *public_key);
/* Makes the keyring of a guest. */
int token_open(const char *text, struct keyring *guest, struct err *err);
