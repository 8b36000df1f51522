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
	while (*slot) {
		twig->up = *slot;
		slot = &twig->up->kids[!before(twig, twig->up)];
	}
	*slot = twig;
	while (twig->up && height(twig) > height(twig->up))
		lift(t, twig);
}

void tree_remove(struct tree *t, struct twig *twig)
{
	struct twig *heir;

	if (!twig->up && t->root != twig)
		return;
	while (twig->kids[0] && twig->kids[1])
		lift(t,
		     twig->kids[height(twig->kids[1]) > height(twig->kids[0])]);
	heir = twig->kids[0] ?: twig->kids[1];
	*slot_of(t, twig) = heir;
	if (heir)
		heir->up = twig->up;
	*twig = (struct twig){ 0 };
}

static struct twig *leftmost(struct twig *twig)
{
	while (twig && twig->kids[0])
		twig = twig->kids[0];
	return twig;
}

struct twig *tree_first(const struct tree *t)
{
	return leftmost(t->root);
}

struct twig *twig_next(const struct twig *twig)
{
	if (twig->kids[1])
		return leftmost(twig->kids[1]);
	while (twig->up && twig->up->kids[1] == twig)
		twig = twig->up;
	return twig->up;
}
