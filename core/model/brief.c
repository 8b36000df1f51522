#include "core/model/brief.h"

#include "core/model/proto.h"

/* The fields that need no more than is kept below. */
#define LETTERS "iAFKjuUgGPTtrRQpNBVSeMlLDC"
/* A new member of a job may bear on its state, so it stays unless it is named
 * here. */
#define JOB_DROPS \
	"serial,restarts,origin,has_canceller,canceller,status,derived_status,eligible,assoc_id,next_step,shares,deps,script,env,request,asked,expected_nodes"
#define SPEC_KEEPS "name,partition,time_limit,begin"

enum { MEMBERS_MOST = 255 };

struct subset {
	struct schema schema;
	struct member members[MEMBERS_MOST];
};

/* Fills the subset once: with the named members, or with the others. Those that
 * are records of the schema `inner` get `brief` in its place. */
static const struct schema *subset(struct subset *s, schema_fn *whole,
				   const char *names, bool named,
				   schema_fn *inner, schema_fn *brief)
{
	if (s->schema.name)
		return &s->schema;
	assert(whole()->n <= MEMBERS_MOST);
	s->schema =
		(struct schema){ whole()->name, whole()->size, 0, s->members };
	for (size_t i = 0; i < whole()->n; i++) {
		struct member m = whole()->members[i];

		if (m.schema == inner)
			m.schema = brief;
		if (list_has(names, m.name) == named)
			s->members[s->schema.n++] = m;
	}
	return &s->schema;
}

static const struct schema *brief_spec_schema(void)
{
	static struct subset it;

	return subset(&it, spec_schema, SPEC_KEEPS, true, NULL, NULL);
}

const struct schema *brief_job_schema(void)
{
	static struct subset it;

	return subset(&it, job_schema, JOB_DROPS, false, spec_schema,
		      brief_spec_schema);
}

const struct schema *brief_page_schema(void)
{
	static struct subset it;

	return subset(&it, job_page_schema, "jobs,steps", false, NULL, NULL);
}

bool columns_are_brief(const struct vec *columns)
{
	EACH (const struct column, c, columns)
		if (c->field &&
		    !(c->field->letter && strchr(LETTERS, c->field->letter)))
			return false;
	return true;
}
