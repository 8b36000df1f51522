#include "exec/agent/dynamic.h"

#include "core/text/conffile.h"
#include "exec/agent/hardware.h"

static int apply(struct node *node, const char *keys, struct err *err)
{
	struct conf_line line = { 0 };
	int rc = conffile_split(keys ?: "", &line, err);
	bool per_board = false;

	for (uint32_t i = 0; rc == 0 && i < line.keys.n; i++) {
		per_board |= str_ieq(line.keys.v[i], "SocketsPerBoard");
		rc = setting_apply(node_settings, node, line.keys.v[i],
				   line.values.v[i], err);
		if (rc > 0)
			rc = err_set(err, "%s is not honoured here",
				     line.keys.v[i]);
	}
	if (per_board)
		node->hw.sockets *= MAX(node->hw.boards, 1);
	strs_free(&line.keys);
	strs_free(&line.values);
	if (rc == 0 && node->status.flags & ~NODE_OFFERED_FLAGS)
		return err_set(
			err,
			"a node that registers itself can start as DOWN, DRAIN or FAIL, or be in use");
	return rc;
}

/* Any count of CPUs or their parts stands for all of them. */
static void fill_in(struct hardware *hw, struct hardware found)
{
	if (hw->cpus || hw->boards || hw->sockets || hw->cores || hw->threads)
		found = (struct hardware){ .mem = found.mem };
	wire_merge(hardware_schema, &found, hw);
	wire_clear(hardware_schema, hw);
	*hw = found;
}

struct node *dynamic_node(const char *name, const char *keys, struct err *err)
{
	struct node *node = NEW(struct node);
	struct hardware found;

	node->name = xstrdup(name);
	node->hostname = short_hostname();
	if (apply(node, keys, err) < 0 || hardware_to_offer(&found, err) < 0) {
		node_free(node);
		return NULL;
	}
	fill_in(&node->hw, found);
	node->addr = node->addr ?: xstrdup(node->hostname);
	if (hardware_complete(&node->hw, err) == 0)
		return node;
	node_free(node);
	return NULL;
}
