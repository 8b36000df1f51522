/* scontrol reboot and cancel_reboot */
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

static const char *value_of(const char *word, const char *key)
{
	size_t n = strlen(key);

	return strncasecmp(word, key, n) == 0 && word[n] == '=' ? word + n + 1
								: NULL;
}

static int send_order(struct scontrol *s, char **words,
		      struct reboot_order order)
{
	for (; *words; words++) {
		const char *next = value_of(*words, "NextState"),
			   *reason = value_of(*words, "Reason");

		if (next && !list_has("RESUME,DOWN", next))
			fatal("NextState is RESUME or DOWN, not \"%s\"", next);
		order.then_resume |= str_ieq(next, "RESUME");
		order.then_down |= str_ieq(next, "DOWN");
		if (reason)
			order.reason = (char *)reason;
		else if (str_ieq(*words, "ASAP"))
			order.asap = true;
		else if (!next && order.nodes)
			fatal("unexpected \"%s\"; give the nodes as one list",
			      *words);
		else if (!next)
			order.nodes = *words;
	}
	if (!order.nodes)
		fatal("name the nodes, or say ALL");
	scontrol_call(s, MSG_REBOOT_NODES, &order);
	return 0;
}

int scontrol_reboot(struct scontrol *s, char **words)
{
	return send_order(s, words, (struct reboot_order){ 0 });
}

int scontrol_cancel_reboot(struct scontrol *s, char **words)
{
	return send_order(s, words, (struct reboot_order){ .cancel = true });
}
