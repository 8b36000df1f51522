/* scontrol token: prints a pass for the API. */
#include <stdio.h>
#include <strings.h>

#include "core/model/pass.h"
#include "core/os/user.h"
#include "core/text/quantity.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

enum { LIFESPAN_DEFAULT = 1800, LIFESPAN_MAX = INT32_MAX };

static uint32_t read_lifespan(const char *text)
{
	uint64_t seconds;
	struct err err;

	if (str_ieq(text, "infinite") || str_ieq(text, "unlimited"))
		return LIFESPAN_MAX;
	if (parse_number(text, LIFESPAN_MAX, &seconds, &err) < 0 || !seconds)
		fatal("lifespan is in seconds, from 1 to %d, or \"infinite\"; \"%s\" is not",
		      LIFESPAN_MAX, text);
	return seconds;
}

static void read_user(struct pass_order *order, const char *name)
{
	struct identity id;
	struct err err;

	must(user_parse(name, &order->uid, &err), &err);
	must(identity_find(&id, order->uid, &err), &err);
	order->user = id.name;
	order->gid = id.gid;
}

int scontrol_token(struct scontrol *s, char **words)
{
	struct pass_order order = { LIFESPAN_DEFAULT };
	const struct pass *pass;

	for (; *words; words++) {
		const char *equals = strchr(*words, '=');
		char *key = xstrndup(*words, strcspn(*words, "="));

		if (equals && key_is(key, "lifespan"))
			order.seconds = read_lifespan(equals + 1);
		else if (equals && key_is(key, "username"))
			read_user(&order, equals + 1);
		else
			fatal("token takes lifespan=SECONDS and username=NAME, and not \"%s\"",
			      *words);
	}
	pass = scontrol_call(s, MSG_MAKE_PASS, &order);
	printf("SLURM_JWT=%s\n", pass->text);
	return 0;
}
