/* lua/interface.h - Slurm's Lua interface, as the files here share it. */
#pragma once

#include <lauxlib.h>

#include "lua/policy.h"

/* What a number that was not given reads as, by its width in Slurm. */
#define NO_VAL16 0xfffe
#define NO_VAL 0xfffffffe
#define NICE_OFFSET INT64_C(0x80000000)
/* Sixty-four bits do not fit Lua's integers, so these two are floats. */
#define NO_VAL64 0x1p64
#define MEM_PER_CPU 0x1p63

enum { KEY = 2, VALUE = 3 }; /* on the stack of __index and __newindex */

struct policy {
	lua_State *lua;
	policy_ask_fn *ask;
	void *arg;
	size_t bytes;
	int64_t deadline_ms;
	bool exhausted;

	struct strs *log;
	struct policy_case *current; /* NULL while the script loads */
	struct strs env; /* the submission's, once the script has looked */
	bool env_unpacked;
};

static inline struct policy *policy_of(lua_State *lua)
{
	return *(struct policy **)lua_getextraspace(lua);
}

/* Pushes an empty table that has these metamethods. */
void push_proxy(lua_State *lua, const luaL_Reg *methods);

/* slurm_table.c: the global `slurm`, part_list and job_rec */
void open_slurm(lua_State *lua);
void forget_cluster(lua_State *lua); /* what the last call looked up */
void push_partitions(lua_State *lua, const struct vec *partitions);
/* A table of the jobs that the filter chooses, by their ids as text. */
void push_jobs(lua_State *lua, const struct filter *filter);

/* job_desc.c */
void push_job_desc(lua_State *lua);

/* spec_keys.c */
/* Pushes what the key reads as in a spec; nil for a key that is not known. */
void push_spec_value(lua_State *lua, const struct spec *spec, const char *key);
/* Stores VALUE; false if the key cannot be set. */
bool set_spec_value(lua_State *lua, struct spec *spec, const char *key);
