#include "core/model/fold.h"

#define AT(member) offsetof(struct spec, member)

/* The texts that are a job's own, besides its name and arguments. Those that
 * seldom differ between like jobs come first. */
static const uint16_t own_texts[] = {
	AT(work_dir), AT(submit_dir), AT(export),      AT(admin_comment),
	AT(extra),    AT(std_in),     AT(comment),     AT(dependency),
	AT(std_out),  AT(std_err),    AT(submit_line),
};
enum { WORK_DIR, SUBMIT_DIR }; /* their places in it */

/* Room for a usual key, block or encoded spec. */
enum { TYPICAL_BYTES = 480 };

struct common {
	struct spec spec;
	/* Its key in `shared`: the name, a NUL and the encoded spec. */
	char *user;
	size_t key_len;
	struct buf model; /* the first job's block, unless that is too long */
	struct map *shared;
	struct job *greeted;
	uint32_t jobs;
};

/* A job's block is the own_texts that it has, and then its arguments. The head
 * and the tail of it that are the same in the model are left out. */
struct folded {
	uint32_t middle;
	uint16_t head, tail;
	uint16_t given; /* a bit for each of own_texts */
	bool works_in_place; /* its submit_dir is its work_dir, as most are */
	uint8_t argc;
	char texts[]; /* the name, and the middle of the block */
};

/* An encoded spec, taken apart. The texts are borrowed, and have no NUL. */
struct parts {
	struct buf key;
	struct slice name, texts[LEN(own_texts)];
	uint32_t argc;
	struct slice *argv;
};

static struct common *common_of(const struct job *j)
{
	return OWNER(j->spec, struct common, spec);
}

/* NULL for a member that is not a job's own. */
static struct slice *place_of(struct parts *parts, const struct member *m)
{
	if (!m || (m->kind != W_STR && m->kind != W_STRS))
		return NULL;
	if (m->offset == AT(name))
		return &parts->name;
	if (m->offset == AT(argv))
		return &parts->argv[parts->argc++];
	for (size_t i = 0; i < LEN(own_texts); i++)
		if (m->offset == own_texts[i])
			return &parts->texts[i];
	return NULL;
}

/* False if it cannot be folded. */
static bool take_apart(struct parts *parts, const char *user, struct slice spec)
{
	struct wire_walk w = { spec_schema(), spec };

	buf_room(&parts->key, TYPICAL_BYTES);
	buf_add(&parts->key, user, strlen(user) + 1);
	while (wire_step(&w)) {
		struct slice *own = place_of(parts, w.member);

		if (!own)
			buf_add(&parts->key, w.all.p, w.all.len);
		else if (parts->argc > FOLDED_ARGS_MAX || !w.value.p ||
			 memchr(w.value.p, 0, w.value.len))
			return false;
		else
			*own = w.value;
	}
	return !w.rest.len && parts->name.p;
}

static void add_text(struct buf *block, struct slice text)
{
	buf_add(block, text.p, text.len);
	buf_addc(block, '\0');
}

static void write_block(struct buf *block, struct folded *f,
			const struct parts *parts)
{
	struct slice work = parts->texts[WORK_DIR],
		     submit = parts->texts[SUBMIT_DIR];

	buf_room(block, TYPICAL_BYTES);
	f->works_in_place = work.p && submit.p && work.len == submit.len &&
			    memcmp(work.p, submit.p, work.len) == 0;
	for (size_t i = 0; i < LEN(own_texts); i++) {
		if (!parts->texts[i].p ||
		    (i == SUBMIT_DIR && f->works_in_place))
			continue;
		f->given |= 1U << i;
		add_text(block, parts->texts[i]);
	}
	for (; f->argc < parts->argc; f->argc++)
		add_text(block, parts->argv[f->argc]);
}

static struct folded *pack(struct folded *f, struct slice name,
			   const struct buf *block, const struct buf *model)
{
	size_t most = block->len <= FOLDED_MODEL_MAX
			      ? MIN(block->len, model->len)
			      : 0;
	size_t head = 0, tail = 0;
	struct folded *packed;
	char *end;

	while (head < most && block->p[head] == model->p[head])
		head++;
	while (head + tail < most && block->p[block->len - 1 - tail] ==
					     model->p[model->len - 1 - tail])
		tail++;
	f->head = head;
	f->tail = tail;
	f->middle = block->len - head - tail;
	packed = xrealloc(NULL, sizeof *f + name.len + 1 + f->middle);
	*packed = *f;
	end = mempcpy(packed->texts, name.p, name.len);
	*end = '\0';
	memcpy(end + 1, block->p + head, f->middle);
	return packed;
}

/* Returns the block. */
static char *unpack(struct folded *f, const struct buf *model,
		    char space[FOLDED_MODEL_MAX])
{
	char *middle = f->texts + strlen(f->texts) + 1, *end;

	if (!f->head && !f->tail)
		return middle;
	end = mempcpy(space, model->p, f->head);
	end = mempcpy(end, middle, f->middle);
	memcpy(end, model->p + model->len - f->tail, f->tail);
	return space;
}

static void common_free(struct common *common)
{
	wire_clear(spec_schema, &common->spec);
	buf_free(&common->model);
	free(common->user);
	free(common);
}

