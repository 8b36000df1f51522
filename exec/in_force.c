#include "exec/in_force.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "exec/home.h"

#define IN_FORCE HOME_STATE "/in-force"

/* Not synced, since every start writes it anew. */
void in_force_note(const char *home, const struct site *site)
{
	char *path = path_in(home, IN_FORCE);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct outline outline = { 0 };
	struct buf bytes = { 0 };

	outline_make(site, &outline);
	wire_put(&bytes, outline_schema, &outline);
	if (fd < 0 || write_all(fd, bytes.p, bytes.len) < 0) {
		log_warning("cannot write %s: %m", path);
		unlink(path);
	}
	if (fd >= 0)
		close(fd);
	wire_clear(outline_schema, &outline);
	buf_free(&bytes);
	free(path);
}

struct outline *in_force_read(const char *home, struct err *err)
{
	char *path = path_in(home, IN_FORCE);
	struct outline *outline = NULL;
	struct buf bytes = { 0 };

	if (file_read(path, &bytes, CONF_MAX_BYTES, err) == 0)
		outline = wire_new(outline_schema, bytes.p, bytes.len, err);
	buf_free(&bytes);
	free(path);
	return outline;
}
