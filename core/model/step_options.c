#include "core/model/step_options.h"

#include "core/text/quantity.h"

void step_opts_free(struct step_opts *o)
{
	free(o->het_group);
	free(o->prolog);
	free(o->epilog);
	free(o->bcast);
}

static int immediate_parse(const struct type *type UNUSED, void *member,
			   const char *text, struct err *err)
{
	uint32_t *seconds = member;
	int rc = parse_u32(text ?: "1", seconds, err);

	*seconds = MAX(*seconds, 1);
	return rc;
}

static int patience_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	uint32_t *seconds = member;
	int rc = parse_u32(text, seconds, err);

	*seconds = *seconds ?: INFINITE;
	return rc;
}

static void number_print(const struct type *type, const void *member,
			 struct buf *out)
{
	uint32_t number = *(const uint32_t *)member;

	if (number)
		buf_addu(out, number == INFINITE ? 0 : number - type->least);
}

static int position_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	uint64_t position;

	if (parse_number(text, INT32_MAX, &position, err) < 0)
		return -1;
	*(uint32_t *)member = position + 1;
	return 0;
}

static int answer_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	return type_answer.parse(&type_answer, member, text ?: "yes", err);
}

static void answer_print(const struct type *type UNUSED, const void *member,
			 struct buf *out)
{
	type_answer.print(&type_answer, member, out);
}

static int signal_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	*(uint32_t *)member = INFINITE;
	return text ? parse_signal(text, member, err) : 0;
}

static int text_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err UNUSED)
{
	str_set(member, text ?: "");
	return 0;
}

static void text_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	type_text.print(&type_text, member, out);
}

static int launch_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err UNUSED)
{
	*(bool *)member = list_has(text, "use_interactive_step");
	return *text && !str_ieq(text, "use_interactive_step");
}

static void launch_print(const struct type *type UNUSED, const void *member,
			 struct buf *out)
{
	if (*(const bool *)member)
		buf_adds(out, "use_interactive_step");
}

const struct type type_launch_parameters = { launch_parse, launch_print };
const struct type type_immediate = { immediate_parse, number_print,
				     TAKES_OPTIONAL };
const struct type type_patience = { patience_parse, number_print };
const struct type type_position = { position_parse, number_print, .least = 1 };
const struct type type_optional_answer = { answer_parse, answer_print,
					   TAKES_OPTIONAL };
const struct type type_optional_signal = { signal_parse, number_print,
					   TAKES_OPTIONAL };
const struct type type_optional_text = { text_parse, text_print,
					 TAKES_OPTIONAL };