/* NULL if the spec is damaged. */
static struct common *common_new(struct map *shared, const struct buf *key,
				 const struct buf *block)
{
	struct common *common = NEW(struct common);
	size_t spec_at = strlen(key->p) + 1;
	struct err err;

	common->user = memcpy(xrealloc(NULL, key->len), key->p, key->len);
	common->key_len = key->len;
	common->shared = shared;
	if (wire_get(spec_schema, &common->spec, key->p + spec_at,
		     key->len - spec_at, &err) < 0) {
		common_free(common);
		return NULL;
	}
	if (block->len <= FOLDED_MODEL_MAX)
		buf_add(&common->model, block->p, block->len);
	map_put(shared, key->p, key->len, common);
	return common;
}

/* Gives the job this spec in place of any that it has. If that cannot be
 * folded, the job stays as it is. */
static void fold(struct job *j, struct slice spec, struct map *shared)
{
	struct slice argv[FOLDED_ARGS_MAX + 1];
	struct parts parts = { .argv = argv };
	struct common *common = NULL;
	struct buf block = { 0 };
	struct folded f = { 0 };

	if (j->user && take_apart(&parts, j->user, spec)) {
		write_block(&block, &f, &parts);
		common = map_get(shared, parts.key.p, parts.key.len)
				 ?: common_new(shared, &parts.key, &block);
	}
	if (common) {
		wire_free(spec_schema, (struct spec *)j->spec);
		free(j->user);
		common->jobs++;
		j->folded = pack(&f, parts.name, &block, &common->model);
		j->spec = &common->spec;
		j->user = common->user;
	}
	buf_free(&parts.key);
	buf_free(&block);
}

void job_fold(struct job *j, struct map *shared)
{
	struct buf spec = { 0 };

	if (j->folded)
		return;
	buf_room(&spec, TYPICAL_BYTES);
	wire_put(&spec, spec_schema, j->spec);
	fold(j, (struct slice){ spec.p, spec.len }, shared);
	buf_free(&spec);
}

bool job_is_dormant(const struct job *j)
{
	return job_is_done(j) || (j->state == PENDING && !j->array_tasks.n);
}

struct job *job_decode(const struct buf *row, struct map *shared,
		       struct err *err)
{
	struct wire_walk w = { job_schema(), { row->p, row->len } };
	struct job *j;

	do {
		if (!wire_step(&w))
			return wire_new(job_schema, row->p, row->len, err);
	} while (!w.member || w.member->offset != offsetof(struct job, spec));
	j = wire_new(job_schema, row->p, w.all.p - row->p, err);
	if (j && wire_get(job_schema, j, w.rest.p, w.rest.len, err) == 0) {
		if (job_is_dormant(j))
			fold(j, w.value, shared);
		if (j->folded ||
		    wire_get(job_schema, j, w.all.p, w.all.len, err) == 0)
			return j;
	}
	wire_free(job_schema, j);
	return NULL;
}

void job_drop_folded(struct job *j)
{
	struct common *common = j->folded ? common_of(j) : NULL;

	if (!common)
		return;
	if (common->greeted == j)
		common->greeted = NULL;
	if (!--common->jobs) {
		map_del(common->shared, common->user, common->key_len);
		common_free(common);
	}
	free(j->folded);
	j->folded = NULL;
	j->spec = NULL;
	j->user = NULL;
}

struct job *job_greet_kin(struct job *j)
{
	struct job *kin;

	if (!j->folded)
		return NULL;
	kin = common_of(j)->greeted;
	common_of(j)->greeted = j;
	return kin;
}

static struct spec *whole_spec(const struct job *j, struct whole_job *space)
{
	struct spec *spec = &space->spec;
	struct folded *f = j->folded;
	char *text = unpack(f, &common_of(j)->model, space->texts);

	*spec = *j->spec;
	spec->name = f->texts;
	for (uint32_t left = f->given; left; left &= left - 1) {
		*(char **)((char *)spec + own_texts[__builtin_ctz(left)]) =
			text;
		text += strlen(text) + 1;
	}
	if (f->works_in_place)
		spec->submit_dir = spec->work_dir;
	for (uint32_t i = 0; i < f->argc; i++) {
		space->argv[i] = text;
		text += strlen(text) + 1;
	}
	space->argv[f->argc] = NULL;
	if (f->argc)
		spec->argv = (struct strs){ space->argv, f->argc };
	return spec;
}

void job_unfold(struct job *j)
{
	struct whole_job borrowed;
	struct spec *spec;
	char *user;

	if (!j->folded)
		return;
	spec = wire_dup(spec_schema, whole_spec(j, &borrowed));
	user = xstrdup(j->user);
	job_drop_folded(j);
	j->spec = spec;
	j->user = user;
}

struct spec *job_own_spec(struct job *j)
{
	job_unfold(j);
	return (struct spec *)j->spec;
}

const char *job_name(const struct job *j)
{
	return j->folded ? j->folded->texts : j->spec->name;
}

struct job *job_whole(const struct job *j, struct whole_job *space)
{
	space->job = *j;
	space->job.folded = NULL;
	if (j->folded)
		space->job.spec = whole_spec(j, space);
	return &space->job;
}
