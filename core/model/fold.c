#include "core/model/fold.h"

#define AT(member) offsetof(struct spec, member)

/* The texts that are a job's own, besides its arguments. The name is first. */
static const uint16_t own_texts[] = {
	AT(name),     AT(comment),    AT(admin_comment), AT(dependency),
	AT(work_dir), AT(submit_dir), AT(std_in),	 AT(std_out),
	AT(std_err),  AT(export),     AT(extra),	 AT(submit_line),
};

struct common {
	struct spec spec;
	char *user;
	struct map *shared;
	uint32_t jobs;
};

struct folded {
	uint16_t given; /* a bit for each of own_texts */
	bool works_in_place; /* its submit_dir is its work_dir, as most are */
	uint8_t argc;
	char texts[]; /* those given, and then the arguments */
};

static char **text_at(struct spec *spec, size_t i)
{
	return (char **)((char *)spec + own_texts[i]);
}

/* Takes the job's own texts out of the spec. A longer list of arguments than
 * a whole_job has room for stays in it. */
static struct folded *pack(struct spec *spec)
{
	struct folded head = {
		.works_in_place = spec->submit_dir && str_eq(spec->submit_dir, spec->work_dir),
		.argc = spec->argv.n <= FOLDED_ARGS_MAX ? spec->argv.n : 0,
	}, *f;
	size_t size = sizeof head;
	char *end;

	if (head.works_in_place)
		str_set(&spec->submit_dir, NULL);
	for (size_t i = 0; i < LEN(own_texts); i++)
		size += *text_at(spec, i) ? strlen(*text_at(spec, i)) + 1 : 0;
	for (uint32_t i = 0; i < head.argc; i++)
		size += strlen(spec->argv.v[i]) + 1;
	f = xrealloc(NULL, size);
	*f = head;
	end = f->texts;
	for (size_t i = 0; i < LEN(own_texts); i++) {
		if (!*text_at(spec, i))
			continue;
		f->given |= 1U << i;
		end = stpcpy(end, *text_at(spec, i)) + 1;
		str_set(text_at(spec, i), NULL);
	}
	for (uint32_t i = 0; i < f->argc; i++)
		end = stpcpy(end, spec->argv.v[i]) + 1;
	if (f->argc)
		strs_free(&spec->argv);
	return f;
}

static struct buf common_key(const struct spec *spec, const char *user)
{
	struct buf key = { 0 };

	buf_room(&key, 128);
	buf_add(&key, user, strlen(user) + 1);
	wire_put(&key, spec_schema, spec);
	return key;
}

void job_fold(struct job *j, struct map *shared)
{
	struct spec *spec = (struct spec *)j->spec;
	struct common *common;
	struct buf key;

	if (j->folded || !j->user || !j->spec->name)
		return;
	j->folded = pack(spec);
	key = common_key(j->spec, j->user);
	common = map_get(shared, key.p, key.len);
	if (common) {
		wire_free(spec_schema, spec);
		free(j->user);
	} else {
		common = NEW(struct common);
		*common = (struct common){ *j->spec, j->user, shared };
		free(spec);
		map_put(shared, key.p, key.len, common);
	}
	buf_free(&key);
	common->jobs++;
	j->spec = &common->spec;
	j->user = common->user;
}

static void release(struct common *common)
{
	struct buf key;

	if (--common->jobs)
		return;
	key = common_key(&common->spec, common->user);
	if (map_del(common->shared, key.p, key.len) != common)
		abort(); /* a folded job's spec has been changed */
	buf_free(&key);
	wire_clear(spec_schema, &common->spec);
	free(common->user);
	free(common);
}

void job_drop_folded(struct job *j)
{
	if (!j->folded)
		return;
	release(OWNER(j->spec, struct common, spec));
	free(j->folded);
	j->folded = NULL;
	j->spec = NULL;
	j->user = NULL;
}

static struct spec *whole_spec(const struct job *j, struct whole_job *space)
{
	struct spec *spec = &space->spec;
	struct folded *f = j->folded;
	char *text = f->texts;

	*spec = *j->spec;
	for (uint32_t left = f->given; left; left &= left - 1) {
		*text_at(spec, __builtin_ctz(left)) = text;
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
