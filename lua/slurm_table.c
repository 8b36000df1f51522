/* The global `slurm`, and the cluster's records as a script sees them. */
#include "core/text/quantity.h"
#include "lua/interface.h"

#define JOB_TYPE "sluice.job"

enum log_kind { TO_USER, TO_LOG, TO_NOWHERE };

/* These two set a key of the table on top of the stack. */
static void set_integer(lua_State *lua, const char *key, lua_Integer value)
{
	lua_pushinteger(lua, value);
	lua_setfield(lua, -2, key);
}

static void set_string(lua_State *lua, const char *key, const char *value)
{
	lua_pushstring(lua, value);
	lua_setfield(lua, -2, key);
}

void push_proxy(lua_State *lua, const luaL_Reg *methods)
{
	lua_newtable(lua);
	lua_newtable(lua);
	luaL_setfuncs(lua, methods, 0);
	lua_setmetatable(lua, -2);
}

/* string.format() as in Lua 5.1, for which most policies were written: it has
 * %u, and takes a float for a whole number. */
static int lenient_format(lua_State *lua)
{
	size_t len;
	const char *format = luaL_checklstring(lua, 1, &len);
	int top = lua_gettop(lua), arg = 1;
	char *copy =
		memcpy(lua_newuserdatauv(lua, len + 1, 0), format, len + 1);

	for (char *p = copy; (p = strchr(p, '%')); p += *p != '\0') {
		p += 1 + strspn(p + 1, "-+ #.0123456789");
		if (*p == '%' || ++arg > top || !*p || !strchr("diuxXo", *p))
			continue;
		if (*p == 'u')
			*p = 'd';
		if (lua_type(lua, arg) == LUA_TNUMBER &&
		    !lua_isinteger(lua, arg)) {
			lua_Number n = lua_tonumber(lua, arg);

			lua_pushinteger(lua, n > -0x1p63 && n < 0x1p63
						     ? (lua_Integer)n
						     : LUA_MAXINTEGER);
			lua_replace(lua, arg);
		}
	}
	lua_pushlstring(lua, copy, len);
	lua_replace(lua, 1);
	lua_settop(lua, top);
	lua_pushvalue(lua, lua_upvalueindex(1));
	lua_insert(lua, 1);
	lua_call(lua, top, 1);
	return 1;
}

/* Upvalues: its enum log_kind, and the formatter, or nil to take plain text. */
static int log_line(lua_State *lua)
{
	const struct policy *p = policy_of(lua);
	enum log_kind kind = lua_tointeger(lua, lua_upvalueindex(1));
	struct strs *lines = kind == TO_LOG ? p->log
			     : kind == TO_USER && p->current
				     ? &p->current->notes
				     : NULL;

	if (!lines)
		return 0;
	if (!lua_isnil(lua, lua_upvalueindex(2))) {
		lua_pushvalue(lua, lua_upvalueindex(2));
		lua_insert(lua, 1);
		lua_call(lua, lua_gettop(lua) - 1, 1);
	}
	if (lines->n < 1000 && lua_gettop(lua))
		strs_split(lines, luaL_tolstring(lua, -1, NULL), "\n");
	return 0;
}

static void add_loggers(lua_State *lua)
{
	static const struct {
		const char *name;
		enum log_kind kind;
		bool formats;
	} loggers[] = {
		{ "log_user", TO_USER, true }, { "user_msg", TO_USER },
		{ "log_error", TO_LOG, true }, { "log_info", TO_LOG, true },
		{ "error", TO_LOG },	       { "log", TO_LOG },
		{ "log_verbose", TO_NOWHERE }, { "log_debug", TO_NOWHERE },
		{ "log_debug2", TO_NOWHERE },  { "log_debug3", TO_NOWHERE },
		{ "log_debug4", TO_NOWHERE },
	};
	int slurm = lua_gettop(lua);

	lua_getglobal(lua, "string");
	lua_getfield(lua, -1, "format");
	lua_pushcclosure(lua, lenient_format, 1);
	lua_setfield(lua, -2, "format");
	for (size_t i = 0; i < LEN(loggers); i++) {
		lua_pushinteger(lua, loggers[i].kind);
		if (loggers[i].formats)
			lua_getfield(lua, slurm + 1, "format");
		else
			lua_pushnil(lua);
		lua_pushcclosure(lua, log_line, 2);
		lua_setfield(lua, slurm, loggers[i].name);
	}
	lua_settop(lua, slurm);
}

