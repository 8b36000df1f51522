/* core/model/node_state.h - a node's state, as commands name it. */
#pragma once

#include "core/model/node.h"

/* A node has one of the first six. sinfo orders nodes by the sum. */
enum node_state {
	IS_UNKNOWN = 1 << 0,
	IS_DOWN = 1 << 1,
	IS_IDLE = 1 << 2,
	IS_ALLOCATED = 1 << 3,
	IS_MIXED = 1 << 4,
	IS_FUTURE = 1 << 5,
	IS_RESERVED = 1 << 6,
	IS_CLOUD = 1 << 7,
	IS_DYNAMIC = 1 << 8,
	IS_DRAINED = 1 << 9,
	IS_DRAINING = 1 << 10,
	IS_DRAIN = 1 << 11, /* either of those two */
	IS_COMPLETING = 1 << 12,
	IS_NOT_RESPONDING = 1 << 13,
	IS_POWERED_DOWN = 1 << 14,
	IS_FAIL = 1 << 15,
	IS_MAINTENANCE = 1 << 16,
	IS_POWERING_UP = 1 << 17,
	IS_POWERING_DOWN = 1 << 18,
	IS_POWER_UP = 1 << 19, /* these two have been asked for */
	IS_POWER_DOWN = 1 << 20,
	IS_NEVER = 1 << 21, /* for Slurm's states that no node has here */
};

uint32_t node_state(const struct node *node);
/* IDLE+DRAIN+NOT_RESPONDING */
void node_state_print(struct buf *out, uint32_t state);
/* drained*, or briefly drain* */
void node_state_print_word(struct buf *out, uint32_t state, bool brief);
/* Adds a mask for each item of "idle&drain,down", all of whose bits a node must
 * have. */
int node_states_parse(const char *text, struct u32s *masks, struct err *err);
/* Whether it meets any of the masks, or there are none. */
bool node_state_matches(uint32_t state, const struct u32s *masks);
