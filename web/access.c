/* Who may ask.
 *
 * A browser sends a cookie to every port of a host, and on a shared host
 * another port may be someone else's. So a session is the cookie, which scripts
 * cannot read, together with a proof that only this origin's storage has. For
 * the server's own user they are two secrets; for others, they are a token's
 * signature and the rest of it, so the server keeps nothing.
 */
#include <arpa/inet.h>
#include <sodium.h>
#include <strings.h>
#include <unistd.h>

#include "core/os/file.h"
#include "net/socket.h"
#include "web/api.h"

/* Of the connections, for any one user of a token. */
enum { SHARE_DIVISOR = 4, SHARE_LEAST = 8 };

static bool secret_is(const struct secret *s, const char *text)
{
	return text && strlen(text) == sizeof s->text - 1 &&
	       sodium_memcmp(s->text, text, sizeof s->text) == 0;
}

static bool is_address(const char *host)
{
	struct in6_addr room;

	return inet_pton(AF_INET, host, &room) == 1 ||
	       inet_pton(AF_INET6, host, &room) == 1;
}

/* A name that someone else can point here is refused, but not a port, as a
 * tunnel may end on any. */
static bool is_own_host(const struct web_options *o, const char *header)
{
	char own[256] = "", *host = address_split(header, &(uint32_t){ 0 },
						  &(struct err){ 0 });
	bool ours = str_eq(host, "127.0.0.1") || str_eq(host, "::1") ||
		    str_ieq(host, "localhost");

	if (host && o->listen && gethostname(own, sizeof own - 1) == 0)
		ours |= is_address(host) || str_ieq(host, o->listen) ||
			str_ieq(host, own);
	free(host);
	return ours;
}

int access_check_source(struct exchange *x, struct err *err)
{
	const char *host = x->http.host ?: "",
		   *origin = http_header(&x->http, "Origin"),
		   *proxy = x->web->options.origin;

	if (!is_own_host(&x->web->options, host) &&
	    !(proxy && str_ieq(host, strstr(proxy, "//") + 2)))
		return refuse(
			x, 403, err,
			"this server does not answer to that host name; see --origin");
	if (origin && !str_ieq(origin, proxy) &&
	    !str_eq(str_after(origin, "http://"), host))
		return refuse(x, 403, err,
			      "requests from other sites are refused");
	return 0;
}

static char *session_cookie(const struct exchange *x)
{
	char *prefix = xasprintf("sluice%u=", x->web->options.port),
	     *value = NULL;
	struct strs cookies = { 0 };

	strs_split(&cookies, http_header(&x->http, "Cookie"), "; ");
	EACH (const char, cookie, &cookies)
		value = value ?: xstrdup(str_after(cookie, prefix));
	strs_free(&cookies);
	free(prefix);
	return value;
}

static void set_cookie(struct exchange *x, const char *value)
{
	const struct web_options *o = &x->web->options;

	http_add_header(&x->http, "Set-Cookie",
			"sluice%u=%s; Path=/; HttpOnly; SameSite=Strict%s%s",
			o->port, value,
			str_after(o->origin ?: "", "https:") ? "; Secure" : "",
			*value ? "" : "; Max-Age=0");
}

static struct pass *show(struct exchange *x, const char *text, bool is_code,
			 struct err *err)
{
	struct pass *pass = x->cluster->call(
		MSG_SHOW_PASS, &(struct pass){ (char *)text, is_code }, err);

	if (!pass && err->code == E_ACCESS_DENIED)
		x->status = 401;
	return pass;
}

static int take_seat(struct exchange *x, struct err *err)
{
	const struct web *web = x->web;
	uint32_t most = MAX(web->options.connections / SHARE_DIVISOR,
			    SHARE_LEAST),
		 held = 0;

	web->seat->holder = x->uid + 1;
	for (uint32_t i = 0; i < web->options.connections; i++)
		held += web->hall->seats[i].holder == x->uid + 1;
	if (held > most)
		return refuse(x, 429, err,
			      "one user may have %u requests open at a time",
			      most);
	return 0;
}

static int check_token(struct exchange *x, const char *token, struct err *err)
{
	const char *name = http_header(&x->http, "X-SLURM-USER-NAME");
	struct pass *pass = show(x, token, false, err);
	int rc;

	if (!pass)
		return -1;
	x->uid = pass->uid;
	x->expires = pass->expires;
	x->cluster->act_for(pass);
	rc = name && !str_eq(name, pass->user)
		     ? refuse(x, 401, err,
			      "the token is that of %s, and X-SLURM-USER-NAME names another user",
			      pass->user)
		     : take_seat(x, err);
	wire_free(pass_schema, pass);
	return rc;
}

static const char *token_of(const struct http *h)
{
	static const char scheme[] = "Bearer ";
	const char *given = http_header(h, "Authorization");

	if (given && strncasecmp(given, scheme, strlen(scheme)) == 0)
		return given + strlen(scheme);
	return http_header(h, "X-SLURM-USER-TOKEN");
}

int access_check_caller(struct exchange *x, struct err *err)
{
	const char *token = token_of(&x->http),
		   *proof = http_header(&x->http, "Sluice-Proof");
	char *cookie = session_cookie(x), *joined = NULL;
	int rc;

	if (!token && cookie && proof && strchr(proof, '.'))
		token = joined = xasprintf("%s.%s", proof, cookie);
	if (token ? secret_is(&x->web->token, token)
		  : secret_is(&x->web->cookie, cookie) &&
			    secret_is(&x->web->proof, proof))
		rc = 0;
	else if (token && *token)
		rc = check_token(x, token, err);
	else
		rc = refuse(
			x, 401, err,
			"not logged in; open the link that `sluice web` prints, or give a token from `scontrol token`");
	free(joined);
	free(cookie);
	return rc;
}

static bool spend_own_link(const struct web *web, const char *code)
{
	return secret_is(&web->code, code) &&
	       clock_now() <= web->code_expires &&
	       !atomic_flag_test_and_set(&web->hall->link_used);
}

int post_session(struct exchange *x, struct err *err)
{
	const char *code = param(x, "code"), *token = param(x, "token");
	struct pass *pass;
	char *dot;

	if (spend_own_link(x->web, code)) {
		set_cookie(x, x->web->cookie.text);
		json_text(&x->json, "proof", x->web->proof.text);
		return 0;
	}
	if (!code && !token)
		return refuse(x, 401, err, "give a link's code, or a token");
	pass = show(x, code ?: token, code, err);
	if (!pass)
		return -1;
	dot = strrchr(pass->text, '.');
	*dot = '\0';
	set_cookie(x, dot + 1);
	json_text(&x->json, "proof", pass->text);
	wire_free(pass_schema, pass);
	return 0;
}

int post_logout(struct exchange *x, struct err *err UNUSED)
{
	set_cookie(x, "");
	return 0;
}
