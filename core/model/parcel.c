#include "core/model/parcel.h"

#include <sodium.h>

SCHEMA(contents, CONTENTS)
SCHEMA(parcel, PARCEL)
SCHEMA(source, SOURCE)
SCHEMA(ticket, TICKET)
SCHEMA(broadcast, BROADCAST)

/* Keeps a signature of one kind from being taken for another. */
static const char LABEL[] = "sluice relayed parcel 1";

static void digest_of(const struct parcel *parcel,
		      uint8_t digest[crypto_generichash_BYTES])
{
	crypto_generichash(digest, crypto_generichash_BYTES,
			   (const uint8_t *)buf_str(&parcel->contents),
			   parcel->contents.len, (const uint8_t *)LABEL,
			   sizeof LABEL);
}

static struct hash name_of(const struct parcel *parcel)
{
	return hash_bytes(parcel->signature.p, parcel->signature.len);
}

bool parcel_names_match(const struct hash *a, const struct hash *b)
{
	return sodium_memcmp(a, b, sizeof *a) == 0;
}

void parcel_seal(struct parcel *out, const struct contents *contents,
		 const uint8_t *secret_key)
{
	uint8_t digest[crypto_generichash_BYTES], signature[crypto_sign_BYTES];

	*out = (struct parcel){ 0 };
	wire_put(&out->contents, contents_schema, contents);
	digest_of(out, digest);
	crypto_sign_detached(signature, NULL, digest, sizeof digest,
			     secret_key);
	buf_add(&out->signature, signature, sizeof signature);
	out->name = name_of(out);
}

static bool is_signed_by(const struct parcel *parcel, const uint8_t *public_key)
{
	uint8_t digest[crypto_generichash_BYTES];

	digest_of(parcel, digest);
	return parcel->signature.len == crypto_sign_BYTES &&
	       crypto_sign_verify_detached((const uint8_t *)parcel->signature.p,
					   digest, sizeof digest,
					   public_key) == 0;
}

int parcel_open(struct contents *out, const struct parcel *parcel,
		const struct ticket *ticket, const uint8_t *public_key,
		uint64_t epoch, struct err *err)
{
	struct hash name;

	if (!is_signed_by(parcel, public_key))
		return err_set(err,
			       "it was altered, or is not our controller's");
	if (wire_get(contents_schema, out, parcel->contents.p,
		     parcel->contents.len, err) < 0)
		return -1;
	if (out->epoch != epoch)
		return err_set(err, "it is from the leader of another epoch");
	if (memcmp(&out->run, &ticket->run, sizeof out->run) != 0)
		return err_set(err, "it belongs to another step, of job %u",
			       out->run.job);
	name = name_of(parcel);
	if (!parcel_names_match(&name, &ticket->name))
		return err_set(err, "it is another message of that step");
	return 0;
}
