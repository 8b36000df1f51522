/* core/model/distribution.h - --distribution: which ranks go where. */
#pragma once

#include "core/text/value.h"

enum spread {
	SPREAD_DEFAULT,
	SPREAD_BLOCK,
	SPREAD_CYCLIC,
	SPREAD_PLANE,
	SPREAD_ARBITRARY,
	SPREAD_FCYCLIC
};

struct distribution {
	enum spread nodes, sockets, cores;
	uint32_t plane; /* ranks that go to a node at a time */
	bool pack; /* fill a node before the next */
};

/* NULL gives the default. */
int distribution_parse(const char *text, struct distribution *d,
		       struct err *err);

extern const struct type type_distribution; /* char *, checked */
