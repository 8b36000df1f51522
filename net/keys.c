#include "net/keys.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "core/os/file.h"

/* Keeps a signature of one kind from being taken for another. */
static const char CERTIFICATE_LABEL[] = "sluice certificate 1";

enum {
	SIGNED_BYTES = offsetof(struct certificate, signature),
	PUBLIC_BYTES =
		sizeof(struct keyring) - offsetof(struct keyring, certificate),
};

static int read_exactly(const char *path, void *out, size_t len,
			struct err *err)
{
	struct buf bytes = { 0 };
	int rc = file_read(path, &bytes, len, err);

	if (rc == 0 && bytes.len != len)
		rc = err_set(err, "%s is damaged: it should have %zu bytes",
			     path, len);
	if (rc == 0)
		memcpy(out, bytes.p, len);
	sodium_memzero(bytes.p, bytes.len);
	buf_free(&bytes);
	return rc;
}

int keypair_load(struct keypair *key, const char *path, struct err *err)
{
	uint8_t seed[crypto_sign_SEEDBYTES];
	struct stat st = { 0 };
	int rc;

	if (sodium_init() < 0)
		return err_set(err, "libsodium cannot start");
	if (stat(path, &st) < 0 && errno == ENOENT) {
		randombytes_buf(seed, sizeof seed);
		rc = file_replace(path, seed, sizeof seed, 0600, err);
	} else if (st.st_mode & 077) {
		rc = err_set(err, "key is not private; run: chmod 600 %s",
			     path);
	} else {
		rc = read_exactly(path, seed, sizeof seed, err);
	}
	if (rc == 0)
		crypto_sign_seed_keypair(key->public_key, key->secret_key,
					 seed);
	sodium_memzero(seed, sizeof seed);
	return rc;
}

static void certificate_digest(const struct certificate *cert,
			       uint8_t digest[crypto_generichash_BYTES])
{
	crypto_generichash(digest, crypto_generichash_BYTES,
			   (const uint8_t *)cert, SIGNED_BYTES,
			   (const uint8_t *)CERTIFICATE_LABEL,
			   sizeof CERTIFICATE_LABEL);
}

void certificate_issue(struct certificate *out, const struct keypair *cluster,
		       const char *name, enum role role,
		       const uint8_t *public_key)
{
	uint8_t digest[crypto_generichash_BYTES];

	*out = (struct certificate){ .role = role };
	snprintf(out->name, sizeof out->name, "%s", name);
	memcpy(out->public_key, public_key, sizeof out->public_key);
	certificate_digest(out, digest);
	crypto_sign_detached(out->signature, NULL, digest, sizeof digest,
			     cluster->secret_key);
}

bool certificate_is_valid(const struct certificate *cert,
			  const uint8_t *cluster_key)
{
	uint8_t digest[crypto_generichash_BYTES];

	certificate_digest(cert, digest);
	return cert->name[NODE_NAME_MAX] == '\0' &&
	       crypto_sign_verify_detached(cert->signature, digest,
					   sizeof digest, cluster_key) == 0;
}

int keyring_accept(struct keyring *keys, const struct enrolment *answer,
		   const char *path, struct err *err)
{
	if (answer->public_key.len != sizeof keys->cluster_key ||
	    answer->certificate.len != sizeof keys->certificate)
		return err_set(err, "the controller sent no certificate");
	memcpy(keys->cluster_key, answer->public_key.p,
	       sizeof keys->cluster_key);
	memcpy(&keys->certificate, answer->certificate.p,
	       sizeof keys->certificate);
	return file_replace(path,
			    (const char *)keys +
				    offsetof(struct keyring, certificate),
			    PUBLIC_BYTES, 0644, err);
}

int keyring_load(struct keyring *keys, const char *path, struct err *err)
{
	if (read_exactly(path,
			 (char *)keys + offsetof(struct keyring, certificate),
			 PUBLIC_BYTES, err) < 0)
		return -1;
	if (!certificate_is_valid(&keys->certificate, keys->cluster_key) ||
	    memcmp(keys->certificate.public_key, keys->own.public_key,
		   sizeof keys->own.public_key) != 0)
		return err_set(err, "%s does not certify this daemon's key",
			       path);
	return 0;
}
