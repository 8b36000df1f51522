/* job_desc: the submission that is being judged, with its environment. */
#include "core/model/vars.h"
#include "lua/interface.h"

/* A job_desc that a script has kept is dead between calls. */
static struct policy_case *current(lua_State *lua)
{
	struct policy_case *c = policy_of(lua)->current;

	if (!c)
		luaL_error(lua, "job_desc is only valid while a job is judged");
	return c;
}

static struct strs *environment(lua_State *lua)
{
	struct policy *p = policy_of(lua);

	if (!p->env_unpacked)
		env_unpack(&p->env, &current(lua)->submission->env);
	p->env_unpacked = true;
	return &p->env;
}

static int environment_get(lua_State *lua)
{
	lua_pushstring(lua,
		       env_get(environment(lua), luaL_checkstring(lua, KEY)));
	return 1;
}

static int environment_set(lua_State *lua)
{
	const char *name = luaL_checkstring(lua, KEY);

	luaL_argcheck(lua, *name && !strchr(name, '='), KEY,
		      "not a variable's name");
	if (lua_isnil(lua, VALUE))
		env_unset(environment(lua), name);
	else
		env_set(environment(lua), name, "%s",
			luaL_checkstring(lua, VALUE));
	return 0;
}

static int environment_pairs(lua_State *lua)
{
	lua_getglobal(lua, "next");
	lua_newtable(lua);
	EACH (const char, var, environment(lua)) {
		size_t n = strcspn(var, "=");

		lua_pushlstring(lua, var, n);
		lua_pushstring(lua, var + n + (var[n] == '='));
		lua_settable(lua, -3);
	}
	return 2;
}

static int desc_get(lua_State *lua)
{
	static const luaL_Reg environment_methods[] = {
		{ "__index", environment_get },
		{ "__newindex", environment_set },
		{ "__pairs", environment_pairs },
		{ 0 },
	};
	const struct policy_case *c = current(lua);
	const struct buf *script = &c->submission->script;
	const char *key = luaL_checkstring(lua, KEY);

	if (str_eq(key, "user_id"))
		lua_pushinteger(lua, c->uid);
	else if (str_eq(key, "group_id"))
		lua_pushinteger(lua, c->gid);
	else if (str_eq(key, "user_name"))
		lua_pushstring(lua, c->user);
	else if (str_eq(key, "default_account"))
		lua_pushstring(lua, c->default_account);
	else if (str_eq(key, "default_qos"))
		lua_pushstring(lua, c->default_qos);
	else if (str_eq(key, "script"))
		lua_pushstring(lua, script->len ? script->p : NULL);
	else if (str_eq(key, "environment"))
		push_proxy(lua, environment_methods);
	else
		push_spec_value(lua, c->submission->spec, key);
	return 1;
}

static int desc_set(lua_State *lua)
{
	struct policy_case *c = current(lua);
	struct submission *s = c->submission;
	const char *key = luaL_checkstring(lua, KEY);

	if (str_eq(key, "script")) {
		const char *text = luaL_checkstring(lua, VALUE);

		buf_cut(&s->script, 0);
		buf_adds(&s->script, text);
	} else if (!set_spec_value(lua, s->spec, key)) {
		/* As in Slurm, this is the site's mistake and not the user's.
		 */
		strs_give(
			&c->log,
			xasprintf(
				"job_desc.%s cannot be set, and was left as it is",
				key));
	}
	return 0;
}

void push_job_desc(lua_State *lua)
{
	static const luaL_Reg methods[] = { { "__index", desc_get },
					    { "__newindex", desc_set },
					    { 0 } };

	push_proxy(lua, methods);
}
