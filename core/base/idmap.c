#include "core/base/idmap.h"

enum { BITS = 5, FAN = 1 << BITS };

struct idmap_node {
	uint32_t used; /* a bit for each slot */
	void *slots[FAN];
};

static bool covers(const struct idmap *m, uint64_t id)
{
	return m->root && id >> m->shift < FAN;
}

void *idmap_get(const struct idmap *m, uint32_t id)
{
	struct idmap_node *node = covers(m, id) ? m->root : NULL;

	for (int shift = (int)m->shift; node && shift >= 0; shift -= BITS)
		node = node->slots[id >> shift & (FAN - 1)];
	return node;
}

void idmap_put(struct idmap *m, uint32_t id, void *value)
{
	struct idmap_node *node;

	if (!m->root) {
		m->root = NEW(struct idmap_node);
		for (m->shift = 0; !covers(m, id);)
			m->shift += BITS;
	}
	while (!covers(m, id)) {
		node = NEW(struct idmap_node);
		node->used = 1;
		node->slots[0] = m->root;
		m->root = node;
		m->shift += BITS;
	}
	node = m->root;
	for (uint32_t shift = m->shift;; shift -= BITS) {
		uint32_t i = id >> shift & (FAN - 1);

		node->used |= 1U << i;
		if (shift == 0) {
			m->n += !node->slots[i];
			node->slots[i] = value;
			return;
		}
		if (!node->slots[i])
			node->slots[i] = NEW(struct idmap_node);
		node = node->slots[i];
	}
}

/* Removes an id that is there; true if that emptied and freed the node. */
static bool remove_from(struct idmap_node *node, uint32_t shift, uint32_t id)
{
	uint32_t i = id >> shift & (FAN - 1);

	if (shift == 0 || remove_from(node->slots[i], shift - BITS, id)) {
		node->slots[i] = NULL;
		node->used &= ~(1U << i);
	}
	if (node->used)
		return false;
	free(node);
	return true;
}

void idmap_del(struct idmap *m, uint32_t id)
{
	if (!idmap_get(m, id))
		return;
	m->n--;
	if (remove_from(m->root, m->shift, id))
		m->root = NULL;
}

static void *next_in(const struct idmap_node *node, uint32_t shift,
		     uint64_t *id)
{
	uint64_t base = *id >> shift >> BITS << BITS;
	uint32_t first = *id >> shift & (FAN - 1);

	for (uint32_t left = node->used >> first << first; left;
	     left &= left - 1) {
		uint32_t i = __builtin_ctz(left);
		void *found;

		if (i != first)
			*id = (base + i) << shift;
		found = shift ? next_in(node->slots[i], shift - BITS, id)
			      : node->slots[i];
		if (found)
			return found;
	}
	return NULL;
}

void *idmap_next(const struct idmap *m, uint64_t *id)
{
	return covers(m, *id) ? next_in(m->root, m->shift, id) : NULL;
}

static void free_node(struct idmap_node *node, uint32_t shift)
{
	for (int i = 0; node && shift && i < FAN; i++)
		free_node(node->slots[i], shift - BITS);
	free(node);
}

void idmap_free(struct idmap *m)
{
	free_node(m->root, m->shift);
	*m = (struct idmap){ 0 };
}