void push_partitions(lua_State *lua, const struct vec *partitions)
{
	static const lua_Integer states[] = {
		[PARTITION_UP] = 3, [PARTITION_DOWN] = 1, [PARTITION_DRAIN] = 2
	};

	lua_newtable(lua);
	EACH (const struct partition, p, partitions) {
		const struct schema *schema = partition_schema();

		lua_newtable(lua);
		/* Its texts have Slurm's names: allow_groups, allow_qos, ... */
		for (const struct member *m = schema->members;
		     m < schema->members + schema->n; m++)
			if (m->kind == W_STR)
				set_string(lua, m->name,
					   *(char *const *)((const char *)p +
							    m->offset));
		set_string(lua, "nodes", p->node_list);
		set_integer(lua, "flag_default", p->is_default);
		set_integer(lua, "state_up",
			    p->state < LEN(states) ? states[p->state] : 0);
		set_integer(lua, "max_time", p->max_time);
		set_integer(lua, "default_time", p->default_time ?: NO_VAL);
		set_integer(lua, "min_nodes", p->min_nodes);
		set_integer(lua, "max_nodes", p->max_nodes);
		set_integer(lua, "total_nodes", p->total_nodes);
		set_integer(lua, "total_cpus", p->total_cpus);
		set_integer(lua, "priority_tier", p->tier);
		set_integer(lua, "priority_job_factor", p->job_factor);
		set_integer(lua, "def_mem_per_cpu",
			    (lua_Integer)p->mem.def_per_cpu);
		set_integer(lua, "max_mem_per_cpu",
			    (lua_Integer)p->mem.max_per_cpu);
		set_integer(lua, "max_mem_per_node",
			    (lua_Integer)p->mem.max_per_node);
		lua_setfield(lua, -2, p->name);
	}
}

/* Slurm numbers the states as we do, but from zero. */
static int job_get(lua_State *lua)
{
	const struct job *j = *(struct job **)luaL_checkudata(lua, 1, JOB_TYPE);
	const char *key = luaL_checkstring(lua, 2);
	const struct {
		const char *key;
		lua_Integer number;
	} numbers[] = {
		{ "job_id", j->id },
		{ "job_state", j->state - PENDING },
		{ "user_id", j->uid },
		{ "group_id", j->gid },
		{ "priority", j->priority },
		{ "restart_cnt", j->restarts },
		{ "submit_time", j->submit },
		{ "start_time", j->start },
		{ "end_time", j->end ?: job_limit_time(j) },
		{ "array_job_id", j->array_id },
		{ "array_task_id",
		  j->array_id && !j->array_tasks.n ? j->array_task : NO_VAL },
		{ "exit_code", j->status },
		{ "node_cnt", j->tres.nodes },
		{ "total_cpus", j->tres.cpus },
	};

	for (size_t i = 0; i < LEN(numbers); i++) {
		if (str_eq(key, numbers[i].key)) {
			lua_pushinteger(lua, numbers[i].number);
			return 1;
		}
	}
	if (str_eq(key, "user_name"))
		lua_pushstring(lua, j->user);
	else if (str_eq(key, "nodes"))
		lua_pushstring(lua, j->node_list);
	else if (str_eq(key, "partition"))
		lua_pushstring(lua, job_partition(j));
	else
		push_spec_value(lua, j->spec, key);
	return 1;
}

static int job_collect(lua_State *lua)
{
	wire_free(job_schema, *(struct job **)lua_touserdata(lua, 1));
	return 0;
}

/* Raises an error if the cluster does not answer. */
static void *ask(lua_State *lua, enum msg_type type, const void *request)
{
	const struct policy *p = policy_of(lua);
	struct err err;
	void *reply = p->ask(p->arg, type, request, &err);

	if (!reply)
		luaL_error(lua, "%s", err.msg);
	return reply;
}

