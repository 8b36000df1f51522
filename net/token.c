#include "net/token.h"

#define PREFIX "sluice1_" /* so that it never looks like an option */
#define VARIANT sodium_base64_VARIANT_URLSAFE_NO_PADDING

struct secret {
	uint8_t cluster_key[PUBLIC_KEY_BYTES];
	uint8_t seed[16];
};

static void derive(const struct secret *secret, struct keypair *pair)
{
	uint8_t seed[crypto_sign_SEEDBYTES];

	crypto_generichash(seed, sizeof seed, (const uint8_t *)secret,
			   sizeof *secret, NULL, 0);
	crypto_sign_seed_keypair(pair->public_key, pair->secret_key, seed);
	sodium_memzero(seed, sizeof seed);
}

char *token_make(const uint8_t *cluster_key, struct buf *public_key)
{
	char text[sodium_base64_ENCODED_LEN(sizeof(struct secret), VARIANT)];
	struct secret secret;
	struct keypair pair;

	if (sodium_init() < 0)
		abort();
	memcpy(secret.cluster_key, cluster_key, sizeof secret.cluster_key);
	randombytes_buf(secret.seed, sizeof secret.seed);
	derive(&secret, &pair);
	buf_add(public_key, pair.public_key, sizeof pair.public_key);
	sodium_bin2base64(text, sizeof text, (const uint8_t *)&secret,
			  sizeof secret, VARIANT);
	sodium_memzero(&pair, sizeof pair);
	sodium_memzero(&secret, sizeof secret);
	return xasprintf(PREFIX "%s", text);
}

int token_open(const char *text, struct keyring *guest, struct err *err)
{
	const char *coded = str_after(text + strspn(text, " \t\r\n"), PREFIX);
	struct secret secret;
	size_t len;

	if (sodium_init() < 0 || !coded ||
	    sodium_base642bin((uint8_t *)&secret, sizeof secret, coded,
			      strlen(coded), " \t\r\n", &len, NULL,
			      VARIANT) != 0 ||
	    len != sizeof secret)
		return err_set(
			err,
			"that is not a whole token; one starts with " PREFIX
			" and has 64 more characters");
	*guest = (struct keyring){ .certificate.role = ROLE_GUEST };
	derive(&secret, &guest->own);
	memcpy(guest->certificate.public_key, guest->own.public_key,
	       PUBLIC_KEY_BYTES);
	memcpy(guest->cluster_key, secret.cluster_key, PUBLIC_KEY_BYTES);
	sodium_memzero(&secret, sizeof secret);
	return 0;
}
