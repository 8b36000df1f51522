#include "lua/policy.h"

#include <lauxlib.h>
#include <lualib.h>

#include "core/model/options.h"
#include "core/text/quantity.h"

#define NO_VAL 0xfffffffe

struct policy {
	lua_State *lua;
	struct policy_case *current; /* NULL while the script loads */
};

static struct policy_case *current(lua_State *lua)
{
	return (*(struct policy **)lua_getextraspace(lua))->current;
}

/* slurm.log_user() if the upvalue is true, else slurm.log_info() and its kin.
 */
static int log_line(lua_State *lua)
{
	struct policy_case *c = current(lua);

	lua_getglobal(lua, "string");
	lua_getfield(lua, -1, "format");
	lua_insert(lua, 1);
	lua_pop(lua, 1);
	lua_call(lua, lua_gettop(lua) - 1, 1);
	if (c)
		strs_split(lua_toboolean(lua, lua_upvalueindex(1)) ? &c->notes
								   : &c->log,
			   lua_tostring(lua, -1), "\n");
	return 0;
}

static void set_integer(lua_State *lua, const char *key, lua_Integer value)
{
	lua_pushinteger(lua, value);
	lua_setfield(lua, -2, key);
}

static void open_slurm(lua_State *lua)
{
	static const char *const logs[] = { "log_user", "log_error", "log_info",
					    "log_debug" };

	lua_newtable(lua);
	set_integer(lua, "SUCCESS", 0);
	set_integer(lua, "ERROR", -1);
	set_integer(lua, "FAILURE", -1);
	set_integer(lua, "NO_VAL", NO_VAL);
	set_integer(lua, "INFINITE", INFINITE);
#define F(name, number, text) set_integer(lua, "ESLURM_" #name, number);
	ERR_CODES(F)
#undef F
	for (size_t i = 0; i < LEN(logs); i++) {
		lua_pushboolean(lua, i == 0);
		lua_pushcclosure(lua, log_line, 1);
		lua_setfield(lua, -2, logs[i]);
	}
	lua_setglobal(lua, "slurm");
}

static const struct opt *option_of(const char *key)
{
	for (const struct opt *opt = job_options; opt->name; opt++)
		if (str_eq(opt->key, key))
			return opt;
	return NULL;
}

static void *member_of(const struct policy_case *c, const struct opt *opt)
{
	return (char *)c->submission->spec + opt->offset -
	       offsetof(struct job_opts, spec);
}

static bool is_text(const struct opt *opt)
{
	return opt->type == &type_text || opt->type == &type_hosts;
}

static int desc_get(lua_State *lua)
{
	const struct policy_case *c = current(lua);
	const char *key = luaL_checkstring(lua, 2);
	const struct opt *opt = option_of(key);
	const void *member = opt ? member_of(c, opt) : NULL;

	if (str_eq(key, "user_id"))
		lua_pushinteger(lua, c->uid);
	else if (str_eq(key, "user_name"))
		lua_pushstring(lua, c->user);
	else if (!opt ||
		 (opt->type == &type_memory && !*(const uint64_t *)member))
		lua_pushnil(lua);
	else if (is_text(opt))
		lua_pushstring(lua, *(char *const *)member);
	else if (opt->type == &type_memory)
		lua_pushinteger(lua, (lua_Integer)(*(const uint64_t *)member &
						   ~MEM_ALL));
	else
		lua_pushinteger(lua, *(const uint32_t *)member ?: NO_VAL);
	return 1;
}

static int desc_set(lua_State *lua)
{
	const char *key = luaL_checkstring(lua, 2);
	const struct opt *opt = option_of(key);
	struct err err;

	if (!opt)
		return luaL_error(lua, "job_desc.%s cannot be set", key);
	if (opt->type->parse(opt->type, member_of(current(lua), opt),
			     lua_isnil(lua, 3) ? "" : luaL_checkstring(lua, 3),
			     &err) < 0)
		return luaL_error(lua, "job_desc.%s: %s", key, err.msg);
	return 0;
}

static int call_submit(lua_State *lua)
{
	const struct policy_case *c = current(lua);

	lua_getglobal(lua, "slurm_job_submit");
	lua_newtable(lua);
	luaL_newlib(lua, ((const luaL_Reg[]){ { "__index", desc_get },
					      { "__newindex", desc_set },
					      { NULL, NULL } }));
	lua_setmetatable(lua, -2);
	lua_newtable(lua);
	EACH (const struct partition, p, &c->partitions) {
		lua_newtable(lua);
		lua_pushstring(lua, p->name);
		lua_setfield(lua, -2, "name");
		set_integer(lua, "flag_default", p->is_default);
		set_integer(lua, "max_time", p->max_time);
		lua_setfield(lua, -2, p->name);
	}
	lua_pushinteger(lua, c->uid);
	lua_call(lua, 3, 1);
	return 1;
}

struct policy *policy_load(const char *path, struct err *err)
{
	struct policy *p = NEW(struct policy);

	p->lua = luaL_newstate();
	*(struct policy **)lua_getextraspace(p->lua) = p;
	luaL_openlibs(p->lua);
	open_slurm(p->lua);
	if (luaL_loadfile(p->lua, path) == LUA_OK &&
	    lua_pcall(p->lua, 0, 0, 0) == LUA_OK)
		return p;
	err_set(err, "%s",
		lua_tostring(p->lua, -1) ?: "the script raised an error");
	policy_free(p);
	return NULL;
}

void policy_free(struct policy *p)
{
	if (p)
		lua_close(p->lua);
	free(p);
}

void policy_submit(struct policy *p, struct policy_case *c)
{
	p->current = c;
	lua_pushcfunction(p->lua, call_submit);
	if (lua_pcall(p->lua, 0, 1, 0) == LUA_OK) {
		c->code = (int32_t)lua_tointeger(p->lua, -1);
	} else {
		c->code = -1;
		strs_add(&c->notes,
			 lua_tostring(p->lua, -1)
				 ?: "the site's policy raised an error");
	}
	lua_settop(p->lua, 0);
	p->current = NULL;
}
