/* scontrol show federation */
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

/* `t` is NULL for a member that is no longer trusted. */
static void print_member(struct buf *out, const char *label,
			 const struct fed_member *m, const struct trust *t)
{
	buf_printf(out, "%-11s %s:%s ID:%u FedState:%s Features:%s", label,
		   m->name, t && t->addresses.n ? t->addresses.v[0] : ":0",
		   m->number, fed_state_name(m->state),
		   m->features.n ? strs_join(&m->features, ",") : "");
}

static void print_sibling(struct buf *out, struct rpc *rpc,
			  const struct directory *d, const struct fed_member *m)
{
	const struct directory *theirs;
	const char *heard;
	struct err err;

	theirs = rpc_call(rpc, MSG_LIST_CLUSTERS, NULL, &err);
	heard = theirs || !rpc_is_out_of_reach(&err) ? "Yes" : "No";
	print_member(out, "Sibling:", m, directory_trust(d, m->name));
	buf_printf(out, " PersistConnSend/Recv:%s/%s Synced:%s\n", heard, heard,
		   theirs && theirs->federation &&
				   federation_equals(theirs->federation,
						     d->federation)
			   ? "Yes"
			   : "No");
	if (!theirs)
		hint("%s", err.msg);
}

int show_federation(struct scontrol *s, char **words)
{
	const struct directory *d, *home;
	const struct fed_member *self;
	struct buf text = { 0 };

	if (words[0] || s->report.json)
		fatal("show federation takes no name, and has no JSON");
	d = directory_fetch(&s->rpc);
	self = federation_member(d->federation, d->self.name);
	if (!self)
		return 0;
	buf_printf(&text, "Federation: %s\n", d->federation->name);
	print_member(&text, "Self:", self, &d->self);
	buf_addc(&text, '\n');
	/* With -M, its siblings are still asked through our own controller. */
	s->rpc.cluster = NULL;
	home = directory_fetch(&s->rpc);
	EACH (const struct fed_member, m, &d->federation->members) {
		directory_aim(home, &s->rpc, m->name);
		if (m != self)
			print_sibling(&text, &s->rpc, d, m);
	}
	output(&text);
	return 0;
}
