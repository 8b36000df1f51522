#include "core/model/tasks.h"

#include "core/text/quantity.h"
#include "core/text/ranges.h"
#include "core/text/words.h"

static int read_program(const char *line, struct vec *programs, struct err *err)
{
	struct strs words = { 0 };
	int rc = words_split(line, &words, err);

	if (rc == 0 && words.n == 1)
		rc = err_set(err, "a program must follow \"%s\"", words.v[0]);
	if (rc == 0 && words.n) {
		struct program *program = NEW(struct program);

		vec_add(programs, program);
		strs_extend(&program->argv, words.v + 1);
		if (!str_eq(words.v[0], "*"))
			rc = ranges_parse(words.v[0], &program->ranks, err);
	}
	strs_free(&words);
	return rc;
}

int programs_parse(const char *text, struct vec *programs, struct err *err)
{
	struct buf line = { 0 };
	int rc = 0;

	text = str_after(text, "\xef\xbb\xbf") ?: text; /* a byte order mark */
	for (uint32_t number = 1; rc == 0 && *text; number++) {
		size_t n = strcspn(text, "\n");

		buf_add(&line, text, n - (n && text[n - 1] == '\r'));
		text += n + (text[n] != '\0');
		if (*text && line.len && line.p[line.len - 1] == '\\') {
			buf_cut(&line, line.len - 1);
			continue;
		}
		if (read_program(buf_str(&line), programs, err) < 0)
			rc = err_wrap(err, "line %u", number);
		buf_cut(&line, 0);
	}
	buf_free(&line);
	return rc == 0 && !programs->n ? err_set(err, "it names no program")
				       : rc;
}

uint32_t programs_count(const struct vec *programs)
{
	uint32_t count = 0;

	EACH (const struct program, program, programs) {
		if (!program->ranks.n)
			return 0;
		RANGES_EACH (rank, &program->ranks)
			count = MAX(count, rank + 1);
	}
	return count;
}

static const struct program *program_of(const struct vec *programs,
					uint32_t rank)
{
	EACH (const struct program, program, programs)
		if (!program->ranks.n || ranges_has(&program->ranks, rank))
			return program;
	return NULL;
}

int programs_check(const struct vec *programs, uint32_t ntasks, struct err *err)
{
	for (uint32_t rank = 0; programs->n && rank < ntasks; rank++)
		if (!program_of(programs, rank))
			return err_set(err,
				       "no line gives a program for task %u",
				       rank);
	return 0;
}

/* The rank's place among those that run the same line. */
static uint32_t offset_of(const struct vec *programs, uint32_t rank)
{
	const struct program *own = program_of(programs, rank);
	uint32_t offset = 0;

	for (uint32_t earlier = 0; earlier < rank; earlier++)
		offset += program_of(programs, earlier) == own;
	return offset;
}

void programs_command(const struct vec *programs, uint32_t rank,
		      struct strs *argv)
{
	const struct program *program = program_of(programs, rank);

	if (!program)
		return;
	EACH (const char, word, &program->argv) {
		struct buf out = { 0 };

		for (const char *p = word; *p; p++) {
			if (*p == '%' && (p[1] == 't' || p[1] == 'o'))
				buf_addu(&out, *++p == 't' ? rank
							   : offset_of(programs,
								       rank));
			else
				buf_addc(&out, *p);
		}
		strs_add(argv, buf_str(&out));
		buf_free(&out);
	}
}

static bool differs_by_node(const char *pattern)
{
	if (strchr(pattern, '\\'))
		return false;
	for (const char *p = pattern; (p = strchr(p, '%')); p++) {
		p += 1 + strspn(p + 1, "0123456789");
		if (!*p || strchr("tnN", *p))
			return *p;
	}
	return false;
}

struct route route_of(const struct spec *spec, const struct step_spec *how,
		      int fd, uint32_t ntasks)
{
	const char *texts[] = { spec->std_in, spec->std_out,
				spec->std_err ?: spec->std_out };
	const char *text = texts[fd], *rest = text;
	uint64_t rank;

	if (how->terminal)
		return (struct route){ ROUTE_RANK };
	if (!text || list_has("all,-", text))
		return (struct route){ ROUTE_ALL };
	if (str_ieq(text, "none") || str_eq(text, "/dev/null"))
		return (struct route){ ROUTE_NONE };
	if (scan_number(&rest, ntasks - 1, &rank) && !*rest)
		return (struct route){ ROUTE_RANK, rank };
	return (struct route){ differs_by_node(text) ? ROUTE_NODE_FILE
						     : ROUTE_SRUN_FILE,
			       .pattern = text };
}

bool route_reaches_srun(const struct route *route, uint32_t rank)
{
	return route->kind == ROUTE_ALL || route->kind == ROUTE_SRUN_FILE ||
	       (route->kind == ROUTE_RANK && route->rank == rank);
}
