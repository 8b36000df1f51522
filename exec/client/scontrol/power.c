/* scontrol power up|down, and scontrol update SuspendExc...= */
#include <strings.h>

#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

#define SYNOPSIS \
	"power takes: up NODES, or down [asap|force] NODES [Reason=TEXT]"

int scontrol_power(struct scontrol *s, char **words)
{
	struct site_change request = { 0 };
	const char *way, *haste = NULL;

	if (!words[0] || !list_has("up,down", words[0]))
		fatal(SYNOPSIS);
	way = *words++;
	if (*words && list_has("asap,force", *words))
		haste = *words++;
	request.name = *words;
	if (!request.name || (haste && str_ieq(way, "up")))
		fatal(SYNOPSIS);
	strs_give(&request.settings, xasprintf("State=POWER_%s%s%s", way,
					       haste ? "_" : "", haste ?: ""));
	while (*++words) {
		if (strncasecmp(*words, "Reason=", strlen("Reason=")) != 0)
			fatal(SYNOPSIS);
		strs_add(&request.settings, *words);
	}
	scontrol_call(s, MSG_UPDATE_NODES, &request);
	return 0;
}

int update_exclusions(struct scontrol *s, char **words)
{
	struct site_change request = { 0 };

	for (; *words; words++) {
		if (!strchr(*words, '='))
			fatal("%s needs =, += or -= and a list", *words);
		strs_add(&request.settings, *words);
	}
	scontrol_call(s, MSG_CHANGE_POWER, &request);
	return 0;
}
