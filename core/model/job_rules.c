#include "core/model/job_rules.h"

#include "core/text/ranges.h"

enum { NCODES = 256 };

PARSER(enforce_parse)
{
	return choice_parse(type, member,
			    list_has("yes,true,1", text) ? "ANY"
			    : list_has("false,0", text)	 ? "NO"
							 : text,
			    err);
}

PARSER(exit_codes_parse)
{
	struct exit_codes codes = { 0 };
	struct u32s set = { 0 };
	int rc = *text ? ranges_parse(text, &set, err) : 0;

	if (ranges_next(&set, NCODES) >= 0) {
		rc = err_set(err, "exit codes end at %d", NCODES - 1);
	} else {
		RANGES_EACH (i, &set)
			codes.bits[i / 64] |= UINT64_C(1) << i % 64;
		*(struct exit_codes *)member = codes;
	}
	u32s_free(&set);
	return rc;
}

PRINTER(exit_codes_print)
{
	struct u32s set = { 0 };

	for (uint32_t code = 0; code < NCODES; code++)
		if (exit_codes_have(member, code << 8))
			ranges_append(&set, code);
	ranges_print(out, &set, 0);
	u32s_free(&set);
}

bool exit_codes_have(const struct exit_codes *codes, uint32_t status)
{
	uint8_t code = status >> 8;

	return !(status & 0x7f) && codes->bits[code / 64] >> code % 64 & 1;
}

static const char *const enforce_names[] = { "NO", "ANY", "ALL", NULL };

const struct type type_enforce = { enforce_parse, choice_print,
				   .names = enforce_names };
const struct type type_exit_codes = { exit_codes_parse, exit_codes_print };
