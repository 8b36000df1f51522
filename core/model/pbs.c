/* The #PBS directives of scripts that were written for qsub. */
#include "core/model/given.h"
#include "core/model/script.h"

struct renaming {
	const char *theirs, *ours; /* ours is NULL where we do so anyway */
};

static const struct renaming letters[] = {
	{ "a", "begin" },     { "A", "account" },  { "d", "chdir" },
	{ "e", "error" },     { "j", NULL },	   { "J", "array" },
	{ "M", "mail-user" }, { "N", "job-name" }, { "o", "output" },
	{ "q", "partition" }, { "t", "array" },	   { 0 },
};

static const struct renaming resources[] = {
	{ "depend", "dependency" },
	{ "file", "tmp" },
	{ "mem", "mem" },
	{ "mpiprocs", "ntasks-per-node" },
	{ "ncpus", "mincpus" },
	{ "ngpus", "gpus-per-node" },
	{ "gpus", "gpus-per-node" },
	{ "nice", "nice" },
	{ "nodes", "nodes" },
	{ "ompthreads", "cpus-per-task" },
	{ "pmem", "mem-per-cpu" },
	{ "ppn", "ntasks-per-node" },
	{ "procs", "ntasks" },
	{ "select", "nodes" },
	{ "walltime", "time" },
	{ 0 },
};

static bool rename_into(struct strs *out, const struct renaming *table,
			const char *name, const char *value)
{
	while (table->theirs && !str_eq(table->theirs, name))
		table++;
	if (table->ours)
		strs_give(out, xasprintf("--%s=%s", table->ours, value));
	return table->theirs;
}

/* nodes=2:ppn=4,walltime=1:00:00: a colon before NAME= separates too. */
static size_t resource_length(const char *p)
{
	size_t n = strcspn(p, ":,");

	while (p[n] == ':' && p[n + 1 + strcspn(p + n + 1, "=:,")] != '=')
		n += 1 + strcspn(p + n + 1, ":,");
	return n;
}

static void translate_resources(struct job_opts *o, uint32_t line,
				const char *p, struct strs *out)
{
	while (*p) {
		size_t n = resource_length(p);
		char *name = xstrndup(p, n), *value = strchr(name, '=');

		if (value)
			*value++ = '\0';
		if (!value || !rename_into(out, resources, name, value))
			add_hint(
				o,
				"line %u: #PBS %s is ignored; write it as an #SBATCH line",
				line, name);
		free(name);
		p += n + (p[n] != '\0');
	}
}

static bool translate_option(struct job_opts *o, uint32_t line, char letter,
			     const char *value, struct strs *out)
{
	switch (letter) {
	case 'l':
	case 'W':
		translate_resources(o, line, value, out);
		return true;
	case 'm':
		strs_give(out, xasprintf("--mail-type=NONE%s%s%s",
					 strchr(value, 'a') ? ",FAIL" : "",
					 strchr(value, 'b') ? ",BEGIN" : "",
					 strchr(value, 'e') ? ",END" : ""));
		return true;
	case 'v':
		strs_give(out, xasprintf("--export=ALL,%s", value));
		return true;
	default:
		return rename_into(out, letters, (char[]){ letter, '\0' },
				   value);
	}
}

void pbs_translate(struct job_opts *o, uint32_t line, const struct strs *words,
		   struct strs *out)
{
	for (uint32_t i = 0; i < words->n; i++) {
		const char *word = words->v[i], *value = NULL;

		if (str_eq(word, "-h"))
			strs_add(out, "--hold");
		if (str_eq(word, "-h") || str_eq(word, "-V"))
			continue;
		if (word[0] == '-' && word[1])
			value = word[2] ? word + 2 : words->v[++i];
		if (!value || !translate_option(o, line, word[1], value, out))
			add_hint(
				o,
				"line %u: #PBS %s is ignored; write it as an #SBATCH line",
				line, word);
	}
}
