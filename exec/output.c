/* Reading a job's output. On a node it is done by a process of the job's user,
 * so neither a link nor a hung file system can mislead or stop the agent.
 */
#include "exec/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/os/user.h"
#include "exec/applets.h"
#include "net/frame.h"

/* inotify sees neither a file that is yet to be made, nor other hosts' writes.
 */
enum { LOOK_AGAIN_MS = 500, SPARE_SECONDS = 10 };

static int read_piece(int fd, const struct output_query *query,
		      struct output_piece *piece, struct err *err)
{
	struct stat st;
	ssize_t len;

	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode) ||
	    st.st_uid != query->uid)
		return err_set(
			err,
			"%s is not a plain file that belongs to the job's user",
			query->path);
	piece->offset =
		query->tail ? (uint64_t)MAX(st.st_size - OUTPUT_PIECE_MAX, 0)
			    : query->offset;
	len = pread(fd, buf_room(&piece->data, OUTPUT_PIECE_MAX),
		    OUTPUT_PIECE_MAX, (off_t)piece->offset);
	if (len < 0)
		return err_set(err, "cannot read %s: %m", query->path);
	buf_grew(&piece->data, len);
	piece->size = MAX((uint64_t)st.st_size, len ? piece->offset + len : 0);
	return 0;
}

static void await_growth(const struct output_query *query)
{
	int64_t deadline = clock_ms() + query->seconds * INT64_C(1000);
	struct pollfd changes = {
		query->seconds ? inotify_init1(IN_CLOEXEC | IN_NONBLOCK) : -1,
		POLLIN
	};
	char events[4096];
	struct stat st;

	while (clock_ms() < deadline) {
		inotify_add_watch(changes.fd, query->path, IN_MODIFY);
		if (stat(query->path, &st) < 0
			    ? errno != ENOENT
			    : query->tail || !S_ISREG(st.st_mode) ||
				      (uint64_t)st.st_size != query->offset)
			break;
		if (poll(&changes, 1, LOOK_AGAIN_MS) > 0 &&
		    read(changes.fd, events, sizeof events) < 0)
			break;
	}
	if (changes.fd >= 0)
		close(changes.fd);
}

void output_read(const struct output_query *query, struct output_piece *piece)
{
	struct err err;
	int fd;

	await_growth(query);
	fd = open(query->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0) {
		piece->denied = errno == EACCES;
		piece->failure = xasprintf("cannot open %s: %m", query->path);
		return;
	}
	if (read_piece(fd, query, piece, &err) < 0) {
		piece->denied = true;
		piece->failure = xstrdup(err.msg);
	}
	close(fd);
}

static int become_owner(const struct output_query *query, struct err *err)
{
	struct identity id;

	if (identity_find(&id, query->uid, err) < 0)
		return -1;
	if (!str_eq(id.name, query->user))
		return err_set(err, "uid %u is %s on this node, and not %s",
			       query->uid, id.name, query->user);
	return identity_become(&id, query->gid, err);
}

/* Answers the one query that comes on CHILD_FD. */
int output_reader_main(char **args UNUSED)
{
	struct output_piece piece = { 0 };
	const struct output_query *query;
	struct buf in = { 0 }, out = { 0 };
	struct frame f;
	struct err err;

	if (frame_read(CHILD_FD, &in, &f) <= 0 ||
	    !(query = wire_new(output_query_schema, f.data, f.len, &err)) ||
	    !query->path)
		return 1;
	alarm(query->seconds + SPARE_SECONDS);
	if (become_owner(query, &err) < 0)
		piece.failure = err.msg;
	else
		output_read(query, &piece);
	frame_put_message(&out, MSG_OUTPUT_READ, 0, &piece);
	return frame_write(CHILD_FD, &out) < 0;
}
