/* core/model/step_options.h - the options that only srun or salloc itself acts
 * on, and the types of its values.
 */
#pragma once

#include "core/text/value.h"

struct step_opts {
	uint32_t immediate; /* seconds to wait for resources; zero for ever */
	uint32_t kill_command; /* a signal */
	char *het_group, *prolog, *epilog;
	uint32_t epilog_seconds; /* the limit of a SrunEpilog, or zero */
	char *bcast; /* empty if it was given without a value */
	bool multi_prog, pty, quit_on_interrupt, disable_status;
	uint8_t bell; /* enum answer */
};

void step_opts_free(struct step_opts *o);

extern const struct type type_immediate; /* uint32_t; 1 by being named */
extern const struct type type_patience; /* uint32_t seconds; 0 gives INFINITE */
extern const struct type type_position; /* uint32_t, stored plus one */
extern const struct type type_optional_answer; /* YES by being named */
extern const struct type type_optional_signal; /* INFINITE by being named */
extern const struct type type_optional_text; /* empty by being named */
/* bool: it has use_interactive_step. Any other flag counts as not honoured. */
extern const struct type type_launch_parameters;
