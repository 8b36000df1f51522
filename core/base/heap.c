#include "core/base/heap.h"

static uint32_t *place_of(const struct heap *h, void *item)
{
	return (uint32_t *)((char *)item + h->place);
}

static void set(struct heap *h, uint32_t i, void *item)
{
	h->items.v[i] = item;
	*place_of(h, item) = i + 1;
}

/* Puts the item into the hole at i, or wherever from there it belongs. */
static void settle(struct heap *h, uint32_t i, void *item)
{
	void **v = h->items.v;

	for (; i && h->before(item, v[(i - 1) / 2]); i = (i - 1) / 2)
		set(h, i, v[(i - 1) / 2]);
	for (uint32_t child; (child = 2 * i + 1) < h->items.n; i = child) {
		if (child + 1 < h->items.n && h->before(v[child + 1], v[child]))
			child++;
		if (!h->before(v[child], item))
			break;
		set(h, i, v[child]);
	}
	set(h, i, item);
}

void *heap_top(const struct heap *h)
{
	return h->items.n ? h->items.v[0] : NULL;
}

void heap_put(struct heap *h, void *item)
{
	uint32_t place = *place_of(h, item);

	if (!place) {
		vec_add(&h->items, item);
		place = h->items.n;
	}
	settle(h, place - 1, item);
}

void heap_remove(struct heap *h, void *item)
{
	uint32_t place = *place_of(h, item);
	void *last;

	if (!place)
		return;
	*place_of(h, item) = 0;
	last = h->items.v[--h->items.n];
	if (last != item)
		settle(h, place - 1, last);
}

void *heap_pop(struct heap *h)
{
	void *top = heap_top(h);

	if (top)
		heap_remove(h, top);
	return top;
}
