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
/* What is summed over tasks is also their most, if there is but one. */
#define OF_ONE(name, expression) \
	MEASURED(name, step->ntasks == 1 ? (expression) : V_BLANK())
#define EACH_TASK(sum) ((sum) / MAX(step->ntasks, 1))

static struct value cpu_of(const struct step *step)
{
	return V_DURATION((int64_t)(EACH_TASK(step->usage.user_time +
					      step->usage.system_time) /
				    MICROSECONDS));
}

static struct value disk(uint64_t bytes, struct style *style)
{
	return value_printf(style, "%.2fM", (double)bytes / (1 << 20));
}

/* The mean over `tasks`. Memory has a peak and no sum, so only one task's is
 * known. */
static struct value taken_in(const struct step *step, uint32_t tasks,
			     struct style *style)
{
	const struct usage *u = &step->usage;

	buf_adds(&style->scratch, "cpu=");
	value_print(&style->scratch,
		    V_DURATION((int64_t)((u->user_time + u->system_time) /
					 tasks / MICROSECONDS)),
		    style);
	buf_printf(&style->scratch, ",fs/disk=%ju",
		   (uintmax_t)(u->read_bytes / tasks));
	if (step->ntasks == 1) {
		buf_adds(&style->scratch, ",mem=");
		value_print(&style->scratch, size(u->max_rss), style);
	}
	return V_SCRATCH(style);
}

static struct value put_out(uint64_t bytes, struct style *style)
{
	return value_printf(style, "fs/disk=%ju", (uintmax_t)bytes);
}

PLAIN(user_time, cpu_time(job_view_usage(view).user_time, style))
PLAIN(system_time, cpu_time(job_view_usage(view).system_time, style))
PLAIN(total_time, cpu_time(job_view_usage(view).user_time +
				   job_view_usage(view).system_time,
			   style))
MEASURED(max_rss, size(step->usage.max_rss))
MEASURED(only_node, step->tres.nodes == 1 ? V_TEXT(step->node_list) : V_BLANK())
MEASURED(mean_cpu, cpu_of(step))
MEASURED(mean_read, disk(EACH_TASK(step->usage.read_bytes), style))
MEASURED(mean_written, disk(EACH_TASK(step->usage.written_bytes), style))
MEASURED(mean_in, taken_in(step, MAX(step->ntasks, 1), style))
MEASURED(all_in, taken_in(step, 1, style))
MEASURED(mean_out, put_out(EACH_TASK(step->usage.written_bytes), style))
MEASURED(all_out, put_out(step->usage.written_bytes, style))
OF_ONE(only_task, V_NUMBER(0))
OF_ONE(one_rss, size(step->usage.max_rss))
OF_ONE(one_cpu, cpu_of(step))
OF_ONE(one_read, disk(step->usage.read_bytes, style))
OF_ONE(one_written, disk(step->usage.written_bytes, style))
OF_ONE(one_in, taken_in(step, 1, style))
OF_ONE(one_out, put_out(step->usage.written_bytes, style))
PLAIN(not_measured, V_BLANK())

const struct field usage_fields[] = {
	{ .sacct = "TotalCPU", 10, .get = get_total_time },
	{ .sacct = "UserCPU", 10, .get = get_user_time },
	{ .sacct = "SystemCPU", 10, .get = get_system_time },
	{ .sacct = "AveCPU", 10, .get = get_mean_cpu },
	{ .sacct = "MinCPU", 10, .get = get_one_cpu },
	{ .sacct = "MinCPUNode", 10, .get = get_only_node },
	{ .sacct = "MinCPUTask", 10, .get = get_only_task },
	{ .sacct = "MaxRSS", 10, .get = get_max_rss },
	{ .sacct = "MaxRSSNode", 10, .get = get_only_node },
	{ .sacct = "MaxRSSTask", 10, .get = get_only_task },
	{ .sacct = "AveRSS", 10, .get = get_one_rss },
	{ .sacct = "MaxDiskRead", 12, .get = get_one_read },
	{ .sacct = "MaxDiskReadNode", 15, .get = get_only_node },
	{ .sacct = "MaxDiskReadTask", 15, .get = get_only_task },
	{ .sacct = "AveDiskRead", 14, .get = get_mean_read },
	{ .sacct = "MaxDiskWrite", 12, .get = get_one_written },
	{ .sacct = "MaxDiskWriteNode", 16, .get = get_only_node },
	{ .sacct = "MaxDiskWriteTask", 16, .get = get_only_task },
	{ .sacct = "AveDiskWrite", 14, .get = get_mean_written },
	{ .sacct = "TRESUsageInAve", 14, .get = get_mean_in },
	{ .sacct = "TRESUsageInMax", 14, .get = get_one_in },
	{ .sacct = "TRESUsageInMin", 14, .get = get_one_in },
	{ .sacct = "TRESUsageInTot", 14, .get = get_all_in },
	{ .sacct = "TRESUsageOutAve", 15, .get = get_mean_out },
	{ .sacct = "TRESUsageOutMax", 15, .get = get_one_out },
	{ .sacct = "TRESUsageOutMin", 15, .get = get_one_out },
	{ .sacct = "TRESUsageOutTot", 15, .get = get_all_out },
	{ .sacct = "TRESUsageInMaxNode", 18, .get = get_not_measured },
	{ .sacct = "TRESUsageInMaxTask", 18, .get = get_not_measured },
	{ .sacct = "TRESUsageInMinNode", 18, .get = get_not_measured },
	{ .sacct = "TRESUsageInMinTask", 18, .get = get_not_measured },
	{ .sacct = "TRESUsageOutMaxNode", 19, .get = get_not_measured },
	{ .sacct = "TRESUsageOutMaxTask", 19, .get = get_not_measured },
	{ .sacct = "TRESUsageOutMinNode", 19, .get = get_not_measured },
	{ .sacct = "TRESUsageOutMinTask", 19, .get = get_not_measured },
	{ .sacct = "MaxVMSize", 10, .get = get_not_measured },
	{ .sacct = "MaxVMSizeNode", 14, .get = get_not_measured },
	{ .sacct = "MaxVMSizeTask", 14, .get = get_not_measured },
	{ .sacct = "AveVMSize", 10, .get = get_not_measured },
	{ .sacct = "MaxPages", 8, .get = get_not_measured },
	{ .sacct = "MaxPagesNode", 12, .get = get_not_measured },
	{ .sacct = "MaxPagesTask", 14, .get = get_not_measured },
	{ .sacct = "AvePages", 10, .get = get_not_measured },
	{ .sacct = "AveCPUFreq", 10, .get = get_not_measured },
	{ .sacct = "ConsumedEnergy", 14, .get = get_not_measured },
	{ .sacct = "ConsumedEnergyRaw", 17, .get = get_not_measured },
	{ 0 },
};
