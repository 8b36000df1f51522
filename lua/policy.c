/* Running a script within its limits of time and memory. */
#include <lualib.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/libm.h"
#include "lua/interface.h"

enum { CLOCK_EVERY_INSTRUCTIONS = 100000 };

static void *allocate(void *arg, void *block, size_t old_size, size_t size)
{
	struct policy *p = arg;
	size_t others = p->bytes - (block ? old_size : 0);

	if (!size) {
		free(block);
		p->bytes = others;
		return NULL;
	}
	if (size > ((size_t)POLICY_MEGABYTES << 20) - others)
		return NULL;
	p->bytes = others + size;
	return xrealloc(block, size);
}

/* A script that blocks, or catches this, is left for its host to kill. */
static void check_clock(lua_State *lua, lua_Debug *where UNUSED)
{
	struct policy *p = policy_of(lua);

	if (clock_ms() < p->deadline_ms)
		return;
	p->exhausted = true;
	luaL_error(lua,
		   "the script took too long, and was stopped after %d seconds",
		   POLICY_SECONDS);
}

/* Calls a C function under the limits. On success its result is on the stack.
 */
static int protect(struct policy *p, lua_CFunction function, void *arg,
		   struct err *err)
{
	int status;

	p->deadline_ms = clock_ms() + POLICY_SECONDS * 1000;
	lua_settop(p->lua, 0);
	lua_pushcfunction(p->lua, function);
	lua_pushlightuserdata(p->lua, arg);
	status = lua_pcall(p->lua, 1, 1, 0);
	p->exhausted |= status == LUA_ERRMEM;
	if (status == LUA_ERRMEM)
		return err_set(
			err,
			"job_submit.lua used more than its %d MB of memory",
			POLICY_MEGABYTES);
	if (status != LUA_OK)
		return err_set(err, "%s",
			       lua_type(p->lua, -1) == LUA_TSTRING
				       ? lua_tostring(p->lua, -1)
				       : "job_submit.lua raised an error");
	return 0;
}

struct source {
	const char *path;
	const struct buf *text;
};

static void search_beside(lua_State *lua, const char *path,
			  const char *variable, const char *pattern)
{
	lua_getglobal(lua, "package");
	lua_getfield(lua, -1, variable);
	lua_pushliteral(lua, ";");
	lua_pushlstring(lua, path, path_base(path) - path);
	lua_pushstring(lua, pattern);
	lua_concat(lua, 4);
	lua_setfield(lua, -2, variable);
	lua_pop(lua, 1);
}

static int run_source(lua_State *lua)
{
	const struct source *source = lua_touserdata(lua, 1);
	const char *all = buf_str(source->text);
	const char *code = str_after(all, "\xef\xbb\xbf") ?: all;

	luaL_openlibs(lua);
	open_slurm(lua);
	search_beside(lua, source->path, "path", "?.lua");
	search_beside(lua, source->path, "cpath", "?.so");
	if (*code == '#')
		code += strcspn(code, "\n");
	if (luaL_loadbufferx(lua, code, source->text->len - (code - all),
			     lua_pushfstring(lua, "@%s", source->path),
			     "t") != LUA_OK)
		return lua_error(lua);
	lua_call(lua, 0, 1);
	if (lua_tonumber(lua, -1) != 0)
		return luaL_error(lua, "%s returned %s when it was loaded",
				  source->path, lua_tostring(lua, -1));
	if (lua_getglobal(lua, "slurm_job_submit") != LUA_TFUNCTION)
		return luaL_error(lua, "%s does not define slurm_job_submit()",
				  source->path);
	return 1;
}

struct policy *policy_load(const char *path, const struct buf *text,
			   policy_ask_fn *ask, void *arg, struct strs *log,
			   struct err *err)
{
	struct policy *p = NEW(struct policy);

	*p = (struct policy){ .ask = ask, .arg = arg, .log = log };
	libm_load();
	p->lua = lua_newstate(allocate, p);
	*(struct policy **)lua_getextraspace(p->lua) = p;
	lua_sethook(p->lua, check_clock, LUA_MASKCOUNT,
		    CLOCK_EVERY_INSTRUCTIONS);
	if (protect(p, run_source, &(struct source){ path, text }, err) == 0) {
		p->log = NULL;
		return p;
	}
	policy_free(p);
	return NULL;
}

void policy_free(struct policy *p)
{
	if (p)
		lua_close(p->lua);
	free(p);
}

static int call_submit(lua_State *lua)
{
	const struct policy_case *c = policy_of(lua)->current;

	forget_cluster(lua);
	lua_getglobal(lua, "slurm_job_submit");
	push_job_desc(lua);
	push_partitions(lua, &c->partitions);
	lua_pushinteger(lua, c->uid);
	lua_call(lua, 3, 1);
	return 1;
}

/* One job's refusal refuses the change for all. */
static int call_modify(lua_State *lua)
{
	const struct policy_case *c = policy_of(lua)->current;

	forget_cluster(lua);
	if (lua_getglobal(lua, "slurm_job_modify") == LUA_TNIL)
		return 0;
	push_jobs(lua, c->jobs);
	for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 2)) {
		lua_pushvalue(lua, -4);
		push_job_desc(lua);
		lua_pushvalue(lua, -3);
		push_partitions(lua, &c->partitions);
		lua_pushinteger(lua, c->uid);
		lua_call(lua, 4, 1);
		if (lua_tonumber(lua, -1) != 0)
			return 1;
	}
	return 0;
}

bool policy_judge(struct policy *p, struct policy_case *c)
{
	struct buf *env = &c->submission->env;
	struct err err;

	p->current = c;
	p->log = &c->log;
	if (protect(p, c->jobs ? call_modify : call_submit, NULL, &err) == 0) {
		lua_Number code = lua_tonumber(p->lua, -1);

		c->code = code >= INT32_MIN && code <= INT32_MAX ? (int32_t)code
								 : -1;
	} else {
		c->code = -1;
		strs_split(&c->notes, err.msg, "\n");
		strs_add(&c->log, err.msg);
	}
	if (p->env_unpacked) {
		buf_cut(env, 0);
		env_pack(env, p->env.v);
	}
	strs_free(&p->env);
	p->env_unpacked = false;
	p->current = NULL;
	p->log = NULL;
	return !p->exhausted;
}
