/* The handshake and the frames after it. */
#include "net/session.h"
#include "test/unit/unit.h"

struct end {
	struct keyring keys;
	struct session session;
	struct buf out;
};

static void certify(struct end *e, const struct keypair *cluster,
		    const char *name)
{
	crypto_sign_keypair(e->keys.own.public_key, e->keys.own.secret_key);
	memcpy(e->keys.cluster_key, cluster->public_key,
	       sizeof e->keys.cluster_key);
	certificate_issue(&e->keys.certificate, cluster, name, ROLE_COMPUTE,
			  e->keys.own.public_key);
}

/* Whether the listener accepts the dialler. */
static int shake(struct end *dialler, struct end *listener, struct err *err)
{
	struct end *ends[] = { dialler, listener };
	int rc = 0;

	session_begin(&dialler->session, &dialler->keys, true, &dialler->out);
	session_begin(&listener->session, &listener->keys, false,
		      &listener->out);
	for (int turn = 0; turn < 4; turn++) {
		struct end *to = ends[turn % 2], *from = ends[!(turn % 2)];
		size_t n = session_awaits(&to->session);

		rc = session_advance(&to->session, from->out.p, &to->out, err);
		buf_drop(&from->out, n);
	}
	buf_free(&dialler->out);
	buf_free(&listener->out);
	return rc;
}

static struct keypair new_cluster(void)
{
	struct keypair key;

	assert_true(sodium_init() >= 0);
	crypto_sign_keypair(key.public_key, key.secret_key);
	return key;
}

TEST(only_a_certified_key_gets_in)
{
	struct keypair ours = new_cluster(), theirs = new_cluster();
	struct end listener = { 0 }, node = { 0 }, thief = { 0 };
	struct err err;

	certify(&listener, &ours, "controller");
	certify(&node, &ours, "n1");
	assert_int_equal(shake(&node, &listener, &err), 0);
	assert_string_equal(listener.session.peer.name, "n1");
	certify(&thief, &theirs, "n1");
	assert_int_equal(shake(&thief, &listener, &err), -1);
	expect_error(&err, "another cluster");
	thief.keys.certificate = node.keys.certificate;
	assert_int_equal(shake(&thief, &listener, &err), -1);
	expect_error(&err, "does not hold the key");
	node.keys.certificate.role = ROLE_LOGIN;
	assert_int_equal(shake(&node, &listener, &err), -1);
}

TEST(a_frame_opens_once_whole_and_unaltered)
{
	struct keypair cluster = new_cluster();
	struct end a = { 0 }, b = { 0 };
	struct buf sealed = { 0 }, plain = { 0 };
	struct err err;

	certify(&a, &cluster, "a");
	certify(&b, &cluster, "b");
	assert_int_equal(shake(&a, &b, &err), 0);
	session_seal(&a.session, "launch", 6, &sealed);
	assert_null(memmem(sealed.p, sealed.len, "launch", 6));
	assert_int_equal(session_open(&b.session, sealed.p, sealed.len - 1,
				      &plain, &err),
			 -1);
	sealed.p[3] ^= 1;
	assert_int_equal(
		session_open(&b.session, sealed.p, sealed.len, &plain, &err),
		-1);
	sealed.p[3] ^= 1;
	assert_int_equal(
		session_open(&b.session, sealed.p, sealed.len, &plain, &err),
		0);
	assert_int_equal(
		session_open(&b.session, sealed.p, sealed.len, &plain, &err),
		-1);
	expect_text(&plain, "launch");
	buf_free(&sealed);
}

MAIN(CASE(only_a_certified_key_gets_in),
     CASE(a_frame_opens_once_whole_and_unaltered))