void push_jobs(lua_State *lua, const struct filter *filter)
{
	struct job_query query = { .filter = *filter };

	lua_newtable(lua);
	do {
		struct job_page *page = ask(lua, MSG_LIST_JOBS, &query);

		EACH (struct job, j, &page->jobs) {
			lua_pushfstring(lua, "%I", (lua_Integer)j->id);
			*(struct job **)lua_newuserdatauv(lua, sizeof(void *),
							  0) = j;
			luaL_setmetatable(lua, JOB_TYPE);
			lua_settable(lua, -3);
			lua_gc(lua, LUA_GCSTEP,
			       1); /* for what the record holds */
		}
		query.from = page->next;
		vec_free(&page->jobs);
		wire_free(job_page_schema, page);
	} while (query.from);
}

/* Slurm numbers MAINT as we do; the other flags differ, and are left out. */
static void push_reservations(lua_State *lua)
{
	struct resource_page *page = ask(lua, MSG_LIST_RESOURCES, NULL);

	lua_newtable(lua);
	EACH (const struct reservation, r, &page->reservations) {
		lua_newtable(lua);
		set_string(lua, "name", r->name);
		set_string(lua, "node_list", r->node_list);
		set_string(lua, "partition", r->partition);
		set_string(lua, "features", r->features);
		set_string(lua, "licenses", r->licenses);
		set_string(lua, "users", r->users);
		set_string(lua, "accounts", r->accounts);
		set_string(lua, "comment", r->comment);
		set_integer(lua, "node_cnt", r->node_count);
		set_integer(lua, "start_time", r->start);
		set_integer(lua, "end_time", r->end);
		set_integer(lua, "duration", (r->end - r->start) / 60);
		set_integer(lua, "flags", r->flags & RESV_MAINT);
		lua_setfield(lua, -2, r->name);
	}
	wire_free(resource_page_schema, page);
}

/* These cost a request each, so they are fetched once a call, if at all. */
static int slurm_get(lua_State *lua)
{
	const struct policy_case *c = policy_of(lua)->current;
	const char *key = lua_tostring(lua, 2);

	if (c && str_eq(key, "CLUSTER_NAME")) {
		lua_pushstring(lua, c->cluster);
		return 1;
	}
	if (!str_eq(key, "jobs") && !str_eq(key, "reservations"))
		return 0;
	if (lua_getfield(lua, LUA_REGISTRYINDEX, key) == LUA_TNIL) {
		if (str_eq(key, "jobs"))
			push_jobs(lua, &(struct filter){ 0 });
		else
			push_reservations(lua);
		lua_pushvalue(lua, -1);
		lua_setfield(lua, LUA_REGISTRYINDEX, key);
	}
	return 1;
}

void forget_cluster(lua_State *lua)
{
	lua_pushnil(lua);
	lua_setfield(lua, LUA_REGISTRYINDEX, "jobs");
	lua_pushnil(lua);
	lua_setfield(lua, LUA_REGISTRYINDEX, "reservations");
}

void open_slurm(lua_State *lua)
{
	static const luaL_Reg slurm_methods[] = { { "__index", slurm_get },
						  { 0 } };
	static const luaL_Reg job_methods[] = { { "__index", job_get },
						{ "__gc", job_collect },
						{ 0 } };
	static const struct {
		const char *name;
		lua_Integer value;
	} constants[] = {
		{ "SUCCESS", 0 },
		{ "ERROR", -1 },
		{ "FAILURE", -1 },
		{ "NO_VAL", NO_VAL },
		{ "NO_VAL16", NO_VAL16 },
		{ "NO_VAL8", 0xfe },
		{ "INFINITE", INFINITE },
		{ "INFINITE16", 0xffff },
		{ "NICE_OFFSET", NICE_OFFSET },
		{ "JOB_SHARED_NONE", 0 },
		{ "JOB_SHARED_OK", 1 },
		{ "JOB_SHARED_USER", 2 },
#define F(name, number, text) { "ESLURM_" #name, number },
		ERR_CODES(F)
#undef F
	};

	luaL_newmetatable(lua, JOB_TYPE);
	luaL_setfuncs(lua, job_methods, 0);
	push_proxy(lua, slurm_methods);
	for (size_t i = 0; i < LEN(constants); i++)
		set_integer(lua, constants[i].name, constants[i].value);
	lua_pushnumber(lua, NO_VAL64);
	lua_setfield(lua, -2, "NO_VAL64");
	lua_pushnumber(lua, MEM_PER_CPU);
	lua_setfield(lua, -2, "MEM_PER_CPU");
	add_loggers(lua);
	lua_setglobal(lua, "slurm");
	lua_pop(lua, 1);
}
