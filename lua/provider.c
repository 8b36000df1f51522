#include "lua/provider.h"

#include <lualib.h>

#include "core/base/embed.h"
#include "core/os/libm.h"
#include "core/os/process.h"
#include "lua/provider_lib.h"

EMBED_FILE(order_lua, "lua/providers/order.lua");
EMBED_FILE(boot_lua, "lua/providers/boot.lua");
EMBED_FILE(local_lua, "lua/providers/local.lua");
EMBED_FILE(gce_lua, "lua/providers/gce.lua");
EMBED_FILE(azure_lua, "lua/providers/azure.lua");

/* Each can be had by require("sluice.NAME"). */
static const struct {
	const char *name, *source;
} modules[] = {
	{ "order", order_lua }, { "boot", boot_lua },	{ "local", local_lua },
	{ "gce", gce_lua },	{ "azure", azure_lua },
};

const char *provider_source(const char *name)
{
	for (size_t i = 0; i < LEN(modules); i++)
		if (str_eq(modules[i].name, name))
			return modules[i].source;
	return NULL;
}

static void open_sluice(lua_State *lua, const char *folder)
{
	char *self = process_self();

	lua_newtable(lua);
	luaL_setfuncs(lua, provider_programs, 0);
	luaL_setfuncs(lua, provider_files, 0);
	luaL_setfuncs(lua, provider_json, 0);
	lua_pushstring(lua, self);
	lua_setfield(lua, -2, "program");
	lua_pushstring(lua, folder);
	lua_setfield(lua, -2, "folder");
	lua_setglobal(lua, "sluice");
	free(self);
	luaL_getsubtable(lua, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
	for (size_t i = 0; i < LEN(modules); i++) {
		const char *name =
			lua_pushfstring(lua, "=sluice.%s", modules[i].name);

		if (luaL_loadbuffer(lua, modules[i].source,
				    strlen(modules[i].source), name) != LUA_OK)
			lua_error(lua);
		lua_setfield(lua, -3, name + 1);
		lua_pop(lua, 1);
	}
	lua_pop(lua, 1);
}

static void push_record(lua_State *lua, schema_fn *schema, const void *record);

static void push_number(lua_State *lua, uint64_t number)
{
	if (number)
		lua_pushinteger(lua, (lua_Integer)number);
	else
		lua_pushnil(lua);
}

/* What was not given is nil, but a list is always a table. */
static void push_member(lua_State *lua, const struct member *m, const void *at)
{
	lua_Integer n = 0;

	switch (m->kind) {
	case W_BOOL:
		lua_pushboolean(lua, *(const bool *)at);
		break;
	case W_U32:
		push_number(lua, *(const uint32_t *)at);
		break;
	case W_U64:
		push_number(lua, *(const uint64_t *)at);
		break;
	case W_REAL:
		if (*(const double *)at > 0)
			lua_pushnumber(lua, *(const double *)at);
		else
			lua_pushnil(lua);
		break;
	case W_STR:
		lua_pushstring(lua, *(char *const *)at);
		break;
	case W_STRS:
		lua_newtable(lua);
		EACH (const char, text, (const struct strs *)at) {
			lua_pushstring(lua, text);
			lua_rawseti(lua, -2, ++n);
		}
		break;
	case W_LIST:
		lua_newtable(lua);
		EACH (const void, item, (const struct vec *)at) {
			push_record(lua, m->schema, item);
			lua_rawseti(lua, -2, ++n);
		}
		break;
	case W_EMBED:
		push_record(lua, m->schema, at);
		break;
	default:
		lua_pushnil(lua);
	}
}

static void push_record(lua_State *lua, schema_fn *schema, const void *record)
{
	const struct schema *s = schema();

	lua_newtable(lua);
	for (size_t i = 0; i < s->n; i++) {
		push_member(lua, &s->members[i],
			    (const char *)record + s->members[i].offset);
		lua_setfield(lua, -2, s->members[i].name);
	}
}

static void push_set(lua_State *lua, const struct cloud_set *set)
{
	push_record(lua, cloud_set_schema, set);
	lua_pushboolean(lua, set->placement == SET_COMPACT);
	lua_setfield(lua, -2, "compact");
	lua_pushboolean(lua, set->on_idle == IDLE_DEALLOCATE);
	lua_setfield(lua, -2, "deallocate");
}

static void push_order(lua_State *lua, const struct provider_order *order)
{
	lua_Integer n = 0;

	push_record(lua, provider_order_schema, order);
	lua_pushstring(lua, provider_verbs[order->verb]);
	lua_setfield(lua, -2, "verb");
	push_set(lua, order->set);
	lua_setfield(lua, -2, "set");
	luaL_getsubtable(lua, LUA_REGISTRYINDEX, SECRETS);
	EACH (const struct vm, vm, &order->machines) {
		if (vm->token && *vm->token) {
			lua_pushstring(lua, vm->token);
			lua_rawseti(lua, -2, ++n);
		}
	}
	lua_pop(lua, 1);
}

struct errand {
	const struct provider_order *order;
	const char *folder, *function;
	struct provider_result *result;
	struct strs *warnings;
};

/* Calls a function of order.lua, and leaves its result on the stack. */
static const struct errand *ask(lua_State *lua)
{
	const struct errand *e = lua_touserdata(lua, 1);

	luaL_openlibs(lua);
	open_sluice(lua, e->folder);
	lua_getglobal(lua, "require");
	lua_pushliteral(lua, "sluice.order");
	lua_call(lua, 1, 1);
	lua_getfield(lua, -1, e->function);
	push_order(lua, e->order);
	lua_call(lua, 1, 1);
	return e;
}

static char *get_text(lua_State *lua, const char *key)
{
	char *text;

	lua_getfield(lua, -1, key);
	text = xstrdup(lua_tostring(lua, -1));
	lua_pop(lua, 1);
	return text;
}

static uint8_t get_choice(lua_State *lua, const char *key,
			  const char *const *names)
{
	uint8_t i = 0;

	if (lua_getfield(lua, -1, key) != LUA_TNIL)
		while (names[i] && !str_eq(names[i], lua_tostring(lua, -1)))
			i++;
	if (!names[i])
		luaL_error(lua, "the provider gave \"%s\" as a %s",
			   luaL_tolstring(lua, -1, NULL), key);
	lua_pop(lua, 1);
	return i;
}

static int get_result(lua_State *lua)
{
	struct provider_result *result = ask(lua)->result;

	result->fault = get_choice(lua, "fault", vm_faults);
	result->message = get_text(lua, "message");
	for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
		struct vm *vm = NEW(struct vm);

		vec_add(&result->machines, vm);
		vm->name = get_text(lua, "name");
		vm->zone = get_text(lua, "zone");
		vm->message = get_text(lua, "message");
		vm->state = get_choice(lua, "state", vm_states);
		vm->fault = get_choice(lua, "fault", vm_faults);
		lua_pop(lua, 1);
	}
	return 0;
}

