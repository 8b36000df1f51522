/* sluice.from_json() and sluice.to_json(). Null is nil. */
#include <jansson.h>

#include "core/base/mem.h"
#include "lua/provider_lib.h"

enum { DEPTH_MAX = 64, SLOTS = 4 * DEPTH_MAX };

static void push_json(lua_State *lua, json_t *json, int depth)
{
	const char *key;
	json_t *item;
	size_t i;

	switch (depth < DEPTH_MAX ? json_typeof(json) : JSON_NULL) {
	case JSON_OBJECT:
		lua_newtable(lua);
		json_object_foreach (json, key, item) {
			push_json(lua, item, depth + 1);
			lua_setfield(lua, -2, key);
		}
		break;
	case JSON_ARRAY:
		lua_newtable(lua);
		json_array_foreach (json, i, item) {
			push_json(lua, item, depth + 1);
			lua_rawseti(lua, -2, (lua_Integer)i + 1);
		}
		break;
	case JSON_STRING:
		lua_pushstring(lua, json_string_value(json));
		break;
	case JSON_INTEGER:
		lua_pushinteger(lua, json_integer_value(json));
		break;
	case JSON_REAL:
		lua_pushnumber(lua, json_real_value(json));
		break;
	case JSON_TRUE:
	case JSON_FALSE:
		lua_pushboolean(lua, json_is_true(json));
		break;
	default:
		lua_pushnil(lua);
	}
}

static int from_json(lua_State *lua)
{
	size_t len;
	const char *text = luaL_checklstring(lua, 1, &len);
	json_error_t error;
	json_t *json;

	luaL_checkstack(lua, SLOTS, NULL);
	json = json_loadb(text, len, 0, &error);
	if (!json) {
		lua_pushnil(lua);
		lua_pushstring(lua, error.text);
		return 2;
	}
	push_json(lua, json, 0);
	json_decref(json);
	return 1;
}

static json_t *make_json(lua_State *lua, int depth);

/* A table with a first item is an array; any other is an object. */
static json_t *make_container(lua_State *lua, int depth)
{
	lua_Integer n = (lua_Integer)lua_rawlen(lua, -1);
	json_t *json = n ? json_array() : json_object();
	int rc = 0;

	for (lua_Integer i = 1; i <= n; i++) {
		lua_rawgeti(lua, -1, i);
		rc |= json_array_append_new(json, make_json(lua, depth));
		lua_pop(lua, 1);
	}
	if (!n)
		for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
			rc |= rc || lua_type(lua, -2) != LUA_TSTRING ||
			      json_object_set_new(json, lua_tostring(lua, -2),
						  make_json(lua, depth));
	if (rc == 0)
		return json;
	json_decref(json);
	return NULL;
}

/* Of the value on top; NULL if JSON has no form for it. */
static json_t *make_json(lua_State *lua, int depth)
{
	switch (depth < DEPTH_MAX ? lua_type(lua, -1) : LUA_TNONE) {
	case LUA_TTABLE:
		return make_container(lua, depth + 1);
	case LUA_TSTRING:
		return json_string(lua_tostring(lua, -1));
	case LUA_TNUMBER:
		return lua_isinteger(lua, -1)
			       ? json_integer(lua_tointeger(lua, -1))
			       : json_real(lua_tonumber(lua, -1));
	case LUA_TBOOLEAN:
		return json_boolean(lua_toboolean(lua, -1));
	default:
		return NULL;
	}
}

static int to_json(lua_State *lua)
{
	json_t *json;
	char *text;

	luaL_checkstack(lua, SLOTS, NULL);
	lua_settop(lua, 1);
	json = make_json(lua, 0);
	text = json ? json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS |
					       JSON_ENCODE_ANY)
		    : NULL;
	json_decref(json);
	if (!text)
		luaL_error(lua, "that cannot be written as JSON");
	lua_pushstring(lua, text);
	free(text);
	return 1;
}

const luaL_Reg provider_json[] = {
	{ "from_json", from_json },
	{ "to_json", to_json },
	{ 0 },
};
