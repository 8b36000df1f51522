#include "net/jwt.h"

#include "core/text/json.h"

#define HEADER "{\"alg\":\"HS256\",\"typ\":\"JWT\"}"
#define PURPOSE "sluice passes"
#define OUR_CLAIM "sluice"
#define VARIANT sodium_base64_VARIANT_URLSAFE_NO_PADDING

enum { NONCE_BYTES = 16 };

static void encode(struct buf *out, const void *data, size_t len)
{
	size_t room = sodium_base64_encoded_len(len, VARIANT);

	buf_grew(out, strlen(sodium_bin2base64(buf_room(out, room), room, data,
					       len, VARIANT)));
}

/* Up to the first character that is not of the code. */
static void decode(struct buf *out, const char *text)
{
	size_t len = 0, room = strlen(text);
	const char *end;

	sodium_base642bin((unsigned char *)buf_room(out, room), room, text,
			  room, NULL, &len, &end, VARIANT);
	buf_grew(out, len);
}

static void add_signature(struct buf *token, const struct keypair *cluster)
{
	uint8_t key[crypto_auth_hmacsha256_KEYBYTES],
		mac[crypto_auth_hmacsha256_BYTES];

	crypto_generichash(key, sizeof key, (const uint8_t *)PURPOSE,
			   strlen(PURPOSE), cluster->secret_key,
			   sizeof cluster->secret_key);
	crypto_auth_hmacsha256(mac, (const uint8_t *)buf_str(token), token->len,
			       key);
	sodium_memzero(key, sizeof key);
	buf_addc(token, '.');
	encode(token, mac, sizeof mac);
}

static void put_encoded(struct json *w, const char *key, const void *data,
			size_t len)
{
	struct buf text = { 0 };

	encode(&text, data, len);
	json_text(w, key, text.p);
	buf_free(&text);
}

void jwt_sign(struct pass *pass, const struct keypair *cluster, int64_t now)
{
	struct buf record = { 0 }, claims = { 0 }, token = { 0 };
	struct json w = { &claims, .compact = true };
	uint8_t nonce[NONCE_BYTES];

	str_set(&pass->text, NULL);
	wire_put(&record, pass_schema, pass);
	randombytes_buf(nonce, sizeof nonce);
	json_open(&w, NULL, '{');
	put_encoded(&w, OUR_CLAIM, record.p, record.len);
	put_encoded(&w, "jti", nonce, sizeof nonce);
	json_number(&w, "iat", now);
	json_number(&w, "exp", pass->expires);
	json_text(&w, "sun", pass->user);
	json_close(&w, '}');
	encode(&token, HEADER, strlen(HEADER));
	buf_addc(&token, '.');
	encode(&token, claims.p, claims.len);
	add_signature(&token, cluster);
	pass->text = buf_take(&token);
	buf_free(&record);
	buf_free(&claims);
}

static bool is_ours(const char *text, const struct keypair *cluster)
{
	const char *dot = strrchr(text, '.');
	struct buf again = { 0 };
	bool same;

	buf_add(&again, text, dot ? dot - text : 0);
	add_signature(&again, cluster);
	same = again.len == strlen(text) &&
	       sodium_memcmp(again.p, text, again.len) == 0;
	buf_free(&again);
	return same;
}

int jwt_open(struct pass *pass, const struct keypair *cluster, int64_t now,
	     struct err *err)
{
	struct buf claims = { 0 }, record = { 0 };
	const char *value;
	int rc;

	if (!is_ours(pass->text, cluster))
		return err_code(
			err, E_ACCESS_DENIED,
			"the token is not one of this cluster's; make one with `scontrol token`");
	/* We wrote it, so our claim is the first, and its value the second
	 * string. */
	decode(&claims, strchr(pass->text, '.') + 1);
	value = strchr(strchr(buf_str(&claims), ':'), '"');
	decode(&record, value + 1);
	*pass = (struct pass){ pass->text, .user = pass->user };
	rc = wire_get(pass_schema, pass, record.p, record.len, err);
	buf_free(&claims);
	buf_free(&record);
	if (rc == 0 && pass->expires <= now)
		return err_code(
			err, E_ACCESS_DENIED,
			"the token has expired; make another with `scontrol token`");
	return rc;
}
