/* The fields of a job or step: what its processes used. */
#include "core/model/job_getters.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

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

/* 1.50M */
static struct value traffic(uint64_t bytes, struct style *style)
{
	return style->unit || !bytes ? size(bytes)
				     : value_printf(style, "%.2fM",
						    (double)bytes / (1 << 20));
}

static struct value seconds(uint64_t micros)
{
	return V_DURATION((int64_t)(micros / MICROSECONDS));
}

static struct value node_of(const struct step *step, const struct gauge *gauge,
			    struct style *style)
{
	struct strs names = { 0 };
	struct value name;
	struct err err;

	hostlist_expand(step->node_list ?: "", &names, &err);
	name = value_printf(style, "%s",
			    gauge->node < names.n ? names.v[gauge->node] : "");
	strs_free(&names);
	return name;
}

enum statistic { MEAN, EXTREME, TOTAL };

static uint64_t pick(const struct usage *used, const struct gauge *gauge,
		     enum statistic which)
{
	return which == EXTREME
		       ? gauge->extreme
		       : gauge->total / (which == MEAN ? used->tasks : 1);
}

/* cpu=00:00:05,fs/disk=1024,mem=900K,pages=0,vmem=4096K */
static struct value tres_in(const struct usage *u, enum statistic which,
			    struct style *style)
{
	struct buf *text = &style->scratch;

	buf_cut(text, 0);
	if (which != EXTREME || u->tasks == 1) {
		buf_adds(text, "cpu=");
		print_seconds(text,
			      (int64_t)(pick(u, &u->cpu, which) / MICROSECONDS),
			      true);
		buf_addc(text, ',');
	}
	buf_printf(text, "fs/disk=%ju,mem=%juK,pages=%ju,vmem=%juK",
		   (uintmax_t)pick(u, &u->read, which),
		   (uintmax_t)pick(u, &u->rss, which) / 1024,
		   (uintmax_t)pick(u, &u->faults, which),
		   (uintmax_t)pick(u, &u->vm, which) / 1024);
	return V_SCRATCH(style);
}

static struct value tres_out(const struct usage *u, enum statistic which,
			     struct style *style)
{
	return value_printf(style, "fs/disk=%ju",
			    (uintmax_t)pick(u, &u->written, which));
}

/* Only a step has these, once it has ended or sstat has measured it. */
#define MEASURED(name, expression) \
	PLAIN(name, step && step->usage.tasks ? (expression) : V_BLANK())

/* `show` spells an amount, which it finds in n. */
#define GAUGE_GETTERS(gauge, show) \
	static struct value show_##gauge(uint64_t n, \
					 struct style *style UNUSED) \
	{ \
		return show; \
	} \
	MEASURED(gauge, show_##gauge(step->usage.gauge.extreme, style)) \
	MEASURED(gauge##_mean, \
		 show_##gauge(pick(&step->usage, &step->usage.gauge, MEAN), \
			      style)) \
	MEASURED(gauge##_task, V_NUMBER(step->usage.gauge.task)) \
	MEASURED(gauge##_node, node_of(step, &step->usage.gauge, style))

#define GAUGE_ROWS(gauge, extreme, name, width, node_width, task_width, \
		   mean_width) \
	{ .sacct = extreme name, width, .get = get_##gauge }, \
		{ .sacct = extreme name "Node", \
		  node_width, \
		  .get = get_##gauge##_node }, \
		{ .sacct = extreme name "Task", \
		  task_width, \
		  .get = get_##gauge##_task }, \
	{ \
		.sacct = "Ave" name, mean_width, .get = get_##gauge##_mean \
	}

PLAIN(user_time, cpu_time(job_view_usage(view).user_time, style))
PLAIN(system_time, cpu_time(job_view_usage(view).system_time, style))
PLAIN(total_time, cpu_time(job_view_usage(view).user_time +
				   job_view_usage(view).system_time,
			   style))
PLAIN(unmeasured, V_BLANK())
GAUGE_GETTERS(cpu, seconds(n))
GAUGE_GETTERS(rss, size(n))
GAUGE_GETTERS(vm, size(n))
GAUGE_GETTERS(faults, V_NUMBER(n))
GAUGE_GETTERS(read, traffic(n, style))
GAUGE_GETTERS(written, traffic(n, style))
MEASURED(in_mean, tres_in(&step->usage, MEAN, style))
MEASURED(in_most, tres_in(&step->usage, EXTREME, style))
MEASURED(in_total, tres_in(&step->usage, TOTAL, style))
MEASURED(out_mean, tres_out(&step->usage, MEAN, style))
MEASURED(out_most, tres_out(&step->usage, EXTREME, style))
MEASURED(out_total, tres_out(&step->usage, TOTAL, style))

const struct field usage_fields[] = {
	{ .sacct = "TotalCPU", 10, .get = get_total_time },
	{ .sacct = "UserCPU", 10, .get = get_user_time },
	{ .sacct = "SystemCPU", 10, .get = get_system_time },
	GAUGE_ROWS(cpu, "Min", "CPU", 10, 10, 10, 10),
	GAUGE_ROWS(rss, "Max", "RSS", 10, 10, 10, 10),
	GAUGE_ROWS(vm, "Max", "VMSize", 10, 14, 14, 10),
	GAUGE_ROWS(faults, "Max", "Pages", 8, 12, 14, 10),
	GAUGE_ROWS(read, "Max", "DiskRead", 12, 15, 15, 14),
	GAUGE_ROWS(written, "Max", "DiskWrite", 12, 16, 16, 14),
	{ .sacct = "TRESUsageInAve", 14, .get = get_in_mean },
	{ .sacct = "TRESUsageInMax", 14, .get = get_in_most },
	{ .sacct = "TRESUsageInTot", 14, .get = get_in_total },
	{ .sacct = "TRESUsageOutAve", 15, .get = get_out_mean },
	{ .sacct = "TRESUsageOutMax", 15, .get = get_out_most },
	{ .sacct = "TRESUsageOutTot", 15, .get = get_out_total },
	{ .sacct = "AveCPUFreq", 10, .get = get_unmeasured },
	{ .sacct = "ConsumedEnergy", 14, .get = get_unmeasured },
	{ .sacct = "ConsumedEnergyRaw", 17, .get = get_unmeasured },
	{ .sacct = "TRESUsageInMaxNode", 18, .get = get_unmeasured },
	{ .sacct = "TRESUsageInMaxTask", 18, .get = get_unmeasured },
	{ .sacct = "TRESUsageInMin", 14, .get = get_unmeasured },
	{ .sacct = "TRESUsageInMinNode", 18, .get = get_unmeasured },
	{ .sacct = "TRESUsageInMinTask", 18, .get = get_unmeasured },
	{ .sacct = "TRESUsageOutMaxNode", 19, .get = get_unmeasured },
	{ .sacct = "TRESUsageOutMaxTask", 19, .get = get_unmeasured },
	{ .sacct = "TRESUsageOutMin", 15, .get = get_unmeasured },
	{ .sacct = "TRESUsageOutMinNode", 19, .get = get_unmeasured },
	{ .sacct = "TRESUsageOutMinTask", 19, .get = get_unmeasured },
	{ 0 },
};
