/* A job's output, as its node reads it. */
#include <unistd.h>

#include "web/api.h"

enum { WAIT_SECONDS_MAX = 30 };

/* The length without a last character of which only some bytes are there. */
static size_t whole_characters(const char *text, size_t len)
{
	for (size_t back = 1; back <= MIN(len, 3); back++) {
		unsigned char byte = text[len - back];
		size_t needs = byte >= 0xf0   ? 4
			       : byte >= 0xe0 ? 3
			       : byte >= 0xc0 ? 2
					      : 1;

		if ((byte & 0xc0) != 0x80)
			return needs > back ? len - back : len;
	}
	return len;
}

static void write_piece(struct json *w, struct output_piece *piece, bool done)
{
	struct buf *data = &piece->data;

	if (data->len == OUTPUT_PIECE_MAX || !done)
		buf_cut(data, whole_characters(data->p, data->len));
	for (size_t i = 0; i < data->len; i++)
		if (!data->p[i])
			data->p[i] = '\xff'; /* which is written as U+FFFD */
	json_text(w, "text", buf_str(data));
	json_number(w, "offset", (int64_t)piece->offset);
	json_number(w, "next", (int64_t)(piece->offset + data->len));
	json_number(w, "size", (int64_t)piece->size);
}

static int read_query(struct exchange *x, struct output_query *query,
		      struct err *err)
{
	const char *stream = param(x, "stream") ?: "stdout";
	uint64_t seconds = 0;

	if (!str_eq(stream, "stdout") && !str_eq(stream, "stderr"))
		return refuse_field(x, "stream", err,
				    "stream is stdout or stderr");
	if (param_number(x, "wait", WAIT_SECONDS_MAX, &seconds, err) < 0)
		return -1;
	query->errors = str_eq(stream, "stderr");
	query->tail = !param(x, "offset");
	query->seconds = seconds;
	return param_number(x, "offset", INT64_MAX - OUTPUT_PIECE_MAX,
			    &query->offset, err);
}

/* Once the node has gone, this host may still see the file. */
static struct output_piece *
read_here(struct exchange *x, struct output_query query, const struct job *j)
{
	struct output_piece *piece = NEW(struct output_piece);

	query.path = job_output_path(j, query.errors);
	query.uid = j->uid;
	query.seconds = job_is_done(j) ? 0 : query.seconds;
	x->cluster->read_output(&query, piece);
	free(query.path);
	return piece;
}

static int write_output(struct exchange *x, const struct found *f,
			struct err *err)
{
	struct output_query query = { f->job->id };
	struct output_piece *piece;
	int rc = 0;

	if (read_query(x, &query, err) < 0)
		return -1;
	if (query.seconds)
		exchange_extend(query.seconds);
	piece = x->cluster->call(MSG_READ_OUTPUT, &query, err);
	if (!piece && err->code == E_INVALID_NODE_STATE && x->uid == getuid())
		piece = read_here(x, query, f->job);
	if (!piece && err->code != E_ACCESS_DENIED &&
	    err->code != E_COMMUNICATIONS_CONNECTION_ERROR)
		x->status = 404;
	if (!piece)
		return -1;
	if (piece->failure)
		rc = refuse(x, piece->denied ? 403 : 404, err, "%s",
			    piece->failure);
	else
		write_piece(&x->json, piece, job_is_done(f->job));
	wire_free(output_piece_schema, piece);
	return rc;
}

int get_output(struct exchange *x, struct err *err)
{
	return with_job(x, write_output, false, err);
}
