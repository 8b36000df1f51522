/* core/model/pools.h - a node's generic resources.
 *
 * Each item of its Gres= is a pool. A pool of GPUs, or of anything that has
 * files, is made of devices, which are numbered among those of their name. A
 * pool of slices (shards) divides the node's GPUs: a job's slices come from one
 * GPU, and that GPU is then not given out whole.
 */
#pragma once

#include "core/model/node.h"

enum { NODE_DEVICES_MAX = 1024 };

/* Which of the *_VISIBLE_DEVICES variables name a GPU. */
enum gpu_env {
	ENV_NVIDIA = 1,
	ENV_AMD = 2,
	ENV_INTEL = 4,
	ENV_OPENCL = 8,
	ENV_NONE = 16,
	ENV_ALL = ENV_NONE - 1
};

/* Sets those variables to the list, or with NULL removes them. */
void gpu_env_set(struct strs *vars, uint8_t env, const char *list);

#define DEVICE(F) \
	F(1, STR, name) \
	F(2, STR, type) \
	F(3, STRS, files) \
	F(4, BITS, cores) /* those near it; none if that is not known */ \
	F(5, U8, env) /* enum gpu_env; zero is all */ \
	F(6, U32, index)

struct device {
	MEMBERS(DEVICE)
	/* In the controller: */
	uint32_t jobs; /* that hold it whole */
	uint64_t slices, slices_used;
};
DECLARE(device)

struct pool {
	struct gres gres;
	char *label; /* gres/gpu:a100 */
	struct vec devices; /* for slices, the GPUs that it divides */
	bool sliced;
};

static inline struct pool *pool_at(const struct node *node, uint32_t i)
{
	return node->pools.v[i];
}

/* Whether it meets a request for that name and, unless it is NULL, type. */
bool pool_is(const struct pool *pool, const char *name, const char *type);
/* The index of the pool that the amount is from; -1 if it has gone. */
int pool_of(const struct node *node, const struct amount *amount);
void pools_book(struct node *node, const struct amount *amount, int sign);

/* Makes the pools from the node's Gres= and its list of devices, which may be
 * empty. What its jobs hold stays booked. */
int pools_build(struct node *node, struct err *err);
void pools_free(struct node *node);
/* The node's CPUs, memory and generic resources: all, or those in use. */
void node_tres(const struct node *node, bool used, struct tres *tres);
