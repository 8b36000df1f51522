/* The fields of a job or step: what its processes used. */
#include "core/model/job_getters.h"

enum { MICROSECONDS = 1000000 };

struct usage job_view_usage(const struct job_view *view)
{
	struct usage sum = { 0 };

	if (view->step)
		return view->step->usage;
	EACH (const struct step, step, &view->steps)
		usage_add(&sum, &step->usage);
	return sum;
}

/* Under an hour, it has milliseconds in place of hours. */
static struct value cpu_time(uint64_t micros, struct style *style)
{
	uint64_t seconds = micros / MICROSECONDS;

	if (seconds >= 3600 || micros % MICROSECONDS < 1000)
		return V_DURATION((int64_t)seconds);
	return value_printf(style, "%02u:%02u.%03u", (unsigned)(seconds / 60),
			    (unsigned)(seconds % 60),
			    (unsigned)(micros % MICROSECONDS / 1000));
}

static struct value size(uint64_t bytes)
{
	return (struct value){ V_KILOBYTES, (int64_t)(bytes / 1024) };
}

/* Only a step that has ended has these. */
#define MEASURED(name, expression) \
	PLAIN(name, step && step->end ? (expression) : V_BLANK())

PLAIN(user_time, cpu_time(job_view_usage(view).user_time, style))
PLAIN(system_time, cpu_time(job_view_usage(view).system_time, style))
PLAIN(total_time, cpu_time(job_view_usage(view).user_time +
				   job_view_usage(view).system_time,
			   style))
MEASURED(max_rss, size(step->usage.max_rss))

const struct field usage_fields[] = {
	{ .sacct = "TotalCPU", 10, .get = get_total_time },
	{ .sacct = "UserCPU", 10, .get = get_user_time },
	{ .sacct = "SystemCPU", 10, .get = get_system_time },
	{ .sacct = "MaxRSS", 10, .get = get_max_rss },
	{ 0 },
};
