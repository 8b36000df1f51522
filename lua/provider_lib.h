/* lua/provider_lib.h - the table `sluice`, as providers' modules have it.
 * docs/providers.md describes each function.
 */
#pragma once

#include <lauxlib.h>

/* In the registry: a list of texts that no argument may contain. */
#define SECRETS "sluice.secrets"

extern const luaL_Reg provider_programs[], provider_files[], provider_json[];

/* A descriptor of a file in memory with that content; raises errors. */
int memory_file(lua_State *lua, const char *text, size_t len);
