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
	uint32_t argc;
	char *argv[]; /* with a NULL if any; then the texts, then the arguments
		       */
};

static char **text_at(struct spec *spec, size_t i)
{
	return (char **)((char *)spec + own_texts[i]);
}

static size_t argv_slots(uint32_t argc)
{
	return argc ? argc + 1 : 0;
}

static char *first_text(const struct folded *f)
{
	return (char *)(f->argv + argv_slots(f->argc));
}

/* Takes the job's own texts out of the spec. */
static struct folded *pack(struct spec *spec)
{
	size_t size = argv_slots(spec->argv.n) * sizeof(char *);
	bool in_place =
		spec->submit_dir && str_eq(spec->submit_dir, spec->work_dir);
	struct folded *f;
	char *end;

	if (in_place)
		str_set(&spec->submit_dir, NULL);

	for (size_t i = 0; i < LEN(own_texts); i++)
		size += *text_at(spec, i) ? strlen(*text_at(spec, i)) + 1 : 0;
	EACH (const char, argument, &spec->argv)
		size += strlen(argument) + 1;
	f = xcalloc(1, sizeof *f + size);
	f->works_in_place = in_place;
	f->argc = spec->argv.n;
	end = first_text(f);
	for (size_t i = 0; i < LEN(own_texts); i++) {
		if (!*text_at(spec, i))
			continue;
		f->given |= 1U << i;
		end = stpcpy(end, *text_at(spec, i)) + 1;
		str_set(text_at(spec, i), NULL);
	}
	for (uint32_t i = 0; i < f->argc; i++) {
		f->argv[i] = end;
		end = stpcpy(end, spec->argv.v[i]) + 1;
	}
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

static struct spec *whole_spec(const struct job *j, struct spec *spec)
{
	struct folded *f = j->folded;
	char *text = first_text(f);

	*spec = *j->spec;
	for (uint32_t left = f->given; left; left &= left - 1) {
		*text_at(spec, __builtin_ctz(left)) = text;
		text += strlen(text) + 1;
	}
	if (f->works_in_place)
		spec->submit_dir = spec->work_dir;
	if (f->argc)
		spec->argv = (struct strs){ f->argv, f->argc };
	return spec;
}

void job_unfold(struct job *j)
{
	struct spec borrowed, *spec;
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
	return j->folded ? first_text(j->folded) : j->spec->name;
}

struct job *job_whole(const struct job *j, struct whole_job *space)
{
	space->job = *j;
	space->job.folded = NULL;
	if (j->folded)
		space->job.spec = whole_spec(j, &space->spec);
	return &space->job;
}
