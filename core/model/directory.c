#include "core/model/directory.h"

#include "core/model/job.h"
#include "core/model/node.h"

SCHEMA(trust, TRUST)
SCHEMA(fed_member, FED_MEMBER)
SCHEMA(federation, FEDERATION)
SCHEMA(fed_change, FED_CHANGE)
SCHEMA(directory, DIRECTORY)
SCHEMA(forwarding, FORWARDING)

#define BIT(number) (UINT64_C(1) << (number))

static const char *const state_names[NFED_STATES] = { "ACTIVE", "INACTIVE",
						      "DRAIN" };

struct trust *directory_trust(const struct directory *d, const char *name)
{
	EACH (struct trust, t, &d->trusted)
		if (str_ieq(t->name, name))
			return t;
	return NULL;
}

struct fed_member *federation_member(const struct federation *f,
				     const char *name)
{
	if (f)
		EACH (struct fed_member, m, &f->members)
			if (str_ieq(m->name, name))
				return m;
	return NULL;
}

const struct fed_member *federation_owner(const struct federation *f,
					  uint32_t job)
{
	if (f)
		EACH (const struct fed_member, m, &f->members)
			if (m->number == job >> JOB_ID_BITS)
				return m;
	return NULL;
}

int directory_check_name(const char *name, const char *what, struct err *err)
{
	if (node_name_check(name ?: "", err) == 0 && !str_ieq(name, "all"))
		return 0;
	return err_set(
		err,
		"\"%s\" cannot name a %s: use up to %d letters, digits, dots and dashes, other than \"all\"",
		name ?: "", what, NODE_NAME_MAX);
}

static int check_member(const struct federation *f, const struct fed_member *m,
			struct err *err)
{
	if (directory_check_name(m->name, "cluster", err) < 0)
		return -1;
	if (!m->number || m->number > FED_NUMBER_MOST ||
	    federation_owner(f, m->number << JOB_ID_BITS) != m ||
	    federation_member(f, m->name) != m)
		return err_set(
			err,
			"member %s needs a name of its own, and such a number from 1 to %d",
			m->name, FED_NUMBER_MOST);
	if (m->state >= NFED_STATES)
		return err_set(
			err,
			"the state of member %s is not known to this release",
			m->name);
	EACH (const char, feature, &m->features)
		if (directory_check_name(feature, "feature", err) < 0)
			return -1;
	return 0;
}

int federation_check(const struct federation *f, struct err *err)
{
	if (directory_check_name(f->name, "federation", err) < 0)
		return -1;
	EACH (const struct fed_member, m, &f->members)
		if (check_member(f, m, err) < 0)
			return -1;
	return 0;
}

bool federation_equals(const struct federation *a, const struct federation *b)
{
	struct buf x = { 0 }, y = { 0 };
	bool same;

	wire_put(&x, federation_schema, a);
	wire_put(&y, federation_schema, b);
	same = x.len == y.len && memcmp(buf_str(&x), buf_str(&y), x.len) == 0;
	buf_free(&x);
	buf_free(&y);
	return same;
}

/* Zero if all are. */
static uint32_t least_not_in(uint64_t numbers)
{
	for (uint32_t n = 1; n <= FED_NUMBER_MOST; n++)
		if (!(numbers & BIT(n)))
			return n;
	return 0;
}

int federation_admit(struct federation *f, const char *name, uint32_t former,
		     struct err *err)
{
	struct fed_member *member;
	uint64_t held = BIT(0);
	uint32_t number;

	EACH (const struct fed_member, m, &f->members)
		held |= BIT(m->number);
	/* The ids of one that has left are used again as late as can be. */
	number = former <= FED_NUMBER_MOST && !(held & BIT(former)) ? former : least_not_in(held | f->given) ?: least_not_in(held);
	if (!number)
		return err_set(err, "a federation has at most %d clusters",
			       FED_NUMBER_MOST);
	member = NEW(struct fed_member);
	*member = (struct fed_member){ xstrdup(name), number };
	vec_add(&f->members, member);
	f->given |= BIT(number);
	return 0;
}

const char *fed_state_name(enum fed_state state)
{
	return state < NFED_STATES ? state_names[state] : "?";
}

int fed_state_parse(const char *text, uint8_t *state, struct err *err)
{
	for (int i = 0; i < NFED_STATES; i++) {
		if (str_ieq(text, state_names[i])) {
			*state = (uint8_t)i;
			return 0;
		}
	}
	return err_set(err,
		       "FedState is ACTIVE, INACTIVE or DRAIN, and not \"%s\"",
		       text);
}

bool fed_member_meets(const struct fed_member *m, const char *constraint)
{
	const char *unwanted = str_after(constraint, "!");
	bool has = false;

	if (m)
		EACH (const char, feature, &m->features)
			has |= list_has(unwanted ?: constraint, feature);
	return unwanted ? !has : has;
}
