#include "net/session.h"

#define SECRETSTREAM(name) crypto_secretstream_xchacha20poly1305_##name

static const char MAGIC[8] = "sluice\r\1";

struct proof {
	struct certificate certificate;
	uint8_t signature[crypto_sign_BYTES];
};

/* What one end signs. The side is in it, so that a proof cannot be reflected.
 */
struct transcript {
	struct hello hellos[2];
	uint8_t dialled;
};

static struct transcript transcript_of(const struct session *s, bool dialled)
{
	return (struct transcript){ { s->hellos[0], s->hellos[1] }, dialled };
}

void session_begin(struct session *s, const struct keyring *keys, bool dialled,
		   struct buf *out)
{
	struct hello *own = &s->hellos[!dialled];

	*s = (struct session){ .keys = keys, .dialled = dialled };
	memcpy(own->magic, MAGIC, sizeof MAGIC);
	crypto_kx_keypair(own->public_key, s->ephemeral);
	buf_add(out, own, sizeof *own);
}

size_t session_awaits(const struct session *s)
{
	if (s->stage == AWAITS_HELLO)
		return sizeof(struct hello);
	if (s->stage == AWAITS_PROOF)
		return SECRETSTREAM(HEADERBYTES) + sizeof(struct proof) +
		       SESSION_OVERHEAD;
	return 0;
}

static int take_hello(struct session *s, const void *in, struct buf *out,
		      struct err *err)
{
	const struct hello *own = &s->hellos[!s->dialled];
	struct hello *other = &s->hellos[s->dialled];
	uint8_t send_key[crypto_kx_SESSIONKEYBYTES],
		header[SECRETSTREAM(HEADERBYTES)];
	struct proof proof = { .certificate = s->keys->certificate };
	struct transcript transcript;

	memcpy(other, in, sizeof *other);
	if (memcmp(other->magic, MAGIC, sizeof MAGIC) != 0)
		return err_set(
			err, "the other end does not speak sluice's protocol");
	if ((s->dialled ? crypto_kx_client_session_keys
			: crypto_kx_server_session_keys)(
		    s->receive_key, send_key, own->public_key, s->ephemeral,
		    other->public_key) != 0)
		return err_set(err, "the other end sent a bad key");
	SECRETSTREAM(init_push)(&s->sending, header, send_key);
	sodium_memzero(send_key, sizeof send_key);
	sodium_memzero(s->ephemeral, sizeof s->ephemeral);
	transcript = transcript_of(s, s->dialled);
	crypto_sign_detached(proof.signature, NULL,
			     (const uint8_t *)&transcript, sizeof transcript,
			     s->keys->own.secret_key);
	buf_add(out, header, sizeof header);
	session_seal(s, &proof, sizeof proof, out);
	s->stage = AWAITS_PROOF;
	return 0;
}

static int take_proof(struct session *s, const uint8_t *in, struct err *err)
{
	struct transcript transcript = transcript_of(s, !s->dialled);
	struct proof proof;

	if (SECRETSTREAM(init_pull)(&s->receiving, in, s->receive_key) != 0 ||
	    SECRETSTREAM(pull)(&s->receiving, (uint8_t *)&proof, NULL, NULL,
			       in + SECRETSTREAM(HEADERBYTES),
			       sizeof proof + SESSION_OVERHEAD, NULL, 0) != 0)
		return err_set(err, "the handshake was altered or replayed");
	sodium_memzero(s->receive_key, sizeof s->receive_key);
	/* A guest proves only that it holds its key; the listener knows which
	 * keys are those of tokens. */
	if (!s->dialled && proof.certificate.role == ROLE_GUEST)
		memset(proof.certificate.name, 0,
		       sizeof proof.certificate.name);
	else if (!certificate_is_valid(&proof.certificate,
				       s->keys->cluster_key))
		return err_set(err, "the other end belongs to another cluster");
	if (crypto_sign_verify_detached(
		    proof.signature, (const uint8_t *)&transcript,
		    sizeof transcript, proof.certificate.public_key) != 0)
		return err_set(
			err,
			"the other end does not hold the key of its certificate");
	s->peer = proof.certificate;
	s->stage = ESTABLISHED;
	return 0;
}

int session_advance(struct session *s, const void *in, struct buf *out,
		    struct err *err)
{
	return s->stage == AWAITS_HELLO ? take_hello(s, in, out, err)
					: take_proof(s, in, err);
}

void session_seal(struct session *s, const void *plain, size_t len,
		  struct buf *out)
{
	SECRETSTREAM(push)
	(&s->sending, (uint8_t *)buf_room(out, len + SESSION_OVERHEAD), NULL,
	 plain, len, NULL, 0, 0);
	buf_grew(out, len + SESSION_OVERHEAD);
}

int session_open(struct session *s, const void *sealed, size_t len,
		 struct buf *plain, struct err *err)
{
	if (len < SESSION_OVERHEAD ||
	    SECRETSTREAM(pull)(&s->receiving, (uint8_t *)buf_room(plain, len),
			       NULL, NULL, sealed, len, NULL, 0) != 0)
		return err_set(err, "a frame was altered, replayed or lost");
	buf_grew(plain, len - SESSION_OVERHEAD);
	return 0;
}

void session_wipe(struct session *s)
{
	sodium_memzero(s, sizeof *s);
}
