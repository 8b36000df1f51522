/* A spec under Slurm's names and conventions for numbers.
 *
 * Most keys are those of the option table. The rest are rows here.
 */

#include "core/model/options.h"
#include "core/model/vars.h"
#include "core/text/quantity.h"
#include "lua/interface.h"

/* Where they are not given, these read as NO_VAL16. */
#define NARROW_KEYS \
	"cpus_per_task,ntasks_per_node,ntasks_per_socket,ntasks_per_core,ntasks_per_board,ntasks_per_tres,sockets_per_node,cores_per_socket,threads_per_core,pn_min_cpus,core_spec,plane_size"

/* Scripts store floats from `/`, and numbers as text. Zero for "not given". */
static uint64_t number_value(lua_State *lua, lua_Number most)
{
	lua_Number n = lua_isnil(lua, VALUE) ? 0 : luaL_checknumber(lua, VALUE);

	if (n == NO_VAL || n == NO_VAL64 ||
	    (n == NO_VAL16 &&
	     list_has(NARROW_KEYS ",shared,requeue", lua_tostring(lua, KEY))))
		return 0;
	if (!(n >= 0 && n <= most))
		luaL_error(lua, "job_desc.%s cannot be %f",
			   lua_tostring(lua, KEY), n);
	return (uint64_t)n;
}

static bool is_zero(lua_State *lua)
{
	return !lua_isnil(lua, VALUE) && luaL_checknumber(lua, VALUE) == 0;
}

static void push_count(lua_State *lua, uint32_t count, const char *key)
{
	lua_pushinteger(lua, count
				     ?: list_has(NARROW_KEYS, key) ? NO_VAL16
								   : NO_VAL);
}

static void push_megabytes(lua_State *lua, uint64_t megabytes)
{
	if (megabytes)
		lua_pushinteger(lua, (lua_Integer)(megabytes & ~MEM_ALL));
	else
		lua_pushnil(lua);
}

#define GET(name) \
	static void get_##name(lua_State *lua, const struct spec *spec)
#define SET(name) static void set_##name(lua_State *lua, struct spec *spec)

GET(min_nodes)
{
	push_count(lua, spec->nodes.min, NULL);
}

SET(min_nodes)
{
	spec->nodes.min = number_value(lua, INT32_MAX);
	if (spec->nodes.max)
		spec->nodes.max = MAX(spec->nodes.max, spec->nodes.min);
}

GET(max_nodes)
{
	push_count(lua, spec->nodes.max, NULL);
}

SET(max_nodes)
{
	spec->nodes.max = number_value(lua, INFINITE) % INFINITE;
}

GET(min_cpus)
{
	lua_pushinteger(lua, (lua_Integer)spec_min_tasks(spec) *
				     MAX(spec->cpus_per_task, 1));
}

/* It follows from the tasks, so more of it takes more of them. */
SET(min_cpus)
{
	uint32_t tasks = DIV_UP(number_value(lua, INT32_MAX),
				MAX(spec->cpus_per_task, 1));

	if (tasks > spec_min_tasks(spec))
		spec->ntasks = tasks;
}

GET(shared)
{
	lua_pushinteger(lua, spec->exclusive == EXCLUSIVE_NODE	 ? 0
			     : spec->exclusive == EXCLUSIVE_USER ? 2
			     : spec->oversubscribe		 ? 1
								 : NO_VAL16);
}

SET(shared)
{
	spec->oversubscribe =
		!is_zero(lua) && number_value(lua, UINT16_MAX) == 1;
	spec->exclusive = is_zero(lua)			       ? EXCLUSIVE_NODE
			  : number_value(lua, UINT16_MAX) == 2 ? EXCLUSIVE_USER
							       : EXCLUSIVE_NO;
}

GET(requeue)
{
	lua_pushinteger(lua, spec->requeue ? spec->requeue == YES : NO_VAL16);
}

SET(requeue)
{
	spec->requeue = is_zero(lua)			? NO
			: number_value(lua, UINT16_MAX) ? YES
							: UNSET;
}

GET(priority)
{
	lua_pushinteger(lua, spec->hold ? 0 : spec->priority ?: NO_VAL);
}

SET(priority)
{
	spec->hold = is_zero(lua);
	spec->priority = number_value(lua, UINT32_MAX);
}

GET(nice)
{
	lua_pushinteger(lua, spec->nice ? spec->nice + NICE_OFFSET : NO_VAL);
}

SET(nice)
{
	int64_t shifted = (int64_t)number_value(lua, UINT32_MAX);

	spec->nice = shifted ? (int32_t)(shifted - NICE_OFFSET) : 0;
}

GET(mem_per_node)
{
	push_megabytes(lua, spec->mem_per_node);
}

GET(mem_per_cpu)
{
	push_megabytes(lua, spec->mem_per_cpu);
}