static int get_warnings(lua_State *lua)
{
	struct strs *warnings = ask(lua)->warnings;

	for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) == LUA_TSTRING; i++) {
		strs_add(warnings, lua_tostring(lua, -1));
		lua_pop(lua, 1);
	}
	return 0;
}

static int run(lua_CFunction function, struct errand *e, struct err *err)
{
	lua_State *lua = luaL_newstate();
	int rc = 0;

	libm_load();
	lua_pushcfunction(lua, function);
	lua_pushlightuserdata(lua, e);
	if (lua_pcall(lua, 1, 0, 0) != LUA_OK)
		rc = err_set(err, "%s",
			     lua_tostring(lua, -1)
				     ?: "the provider raised an error");
	lua_close(lua);
	return rc;
}

void provider_carry_out(const struct provider_order *order, const char *folder,
			struct provider_result *result)
{
	struct err err;

	if (run(get_result,
		&(struct errand){ order, folder, "carry_out", result },
		&err) == 0)
		return;
	wire_clear(provider_result_schema, result);
	result->fault = FAULT_OTHER;
	result->message = xstrdup(err.msg);
	EACH (const struct vm, asked, &order->machines) {
		struct vm vm = { asked->name, .fault = FAULT_OTHER,
				 .message = err.msg };

		vec_add(&result->machines, wire_dup(vm_schema, &vm));
	}
}

int provider_check(const struct cloud_set *set, const char *folder,
		   struct strs *warnings, struct err *err)
{
	struct provider_order order = { .set = (struct cloud_set *)set };

	if (run(get_warnings,
		&(struct errand){ &order, folder, "check",
				  .warnings = warnings },
		err) < 0)
		return err_wrap(err, "node set %s", set->name);
	return 0;
}
