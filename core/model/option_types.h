/* core/model/option_types.h - the values that only job options have. */
#pragma once

#include "core/text/value.h"

/* uint64_t megabytes, where 0 is written for MEM_ALL */
extern const struct type type_memory;
extern const struct type type_nodes; /* struct node_count */
extern const struct type
	type_node_parts; /* struct node_parts, from S[:C[:T]] */
extern const struct type type_exclusive; /* uint8_t enum exclusive */
extern const struct type type_open_mode; /* uint8_t enum open_mode */
extern const struct type
	type_mail; /* uint32_t enum mail_event; repeats add up */
extern const struct type type_warning; /* struct warning */
extern const struct type type_nice; /* int32_t; 100 by being named */
extern const struct type type_priority; /* uint32_t, or TOP */
extern const struct type
	type_switch; /* bool, by being named, or from on or off */
extern const struct type
	type_hosts; /* char *: a host list, or a path with a "/" */
extern const struct type type_login_env; /* bool, by being named */
extern const struct type type_rlimits; /* uint32_t: see rlimits.h */
extern const struct type type_switch_limit; /* struct switch_limit */
