#include "core/base/tree.h"

/* A twig's address, well mixed, serves as its random height. */
static uint64_t height(const struct twig *twig)
{
	uint64_t x = (uintptr_t)twig * UINT64_C(0x9e3779b97f4a7c15);

	return (x ^ x >> 32) * UINT64_C(0xd6e8feb86659fd93);
}

static struct twig **slot_of(struct tree *t, const struct twig *twig)
{
	return twig->up ? &twig->up->kids[twig->up->kids[1] == twig] : &t->root;
}

/* Rotates the twig into its parent's place. */
static void lift(struct tree *t, struct twig *twig)
{
	struct twig *parent = twig->up;
	bool side = parent->kids[1] == twig;
	struct twig *inner = twig->kids[!side];

	*slot_of(t, parent) = twig;
	twig->up = parent->up;
	twig->kids[!side] = parent;
	parent->up = twig;
	parent->kids[side] = inner;
	if (inner)
		inner->up = parent;
}

void tree_insert(struct tree *t, struct twig *twig, twig_before *before)
{
	struct twig **slot = &t->root;

	*twig = (struct twig){ 0 };
	if (!t->last || !before(twig, t->last)) {
		twig->up = t->last;
		slot = t->last ? &t->last->kids[1] : slot;
		t->last = twig;
	}
	while (*slot) {
		twig->up = *slot;
		slot = &twig->up->kids[!before(twig, twig->up)];
	}
	*slot = twig;
	if (!t->first || slot == &t->first->kids[0])
		t->first = twig;
	while (twig->up && height(twig) > height(twig->up))
		lift(t, twig);
}

/* The one just after it, or else just before. */
static struct twig *neighbour(const struct twig *twig, bool after)
{
	struct twig *near = twig->kids[after];

	if (near) {
		while (near->kids[!after])
			near = near->kids[!after];
		return near;
	}
	while (twig->up && twig->up->kids[after] == twig)
		twig = twig->up;
	return twig->up;
}

struct twig *twig_next(const struct twig *twig)
{
	return neighbour(twig, true);
}

void tree_remove(struct tree *t, struct twig *twig)
{
	struct twig *heir;

	if (!twig->up && t->root != twig)
		return;
	if (t->first == twig)
		t->first = neighbour(twig, true);
	if (t->last == twig)
		t->last = neighbour(twig, false);
	while (twig->kids[0] && twig->kids[1])
		lift(t,
		     twig->kids[height(twig->kids[1]) > height(twig->kids[0])]);
	heir = twig->kids[0] ?: twig->kids[1];
	*slot_of(t, twig) = heir;
	if (heir)
		heir->up = twig->up;
	*twig = (struct twig){ 0 };
}