/* In Slurm the two are one member, so setting either replaces the other. */
static void set_memory(lua_State *lua, uint64_t *chosen, uint64_t *other)
{
	*chosen = is_zero(lua) ? MEM_ALL : number_value(lua, 0x1p40);
	if (*chosen)
		*other = 0;
}

SET(mem_per_node)
{
	set_memory(lua, &spec->mem_per_node, &spec->mem_per_cpu);
}

SET(mem_per_cpu)
{
	set_memory(lua, &spec->mem_per_cpu, &spec->mem_per_node);
}

GET(memory)
{
	if (spec->mem_per_node)
		push_megabytes(lua, spec->mem_per_node);
	else
		lua_pushnumber(lua,
			       spec->mem_per_cpu
				       ? MEM_PER_CPU +
						 (lua_Number)spec->mem_per_cpu
				       : NO_VAL64);
}

SET(memory_either)
{
	lua_Number n = luaL_optnumber(lua, VALUE, NO_VAL64);

	/* A float that large has lost its megabytes. */
	if (n >= MEM_PER_CPU && n != NO_VAL64 &&
	    n != MEM_PER_CPU + (lua_Number)spec->mem_per_cpu)
		luaL_error(
			lua,
			"set job_desc.min_mem_per_cpu for memory by the CPU");
	if (n == NO_VAL64)
		spec->mem_per_node = spec->mem_per_cpu = 0;
	else if (n < MEM_PER_CPU)
		set_mem_per_node(lua, spec);
}

static void push_per_gpu(lua_State *lua, uint64_t amount)
{
	if (amount)
		lua_pushfstring(lua, "gres/gpu:%I", (lua_Integer)amount);
	else
		lua_pushnil(lua);
}

/* From gres/gpu:N, or gres:gpu:N as older policies write it. */
static uint64_t per_gpu_value(lua_State *lua)
{
	const char *text = luaL_optstring(lua, VALUE, ""),
		   *amount = strrchr(text, ':');

	lua_pushstring(lua, amount ? amount + 1 : *text ? text : NULL);
	lua_replace(lua, VALUE);
	return number_value(lua, INT32_MAX);
}

GET(mem_per_tres)
{
	push_per_gpu(lua, spec->mem_per_gpu);
}

SET(mem_per_tres)
{
	spec->mem_per_gpu = per_gpu_value(lua);
}

GET(cpus_per_tres)
{
	push_per_gpu(lua, spec->cpus_per_gpu);
}

SET(cpus_per_tres)
{
	spec->cpus_per_gpu = per_gpu_value(lua);
}

/* This one alone has "=" before each count. */
GET(tres_per_task)
{
	char *text = xstrdup(spec->tres_per_task);

	for (char *p = text; p && (p = strchr(p, ':')); p++)
		if (strspn(p + 1, "0123456789") == strcspn(p + 1, ","))
			*p = '=';
	lua_pushstring(lua, text);
	free(text);
}

SET(tres_per_task)
{
	const char *text = luaL_optstring(lua, VALUE, "");

	str_set(&spec->tres_per_task, *text ? text : NULL);
	for (char *p = spec->tres_per_task; p && (p = strchr(p, '='));)
		*p = ':';
}

GET(argc)
{
	lua_pushinteger(lua, spec->argv.n);
}

GET(argv)
{
	lua_newtable(lua);
	for (uint32_t i = 0; i < spec->argv.n; i++) {
		lua_pushstring(lua, spec->argv.v[i]);
		lua_seti(lua, -2, i);
	}
}

static const struct special {
	const char *key;
	void (*get)(lua_State *lua, const struct spec *spec);
	void (*set)(lua_State *lua, struct spec *spec);
} specials[] = {
	{ "min_nodes", get_min_nodes, set_min_nodes },
	{ "max_nodes", get_max_nodes, set_max_nodes },
	{ "min_cpus", get_min_cpus, set_min_cpus },
	{ "shared", get_shared, set_shared },
	{ "oversubscribe", get_shared, set_shared },
	{ "requeue", get_requeue, set_requeue },
	{ "priority", get_priority, set_priority },
	{ "nice", get_nice, set_nice },
	{ "min_mem_per_node", get_mem_per_node, set_mem_per_node },
	{ "min_mem_per_cpu", get_mem_per_cpu, set_mem_per_cpu },
	{ "pn_min_memory", get_memory, set_memory_either },
	{ "mem_per_tres", get_mem_per_tres, set_mem_per_tres },
	{ "cpus_per_tres", get_cpus_per_tres, set_cpus_per_tres },
	{ "tres_per_task", get_tres_per_task, set_tres_per_task },
	{ "argc", get_argc },
	{ "argv", get_argv },
};

static const struct special *special_named(const char *key)
{
	for (size_t i = 0; i < LEN(specials); i++)
		if (str_eq(specials[i].key, key))
			return &specials[i];
	return NULL;
}

