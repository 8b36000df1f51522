/* core/base/tree.h - an intrusive ordered set (a treap). Zero is empty.
 *
 * Only insertion compares, so an item can be removed after its key has changed.
 * Use OWNER() to get from a twig to its item.
 */
#pragma once

#include "core/base/mem.h"

struct twig {
	struct twig *up, *kids[2];
};

struct tree {
	struct twig *root, *first, *last; /* NULL when empty */
};

typedef bool twig_before(const struct twig *a, const struct twig *b);

/* It goes after its equals. Adding a new last one is quickest. */
void tree_insert(struct tree *t, struct twig *twig, twig_before *before);
void tree_remove(struct tree *t, struct twig *twig); /* if it is there */
struct twig *twig_next(const struct twig *twig); /* NULL after the last */
