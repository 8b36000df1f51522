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
	{ IS_POWER_DOWN, "POWER_DOWN" },
	{ IS_POWER_UP, "POWER_UP" },
	{ IS_POWERED_DOWN, "POWERED_DOWN" },
	{ IS_POWERING_DOWN, "POWERING_DOWN" },
	{ IS_NOT_RESPONDING, "NOT_RESPONDING", "no_respond" },
	{ IS_POWERING_UP, "POWERING_UP" },
	{ IS_NEVER, NULL,
	  "blocked,dynamic_future,inval,invalid_reg,npc,perfctrs,planned,plnd,reboot,reboot_issued,reboot_requested" },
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

/* The same for the mark that follows the word. */
static const struct {
	enum node_state bit;
	char mark;
} marks[] = {
	{ IS_MAINTENANCE, '$' },   { IS_POWERING_UP, '#' },
	{ IS_POWERING_DOWN, '%' }, { IS_POWERED_DOWN, '~' },
	{ IS_POWER_DOWN, '!' },	   { IS_NOT_RESPONDING, '*' },
};

static uint32_t power_bits(const struct node *node)
{
	static const uint32_t bits[] = {
		[POWER_RISING] = IS_POWERING_UP,
		[POWER_OFF] = IS_POWERED_DOWN,
		[POWER_FALLING] = IS_POWERING_DOWN,
	};
	uint32_t flags = node->status.flags, power = node_power(node);
	uint32_t state = power < LEN(bits) ? bits[power] : 0;

	/* Without power saving, a cloud node that is away is off only if it is
	 * idle. */
	if (!node->status.power && state &&
	    (node->alloc_cpus || flags & NODE_DOWN))
		return IS_NOT_RESPONDING;
	return (state
			?: node->responding ? 0
					    : IS_NOT_RESPONDING) |
	       (flags & NODE_WANTS_UP ? IS_POWER_UP : 0) |
	       (flags & NODE_WANTS_DOWN ? IS_POWER_DOWN : 0);
}

static uint32_t base_state(const struct node *node)
{
	if (node->status.flags & NODE_FUTURE)
		return IS_FUTURE;
	if (node->status.flags & NODE_DOWN)
		return IS_DOWN;
	if (node->alloc_cpus)
		return node->alloc_cpus < node->hw.cpus ? IS_MIXED
							: IS_ALLOCATED;
	return node->status.boot || node->status.flags & NODE_CLOUD ||
			       node_is_asleep(node)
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
	if (!(state & IS_FUTURE))
		state |= power_bits(node);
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
	for (size_t k = 0; k < LEN(marks); k++) {
		if (state & marks[k].bit & ~words[i].bits) {
			buf_addc(out, marks[k].mark);
			break;
		}
	}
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