/* Where a key's value is in a spec, and how it is held. */
struct place {
	const struct member *member;
	size_t offset;
	const struct type *type; /* checks a text, if an option gives it */
};

static const struct member *member_at(const struct schema *schema,
				      size_t offset)
{
	for (const struct member *m = schema->members;
	     m < schema->members + schema->n; m++) {
		if (m->kind == W_EMBED &&
		    offset - m->offset < m->schema()->size)
			return member_at(m->schema(), offset - m->offset);
		if (m->offset == offset)
			return m;
	}
	return NULL;
}

/* Members that no option's key names. */
static const struct {
	const char *key;
	size_t offset;
} others[] = {
	{ "admin_comment", offsetof(struct spec, admin_comment) },
	{ "alloc_node", offsetof(struct spec, submit_host) },
	{ "begin_time", offsetof(struct spec, begin) },
	{ "deadline", offsetof(struct spec, deadline) },
	{ "gres", offsetof(struct spec, tres_per_node) },
	{ "tres_per_job", offsetof(struct spec, tres_per_job) },
	{ "tres_per_node", offsetof(struct spec, tres_per_node) },
};

static struct place place_of(const char *key)
{
	for (size_t i = 0; i < LEN(others); i++)
		if (str_eq(others[i].key, key))
			return (struct place){ member_at(spec_schema(),
							 others[i].offset),
					       others[i].offset };
	for (const struct opt *opt = job_options; opt->name; opt++) {
		size_t offset = opt->offset - offsetof(struct job_opts, spec);

		if (opt->type && str_eq(opt->key, key))
			return (struct place){ member_at(spec_schema(), offset),
					       offset, opt->type };
	}
	return (struct place){ 0 };
}

void push_spec_value(lua_State *lua, const struct spec *spec, const char *key)
{
	const struct special *special = special_named(key);
	struct place place = place_of(key);
	const void *at = (const char *)spec + place.offset;

	if (special) {
		special->get(lua, spec);
		return;
	}
	switch (place.member ? place.member->kind : W_REC) {
	case W_STR:
		lua_pushstring(lua, *(char *const *)at);
		break;
	case W_U32:
		push_count(lua, *(const uint32_t *)at, key);
		break;
	case W_U64:
		push_megabytes(lua, *(const uint64_t *)at);
		break;
	case W_I64:
		lua_pushinteger(lua, *(const int64_t *)at);
		break;
	case W_BOOL:
	case W_U8:
		lua_pushinteger(lua, *(const uint8_t *)at);
		break;
	default:
		lua_pushnil(lua);
	}
}

static void set_text(lua_State *lua, const struct place *place, char **at)
{
	const char *text = luaL_optstring(lua, VALUE, "");
	struct err err;

	str_set(at, *text && !place->type ? text : NULL);
	if (*text && place->type &&
	    place->type->parse(place->type, at, text, &err) < 0)
		luaL_error(lua, "job_desc.%s: %s", lua_tostring(lua, KEY),
			   err.msg);
}

bool set_spec_value(lua_State *lua, struct spec *spec, const char *key)
{
	const struct special *special = special_named(key);
	struct place place = place_of(key);
	void *at = (char *)spec + place.offset;

	if (special && special->set)
		special->set(lua, spec);
	if (special || !place.member)
		return special && special->set;
	switch (place.member->kind) {
	case W_STR:
		set_text(lua, &place, at);
		return true;
	case W_U32:
		*(uint32_t *)at = number_value(lua, UINT32_MAX);
		return true;
	case W_U64:
	case W_I64:
		*(uint64_t *)at = number_value(lua, 0x1p40);
		return true;
	case W_BOOL:
		*(bool *)at = number_value(lua, UINT16_MAX);
		return true;
	default:
		return false;
	}
}

static void describe_key(lua_State *lua, const struct spec *spec,
			 const char *key, struct strs *out)
{
	lua_Number n;

	if (!key)
		return;
	push_spec_value(lua, spec, key);
	n = lua_tonumber(lua, -1);
	if (lua_isstring(lua, -1) && n != NO_VAL && n != NO_VAL16 &&
	    n < MEM_PER_CPU)
		env_set(out, key, "%s", lua_tostring(lua, -1));
	lua_pop(lua, 1);
}

void policy_describe(struct policy *p, const struct spec *spec,
		     struct strs *out)
{
	for (const struct opt *opt = job_options; opt->name; opt++)
		describe_key(p->lua, spec, opt->key, out);
	for (size_t i = 0; i < LEN(specials); i++)
		if (!list_has("oversubscribe,pn_min_memory", specials[i].key))
			describe_key(p->lua, spec, specials[i].key, out);
	for (size_t i = 0; i < LEN(others); i++)
		describe_key(p->lua, spec, others[i].key, out);
}
