/* core/model/job_rules.h - values of the slurm.conf keys that govern jobs. */
#pragma once

#include "core/text/value.h"

/* In how many of its partitions a job must be within the limits. */
enum enforce { ENFORCE_NO, ENFORCE_ANY, ENFORCE_ALL };

struct exit_codes {
	uint64_t bits[4];
};

extern const struct type type_enforce; /* uint8_t enum enforce */
extern const struct type type_exit_codes; /* struct exit_codes, from 1-9,12 */

/* Whether a process exited with one of them; takes a wait status. */
bool exit_codes_have(const struct exit_codes *codes, uint32_t status);
