/* sluice.run(): programs by their argument vectors, several at a time. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/vec.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "lua/provider_lib.h"

enum { AT_ONCE = 8, SECONDS = 900, OUTPUT_MAX = 256 << 20, NOT_RUN = 127 };

struct child {
	pid_t pid; /* zero for a free place */
	lua_Integer index; /* of its command */
	int out, errors;
};

static void refuse_secrets(lua_State *lua, const char *argument)
{
	luaL_getsubtable(lua, LUA_REGISTRYINDEX, SECRETS);
	for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
		if (strstr(argument, lua_tostring(lua, -1)))
			luaL_error(
				lua,
				"a token may not be in an argument, where every user can read it; use sluice.secret()");
		lua_pop(lua, 1);
	}
	lua_pop(lua, 2);
}

/* Raises an error unless the value on top is a command. */
static void check_command(lua_State *lua)
{
	lua_Integer i;

	if (!lua_istable(lua, -1) || !lua_rawlen(lua, -1))
		luaL_error(
			lua,
			"a command is a list of a program and its arguments");
	for (i = 1; i <= (lua_Integer)lua_rawlen(lua, -1); i++) {
		lua_rawgeti(lua, -1, i);
		if (!lua_isstring(lua, -1))
			luaL_error(lua, "argument %I of a command is not text",
				   i);
		refuse_secrets(lua, lua_tostring(lua, -1));
		lua_pop(lua, 1);
	}
}

/* In the child, with the command on top. */
static _Noreturn void become(lua_State *lua, const struct child *c,
			     pid_t parent)
{
	struct strs argv = { 0 };

	/* An order that has been given up must not go on making machines. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(NOT_RUN);
	for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
		strs_add(&argv, lua_tostring(lua, -1));
		lua_pop(lua, 1);
	}
	if (lua_getfield(lua, -2, "env") == LUA_TTABLE)
		for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
			if (lua_type(lua, -2) == LUA_TSTRING &&
			    lua_isstring(lua, -1))
				setenv(lua_tostring(lua, -2),
				       lua_tostring(lua, -1), 1);
	signals_reset();
	dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
	dup2(c->out, STDOUT_FILENO);
	dup2(c->errors, STDERR_FILENO);
	close_from(STDERR_FILENO + 1);
	alarm(SECONDS);
	if (argv.n)
		execvp(argv.v[0], argv.v);
	dprintf(STDERR_FILENO, "cannot run %s: %m\n", argv.n ? argv.v[0] : "");
	_exit(NOT_RUN);
}

static void start(lua_State *lua, struct child *c, lua_Integer index)
{
	pid_t parent = getpid();

	*c = (struct child){ 0, index, memory_file(lua, "", 0),
			     memory_file(lua, "", 0) };
	lua_rawgeti(lua, 1, index);
	c->pid = fork();
	if (c->pid == 0)
		become(lua, c, parent);
	if (c->pid < 0)
		luaL_error(lua, "cannot start a program: %s", strerror(errno));
	lua_pop(lua, 1);
}

static void set_from_file(lua_State *lua, const char *key, int fd)
{
	struct buf text = { 0 };

	lseek(fd, 0, SEEK_SET);
	read_all(fd, &text, OUTPUT_MAX);
	close(fd);
	lua_pushlstring(lua, buf_str(&text), text.len);
	lua_setfield(lua, -2, key);
	buf_free(&text);
}

/* Adds the outcome to the list on top. */
static void finish(lua_State *lua, struct child *c, int status)
{
	if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
		dprintf(c->errors, "it was stopped after %d seconds\n",
			SECONDS);
	else if (WIFSIGNALED(status))
		dprintf(c->errors, "it was ended by signal %d\n",
			WTERMSIG(status));
	lua_newtable(lua);
	lua_pushboolean(lua, status == 0);
	lua_setfield(lua, -2, "ok");
	set_from_file(lua, "output", c->out);
	set_from_file(lua, "errors", c->errors);
	lua_rawseti(lua, -2, c->index);
	c->pid = 0;
}

static struct child *find(struct child *children, pid_t pid)
{
	for (int i = 0; i < AT_ONCE; i++)
		if (children[i].pid == pid)
			return &children[i];
	return NULL;
}

static int run_all(lua_State *lua)
{
	struct child children[AT_ONCE] = { 0 }, *c;
	lua_Integer n, started = 0, ended = 0;
	int status;

	luaL_checktype(lua, 1, LUA_TTABLE);
	n = (lua_Integer)lua_rawlen(lua, 1);
	for (lua_Integer i = 1; i <= n; i++) {
		lua_rawgeti(lua, 1, i);
		check_command(lua);
		lua_pop(lua, 1);
	}
	lua_newtable(lua);
	while (ended < n) {
		pid_t pid;

		while (started < n && (c = find(children, 0)))
			start(lua, c, ++started);
		pid = wait(&status);
		if (pid < 0 && errno != EINTR)
			luaL_error(lua, "cannot wait for a program: %s",
				   strerror(errno));
		if ((c = find(children, pid))) {
			finish(lua, c, status);
			ended++;
		}
	}
	return 1;
}

static int run_one(lua_State *lua)
{
	lua_settop(lua, 1);
	lua_newtable(lua);
	lua_insert(lua, 1);
	lua_rawseti(lua, 1, 1);
	run_all(lua);
	lua_rawgeti(lua, -1, 1);
	return 1;
}

static int pause_for(lua_State *lua)
{
	lua_Number seconds = luaL_checknumber(lua, 1);
	struct timespec left;

	luaL_argcheck(lua, seconds >= 0 && seconds <= SECONDS, 1,
		      "out of range");
	left = (struct timespec){
		(time_t)seconds,
		(long)((seconds - (lua_Number)(time_t)seconds) * 1e9)
	};
	while (nanosleep(&left, &left) < 0 && errno == EINTR)
		continue;
	return 0;
}

const luaL_Reg provider_programs[] = {
	{ "run", run_one },
	{ "run_all", run_all },
	{ "sleep", pause_for },
	{ 0 },
};
