/* scontrol top: puts jobs ahead of their owner's other ones. */
#include "core/text/quantity.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

int scontrol_top(struct scontrol *s, char **words)
{
	struct job_ids request = { 0 };
	struct strs ids = { 0 };
	struct vec refs = { 0 };
	struct err err;

	for (; *words; words++)
		strs_split(&ids,
			   strchr(*words, '=') ? strchr(*words, '=') + 1
					       : *words,
			   ",");
	if (!ids.n)
		fatal("top needs the id of a waiting job");
	EACH (const char, text, &ids) {
		uint32_t id;

		must(parse_u32(text, &id, &err), &err);
		u32s_add(&request.ids, id);
		must(job_refs_parse(text, &refs, &err), &err);
	}
	s->report.scope.refs = &refs;
	tour_settle(&s->rpc, &s->report.scope);
	scontrol_call(s, MSG_TOP, &request);
	return 0;
}
