#include "core/model/node_state.h"

/* In the order that they are printed. */
static const struct {
	enum node_state bit;
	const char *name; /* NULL if it follows from the others */
	const char *aliases;
} parts[] = {
	{ IS_UNKNOWN, "UNKNOWN", "unk" },
	{ IS_DOWN, "DOWN" },
	{ IS_IDLE, "IDLE" },
	{ IS_ALLOCATED, "ALLOCATED", "alloc" },
	{ IS_MIXED, "MIXED", "mix" },
	{ IS_FUTURE, "FUTURE", "futr" },
	{ IS_CLOUD, "CLOUD" },
	{ IS_COMPLETING, "COMPLETING", "comp" },
	{ IS_DRAIN, "DRAIN" },
	{ IS_DRAINED, NULL, "drained" },
	{ IS_DRAINING, NULL, "draining,drng" },
	{ IS_DYNAMIC, "DYNAMIC_NORM" },
	{ IS_FAIL, "FAIL", "failing,failg" },
	{ IS_MAINTENANCE, "MAINTENANCE", "maint" },
	{ IS_RESERVED, "RESERVED", "resv" },
	{ IS_POWERED_DOWN, "POWERED_DOWN" },
	{ IS_NOT_RESPONDING, "NOT_RESPONDING", "no_respond" },
	{ IS_NEVER, NULL,
	  "blocked,inval,invalid_reg,npc,perfctrs,planned,plnd,power_down,power_up,powering_down,powering_up,reboot,reboot_issued,reboot_requested" },
};

/* The first row whose bits a node has gives its word. */
static const struct {
	uint32_t bits;
	const char *word, *brief;
} words[] = {
	{ IS_MAINTENANCE | IS_IDLE, "maint", "maint" },
	{ IS_DRAINING, "draining", "drng" },
	{ IS_DRAINED, "drained", "drain" },
	{ IS_FAIL | IS_ALLOCATED, "failing", "failg" },
	{ IS_FAIL | IS_MIXED, "failing", "failg" },
	{ IS_FAIL, "fail", "fail" },
	{ IS_DOWN, "down", "down" },
	{ IS_COMPLETING, "completing", "comp" },
	{ IS_ALLOCATED, "allocated", "alloc" },
	{ IS_MIXED, "mixed", "mix" },
	{ IS_RESERVED | IS_IDLE, "reserved", "resv" },
	{ IS_IDLE, "idle", "idle" },
	{ IS_FUTURE, "future", "futr" },
	{ 0, "unknown", "unk" },
};

static uint32_t base_state(const struct node *node)
{
	if (node->status.flags & NODE_FUTURE)
		return IS_FUTURE;
	if (node->status.flags & NODE_DOWN)
		return IS_DOWN;
	if (node->alloc_cpus)
		return node->alloc_cpus < node->hw.cpus ? IS_MIXED
							: IS_ALLOCATED;
	return node->status.boot || node->status.flags & NODE_CLOUD
		       ? IS_IDLE
		       : IS_UNKNOWN;
}

uint32_t node_state(const struct node *node)
{
	uint32_t flags = node->status.flags, state = base_state(node);

	if (flags & NODE_FAILING)
		state |= IS_FAIL;
	else if (flags & NODE_DRAIN)
		state |= IS_DRAIN |
			 (node->alloc_cpus || node->completing ? IS_DRAINING
							       : IS_DRAINED);
	if (!node->responding && !(state & IS_FUTURE))
		state |= flags & NODE_CLOUD && state & IS_IDLE
				 ? IS_POWERED_DOWN
				 : IS_NOT_RESPONDING;
	return state | (flags & NODE_CLOUD ? IS_CLOUD : 0) |
	       (flags & NODE_DYNAMIC ? IS_DYNAMIC : 0) |
	       (node->completing ? IS_COMPLETING : 0) |
	       (node->reservation ? IS_RESERVED : 0) |
	       (node->maintenance ? IS_MAINTENANCE : 0);
}

void node_state_print(struct buf *out, uint32_t state)
{
	const char *plus = "";

	for (size_t i = 0; i < LEN(parts); i++) {
		if (state & parts[i].bit && parts[i].name) {
			buf_printf(out, "%s%s", plus, parts[i].name);
			plus = "+";
		}
	}
}

void node_state_print_word(struct buf *out, uint32_t state, bool brief)
{
	uint32_t shown = state & IS_DRAIN ? state & ~IS_MAINTENANCE : state;
	size_t i = 0;

	while (words[i].bits & ~shown)
		i++;
	buf_adds(out, brief ? words[i].brief : words[i].word);
	if (state & IS_MAINTENANCE && !(words[i].bits & IS_MAINTENANCE))
		buf_addc(out, '$');
	else if (state & (IS_POWERED_DOWN | IS_NOT_RESPONDING))
		buf_addc(out, state & IS_POWERED_DOWN ? '~' : '*');
}

static int add_state(const char *name, uint32_t *mask, struct err *err)
{
	for (size_t i = 0; i < LEN(parts); i++) {
		if (str_ieq(parts[i].name, name) ||
		    list_has(parts[i].aliases, name)) {
			*mask |= parts[i].bit;
			return 0;
		}
	}
	if (str_ieq(name, "all"))
		return 0;
	return err_set(
		err,
		"\"%s\" is not a node state, such as idle, mixed, drain or down",
		name);
}

int node_states_parse(const char *text, struct u32s *masks, struct err *err)
{
	char *copy = xstrdup(text), *rest = copy;
	int rc = 0;

	while (rc == 0 && rest) {
		char *item = strsep(&rest, ",");
		uint32_t mask = 0;

		while (rc == 0 && item)
			rc = add_state(strsep(&item, "&+"), &mask, err);
		u32s_add(masks, mask);
	}
	free(copy);
	return rc;
}

bool node_state_matches(uint32_t state, const struct u32s *masks)
{
	for (uint32_t i = 0; i < masks->n; i++)
		if (!(masks->v[i] & ~state))
			return true;
	return !masks->n;
}
