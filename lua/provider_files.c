/* What providers need of files and of text, and Lua lacks. */
#include <dirent.h>
#include <errno.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/words.h"
#include "lua/provider_lib.h"

int memory_file(lua_State *lua, const char *text, size_t len)
{
	int fd = memfd_create("sluice", MFD_CLOEXEC);

	if (fd < 0 || write_all(fd, text, len) < 0)
		luaL_error(lua, "cannot make a file in memory: %s",
			   strerror(errno));
	return fd;
}

/* Only our own user can open it, and it goes when we do, however that is. */
static int secret(lua_State *lua)
{
	size_t len;
	const char *text = luaL_checklstring(lua, 1, &len);

	lua_pushfstring(lua, "/proc/%d/fd/%d", (int)getpid(),
			memory_file(lua, text, len));
	return 1;
}

static int write_file(lua_State *lua)
{
	size_t len;
	const char *path = luaL_checkstring(lua, 1),
		   *text = luaL_checklstring(lua, 2, &len);
	struct err err;

	if (file_replace(path, text, len, 0600, &err) < 0)
		luaL_error(lua, "%s", err.msg);
	return 0;
}

static int make_folder(lua_State *lua)
{
	struct err err;

	if (make_dirs(luaL_checkstring(lua, 1), 0755, &err) < 0)
		luaL_error(lua, "%s", err.msg);
	return 0;
}

static int list_folder(lua_State *lua)
{
	const char *path = luaL_checkstring(lua, 1);
	DIR *dir = opendir(path);
	lua_Integer n = 0;

	if (!dir && errno != ENOENT)
		luaL_error(lua, "cannot read %s: %s", path, strerror(errno));
	lua_newtable(lua);
	if (!dir)
		return 1;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		if (entry->d_name[0] != '.') {
			lua_pushstring(lua, entry->d_name);
			lua_rawseti(lua, -2, ++n);
		}
	}
	closedir(dir);
	return 1;
}

static int lock(lua_State *lua)
{
	const luaL_Stream *file = luaL_checkudata(lua, 1, LUA_FILEHANDLE);

	luaL_argcheck(lua, file->closef, 1, "the file is closed");
	if (flock(fileno(file->f), LOCK_EX) < 0)
		luaL_error(lua, "cannot lock a file: %s", strerror(errno));
	lua_settop(lua, 1);
	return 1;
}

static int is_held(lua_State *lua)
{
	lua_pushboolean(lua, pidfile_owner(luaL_checkstring(lua, 1)) != 0);
	return 1;
}

static int quote(lua_State *lua)
{
	struct buf word = { 0 };

	print_quoted(&word, luaL_checkstring(lua, 1));
	lua_pushlstring(lua, word.p, word.len);
	buf_free(&word);
	return 1;
}

static int base64(lua_State *lua)
{
	size_t len, size;
	const char *text = luaL_checklstring(lua, 1, &len);

	size = sodium_base64_encoded_len(len, sodium_base64_VARIANT_ORIGINAL);
	lua_pushstring(lua, sodium_bin2base64(lua_newuserdatauv(lua, size, 0),
					      size, (const uint8_t *)text, len,
					      sodium_base64_VARIANT_ORIGINAL));
	return 1;
}

static int random_text(lua_State *lua)
{
	char *text = xasprintf("%016jx%016jx", (uintmax_t)random_u64(),
			       (uintmax_t)random_u64());

	lua_pushstring(lua, text);
	free(text);
	return 1;
}

const luaL_Reg provider_files[] = {
	{ "secret", secret },
	{ "write", write_file },
	{ "make_folder", make_folder },
	{ "list_folder", list_folder },
	{ "lock", lock },
	{ "is_held", is_held },
	{ "quote", quote },
	{ "base64", base64 },
	{ "random", random_text },
	{ 0 },
};
