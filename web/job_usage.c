/* What a job has used of its CPUs and memory: in all, and over time. */
#include "web/api.h"

enum { BINS = 120, MEASURED_MOST = 16 };

#define MEGABYTE (1024.0 * 1024.0)

/* Sums over the job's steps and nodes. Times are seconds from its start. */
struct course {
	int64_t start;
	double width, end;
	struct bin {
		double cpu_seconds, byte_seconds;
	} bins[BINS];
	double cpu_seconds, peak_bytes;
};

static void spread(struct course *s, double from, double to, double cpus,
		   double bytes)
{
	to = MIN(to, BINS * s->width);
	s->end = MAX(s->end, to);
	for (int i = (int)(MAX(from, 0) / s->width);
	     i < BINS && i * s->width < to; i++) {
		double overlap =
			MIN(to, (i + 1) * s->width) - MAX(from, i * s->width);

		s->bins[i].cpu_seconds += cpus * overlap;
		s->bins[i].byte_seconds += bytes * overlap;
	}
}

/* A node's samples stand together. Its last has no memory, as its tasks are
 * gone. */
static void add_samples(struct course *s, const struct step *step,
			const struct vec *samples)
{
	double offset = (double)(step->start - s->start);
	struct sample last = { 0 };

	EACH (const struct sample, now, samples) {
		if (now->node != last.node)
			last = (struct sample){ 0 };
		if (now->milliseconds > last.milliseconds)
			spread(s, offset + (double)last.milliseconds / 1e3,
			       offset + (double)now->milliseconds / 1e3,
			       (double)(now->cpu_time -
					MIN(last.cpu_time, now->cpu_time)) /
				       1e3 /
				       (double)(now->milliseconds -
						last.milliseconds),
			       (double)(now->rss ?: last.rss));
		last = *now;
	}
}

static void add_step(struct course *s, const struct step *step,
		     const struct usage *used, const struct vec *samples)
{
	s->cpu_seconds += (double)(used->user_time + used->system_time) / 1e6;
	s->peak_bytes = MAX(s->peak_bytes, (double)used->max_rss);
	add_samples(s, step, samples);
}

static int add_running(struct exchange *x, struct course *s,
		       const struct step *step, struct err *err)
{
	struct measurement *m = x->cluster->call(
		MSG_MEASURE,
		&(struct run_id){ step->job_id, step->restarts, step->id },
		err);

	if (!m)
		return err->code == E_ALREADY_DONE ? 0 : -1;
	add_step(s, step, &m->usage, &m->profile);
	wire_free(measurement_schema, m);
	return 0;
}

static void write_series(struct json *w, const struct course *s)
{
	json_open(w, "samples", '[');
	for (int i = 0; i < BINS && i * s->width < s->end; i++) {
		double seconds = MIN(s->width, s->end - i * s->width);

		json_open(w, NULL, '{');
		json_number(w, "time", s->start + (int64_t)(i * s->width));
		json_float(w, "cpus", s->bins[i].cpu_seconds / seconds);
		json_float(w, "memory_mb",
			   s->bins[i].byte_seconds / seconds / MEGABYTE);
		json_close(w, '}');
	}
	json_close(w, ']');
}

static int write_usage(struct exchange *x, const struct found *f,
		       struct err *err)
{
	const struct job *j = f->job;
	int64_t span = j->start ? (job_has_ended(j) ? j->end : x->style.now) -
					  j->start
				: 0,
		width = MAX(span, 0) / (BINS - 1) + 1;
	struct course s = { j->start, (double)width };
	struct json *w = &x->json;
	uint32_t running = 0;

	EACH (const struct step, step, &f->steps) {
		if (step->end)
			add_step(&s, step, &step->usage, &step->profile);
		else if (++running <= MEASURED_MOST &&
			 add_running(x, &s, step, err) < 0)
			return -1;
	}
	json_number(w, "now", x->style.now);
	json_number(w, "elapsed", job_elapsed(j, x->style.now));
	json_number(w, "nodes", j->tres.nodes);
	json_number(w, "cpus", j->tres.cpus);
	json_number(w, "memory_mb", (int64_t)j->tres.mem);
	json_float(w, "cpu_seconds", s.cpu_seconds);
	json_float(w, "node_peak_mb", s.peak_bytes / MEGABYTE);
	json_number(w, "steps_left_out", running - MIN(running, MEASURED_MOST));
	write_series(w, &s);
	return 0;
}

int get_job_usage(struct exchange *x, struct err *err)
{
	return with_job(x, write_usage, true, err);
}
