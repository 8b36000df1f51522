#include "exec/client/accounts/federation.h"

#include "net/socket.h"

#define COLUMN(name) \
	static void name(const struct directory *d, const char *cluster, \
			 struct buf *out)
#define OF_MEMBER(name, ...) \
	COLUMN(name) \
	{ \
		const struct fed_member *m = \
			federation_member(d->federation, cluster); \
		if (m) \
			buf_printf(out, __VA_ARGS__); \
	}

static char *host_of(const struct directory *d, const char *cluster,
		     uint32_t *port)
{
	const struct trust *t = directory_trust(d, cluster) ?: &d->self;
	struct err err;

	return t->addresses.n ? address_split(t->addresses.v[0], port, &err)
			      : NULL;
}

COLUMN(control_host)
{
	uint32_t port;
	char *host = host_of(d, cluster, &port);

	buf_adds(out, host ?: "");
	free(host);
}

COLUMN(control_port)
{
	uint32_t port = 0;

	free(host_of(d, cluster, &port));
	if (port)
		buf_addu(out, port);
}

COLUMN(features)
{
	const struct fed_member *m = federation_member(d->federation, cluster);

	if (m)
		EACH (const char, feature, &m->features) {
			buf_sep(out, ",");
			buf_adds(out, feature);
		}
}

OF_MEMBER(federation, "%s", d->federation->name)
OF_MEMBER(number, "%u", m->number)
OF_MEMBER(state, "%s", fed_state_name(m->state))

const struct cluster_column *cluster_column_find(const char *word)
{
	static const struct cluster_column columns[] = {
		{ "ControlHost", 15, control_host },
		{ "ControlPort", 12, control_port },
		{ "Federation", 10, federation },
		{ "ID", 6, number },
		{ "Features", 20, features },
		{ "FedState", 12, state },
	};

	/* One letter would also start a column of the books. */
	for (size_t i = 0; strlen(word) > 1 && i < LEN(columns); i++)
		if (word_starts(word, columns[i].names))
			return &columns[i];
	return NULL;
}
