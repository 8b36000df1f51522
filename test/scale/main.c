/* scale SLUICE DIR SIZE - measures a controller with SIZE times 10,000 nodes
 * and a million waiting jobs. docs/performance.md explains each figure.
 */
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/words.h"
#include "exec/home.h"
#include "test/scale/scale.h"

/* At a size of one. */
enum { NODES = 10000, WAITING_JOBS = 1000000, BRIEF_JOBS = 100000 };
enum { REPEATS = 21, IDLE_MS = 4000, TURNOVER = 50, PATIENCE_MS = 300000 };

struct bench {
	const char *sluice, *home;
	uint32_t waiting, brief;
	pid_t controller;
	struct fleet nodes, watcher;
	uint32_t first_running; /* the id of the first job that fills a node */
};

static void report(const char *figure, double value, const char *unit)
{
	printf("%s %s %.2f\n", figure, unit, value);
	fflush(stdout);
}

static void await_count(const atomic_uint *count, uint32_t wanted,
			const char *what)
{
	double start = milliseconds();

	while (*count < wanted) {
		if (waitpid(-1, NULL, WNOHANG) > 0)
			fatal("a process ended while we waited for %s", what);
		if (milliseconds() - start > PATIENCE_MS)
			fatal("gave up at %u of %u %s", *count, wanted, what);
		poll(NULL, 0, 1);
	}
}

/* Of all the controller's threads. */
static double cpu_ms(const struct bench *b)
{
	struct timespec used;
	clockid_t clock;

	if (clock_getcpuclockid(b->controller, &clock) != 0 ||
	    clock_gettime(clock, &used) < 0)
		fatal("cannot read the controller's CPU time");
	return (double)used.tv_sec * 1e3 + (double)used.tv_nsec / 1e6;
}

static double peak_megabytes(const struct bench *b)
{
	char *path = xasprintf("/proc/%d/status", b->controller);
	struct buf text = { 0 };
	const char *line;
	struct err err;
	double kilobytes;

	must(file_read(path, &text, 1 << 16, &err), &err);
	line = strstr(buf_str(&text), "VmHWM:");
	if (!line)
		fatal("%s has no VmHWM", path);
	kilobytes = strtod(line + strlen("VmHWM:"), NULL);
	buf_free(&text);
	free(path);
	return kilobytes / 1024;
}

static pid_t spawn(const struct bench *b, const char *line)
{
	struct strs argv = { 0 };
	struct err err;
	pid_t pid;

	must(words_split(line, &argv, &err), &err);
	must(pid = process_spawn(b->sluice, argv.v, environ, -1, &err), &err);
	strs_free(&argv);
	return pid;
}

/* Runs a real command, and returns the milliseconds that it took. */
static double command(const struct bench *b, const char *line)
{
	double start = milliseconds();
	int status;

	if (waitpid(spawn(b, line), &status, 0) < 0 || status)
		fatal("`%s` failed", line);
	return milliseconds() - start;
}

static int compare_times(const void *a, const void *b)
{
	return CMP(*(const double *)a, *(const double *)b);
}

static double median_of(double times[REPEATS])
{
	qsort(times, REPEATS, sizeof *times, compare_times);
	return times[REPEATS / 2];
}

static double median(const struct bench *b, const char *line)
{
	double times[REPEATS];

	for (size_t i = 0; i < LEN(times); i++)
		times[i] = command(b, line);
	return median_of(times);
}

/* Waits for the controller to answer, and returns how many jobs wait or run. */
static uint32_t queue_length(const struct bench *b)
{
	struct rpc rpc = { .home = b->home, .patient = true };
	struct cluster_info *info;
	struct err err;
	uint32_t length;

	while (!(info = rpc_call(&rpc, MSG_PING, NULL, &err))) {
		if (waitpid(b->controller, NULL, WNOHANG))
			fatal("the controller has stopped: %s", err.msg);
		poll(NULL, 0, 5);
	}
	length = info->pending + info->running;
	wire_free(cluster_info_schema, info);
	rpc_close(&rpc);
	return length;
}

static void expect_jobs(const struct bench *b, uint32_t expected,
			const char *when)
{
	uint32_t length = queue_length(b);

	if (length != expected)
		fatal("%s the queue has %u jobs, and not %u", when, length,
		      expected);
}

static void kill_controller(const struct bench *b)
{
	kill(b->controller, SIGKILL);
	waitpid(b->controller, NULL, 0);
}

static void watch(struct bench *b)
{
	fleet_start(&b->watcher);
	await_count(&b->watcher.tally->round_trips, 1, "heartbeats");
}

static void report_longest_turn(struct bench *b, const char *figure)
{
	struct tally *tally = b->watcher.tally;

	await_count(&tally->round_trips, tally->round_trips + 2, "heartbeats");
	report(figure, tally->longest_us / 1e3, "ms");
	fleet_stop(&b->watcher);
}

static void create_cluster(struct bench *b)
{
	char *path = path_in(b->home, HOME_CONF),
	     *state = path_in(b->home, HOME_STATE);
	char *conf = xasprintf(
		"ClusterName=scale\nMaxArraySize=%d\nDefMemPerCPU=1000\n"
		"SchedulerType=sched/backfill\nPriorityType=priority/multifactor\n"
		"PriorityWeightAge=1000\nPriorityWeightFairshare=10000\nPriorityWeightJobSize=1000\n"
		"NodeName=n[1-%u] Sockets=2 CoresPerSocket=%d ThreadsPerCore=1 RealMemory=%d\n"
		"PartitionName=main Nodes=ALL Default=YES MaxTime=7-0\n",
		WAITING_JOBS + 1, b->nodes.size, NODE_CPUS / 2, NODE_MEGABYTES);
	struct err err;

	must(make_dirs(b->home, 0755, &err), &err);
	must(make_dirs(state, 0700, &err), &err);
	must(file_replace(path, conf, strlen(conf), 0644, &err), &err);
	b->controller = spawn(b, "slurmctld -D");
	expect_jobs(b, 0, "at first");
	fleet_enrol(&b->nodes);
	fleet_enrol(&b->watcher);
	free(path);
	free(state);
	free(conf);
}

static void connect_nodes(struct bench *b)
{
	double start, cpu;

	watch(b);
	start = milliseconds();
	cpu = cpu_ms(b);
	fleet_start(&b->nodes);
	await_count(&b->nodes.tally->connected, b->nodes.size, "nodes");
	report("connect", (milliseconds() - start) / 1e3, "s");
	report("connect_cpu", (cpu_ms(b) - cpu) * 1e3 / b->nodes.size,
	       "us/node");
	report_longest_turn(b, "turn_connecting");
}

static void stay_idle(const struct bench *b, const char *figure)
{
	double start = milliseconds(), cpu = cpu_ms(b);

	poll(NULL, 0, IDLE_MS);
	report(figure, 100 * (cpu_ms(b) - cpu) / (milliseconds() - start), "%");
}

/* Root has no jobs but these few, and job 1 is the first of them. */
static void time_commands(const struct bench *b, const char *suffix)
{
	static const struct {
		const char *figure, *line;
	} commands[] = {
		{ "sbatch", "sbatch --begin=now+1day --time=10 --wrap=true" },
		{ "squeue_job", "squeue --jobs=1" },
		{ "squeue_user", "squeue --user=root" },
	};

	for (size_t i = 0; i < LEN(commands); i++) {
		char *figure = xasprintf("%s_%s", commands[i].figure, suffix);

		report(figure, median(b, commands[i].line), "ms");
		free(figure);
	}
}

static void put_brief_job(void *options, uint32_t i UNUSED, struct buf *framed)
{
	load_put_job(framed, options, "#!/bin/sh\ntrue\n");
}

static void submit_separate(const struct bench *b)
{
	load_send(b->home,
		  &(struct load){ b->brief, put_brief_job, NULL, "--time=10" });
}

static void submit_array(const struct bench *b)
{
	char *options = xasprintf("--time=10 --array=1-%u", b->brief);

	load_send(b->home, &(struct load){ 1, put_brief_job, NULL, options });
	free(options);
}

static void open_partition(const struct bench *b)
{
	command(b, "scontrol update PartitionName=main State=UP");
}

/* A node is told to forget a job once its end is on disk. */
static void time_brief_jobs(const struct bench *b, const char *name,
			    void (*begin)(const struct bench *b))
{
	uint32_t forgotten = b->nodes.tally->forgotten;
	double start = milliseconds(), cpu = cpu_ms(b);
	char *cost = xasprintf("%s_cpu", name);

	begin(b);
	await_count(&b->nodes.tally->forgotten, forgotten + b->brief,
		    "ended jobs");
	report(name, b->brief * 1e3 / (milliseconds() - start), "jobs/s");
	report(cost, (cpu_ms(b) - cpu) * 1e3 / b->brief, "us/job");
	free(cost);
}

static void run_brief_work(struct bench *b)
{
	uint32_t before = queue_length(b);

	watch(b);
	time_brief_jobs(b, "jobs", submit_separate);
	time_brief_jobs(b, "array", submit_array);
	command(b, "scontrol update PartitionName=main State=DOWN");
	submit_separate(b);
	expect_jobs(b, before + b->brief, "with the partition down");
	time_brief_jobs(b, "backlog", open_partition);
	expect_jobs(b, before, "after the brief jobs");
	report_longest_turn(b, "turn_running");
}

static void put_filler(void *arg UNUSED, uint32_t i, struct buf *framed)
{
	char options[64];

	snprintf(options, sizeof options, "--exclusive --time=%u",
		 60 + i * 7 % 1380);
	load_put_job(framed, options, ENDLESS_SCRIPT);
}

static void note_filler(void *arg, uint32_t i, const struct frame *reply)
{
	struct bench *b = arg;
	struct receipt receipt = { 0 };
	struct err err;

	must(wire_get(receipt_schema, &receipt, reply->data, reply->len, &err),
	     &err);
	b->first_running = i ? MIN(b->first_running, receipt.job) : receipt.job;
	wire_clear(receipt_schema, &receipt);
}

/* Each user cycles through 4 x 5 x 5 requests, so there are 10,000 shapes. */
static void put_waiting_job(void *arg UNUSED, uint32_t i, struct buf *framed)
{
	static const uint32_t nodes[] = { 1, 1, 2, 8 },
			      tasks[] = { 1, 4, 16, 32, 64 },
			      minutes[] = { 10, 60, 240, 720, 2880 };
	uint32_t n = i / USERS + i % USERS;
	char options[128];

	snprintf(
		options, sizeof options,
		"--nodes=%u --ntasks-per-node=%u --time=%u --mem-per-cpu=%u --job-name=sample%u",
		nodes[n % 4], tasks[n / 4 % 5], minutes[n / 20 % 5],
		1000 + n % 4 * 500, i);
	load_put_job(framed, options, ENDLESS_SCRIPT);
}

static void fill_queue(struct bench *b)
{
	uint32_t before = queue_length(b), started = b->nodes.tally->started;
	double start, cpu;

	load_send(b->home,
		  &(struct load){ b->nodes.size, put_filler, note_filler, b });
	await_count(&b->nodes.tally->started, started + b->nodes.size,
		    "busy nodes");
	watch(b);
	start = milliseconds();
	cpu = cpu_ms(b);
	load_send(b->home, &(struct load){ b->waiting, put_waiting_job });
	report("submit", b->waiting * 1e3 / (milliseconds() - start), "jobs/s");
	report("submit_cpu", (cpu_ms(b) - cpu) * 1e3 / b->waiting, "us/job");
	report_longest_turn(b, "turn_submitting");
	expect_jobs(b, before + b->nodes.size + b->waiting, "once filled");
}

/* In turn with a job that is alike in all but its tasks. */
static void time_huge_array(const struct bench *b)
{
	static const char single[] =
		"sbatch --job-name=huge --time=10 --wrap=true";
	char *array = xasprintf("%s --array=1-%u", single, b->waiting);
	double one[REPEATS], accept[REPEATS], slowest_cancel = 0;
	uint32_t before = queue_length(b);

	for (size_t i = 0; i < REPEATS; i++) {
		double cancel;

		one[i] = command(b, single);
		command(b, "scancel --user=root --name=huge");
		accept[i] = command(b, array);
		cancel = command(b, "scancel --user=root --name=huge");
		slowest_cancel = MAX(slowest_cancel, cancel);
	}
	report("one_job_accept", median_of(one), "ms");
	report("huge_array_accept", median_of(accept), "ms");
	report("huge_array_cancel", slowest_cancel, "ms");
	expect_jobs(b, before, "after the arrays");
	free(array);
}

/* Frees one node after another, for the scheduler to fill from the queue. */
static void turn_over(const struct bench *b)
{
	uint32_t count = MIN(TURNOVER, b->nodes.size);
	struct tally *tally = b->nodes.tally;
	uint32_t started = tally->started;
	double cpu = cpu_ms(b);

	for (uint32_t i = 0; i < count; i++) {
		char *line = xasprintf("scancel %u", b->first_running + i);
		uint32_t forgotten = tally->forgotten;

		command(b, line);
		await_count(&tally->forgotten, forgotten + 1, "ended jobs");
		free(line);
	}
	await_count(&tally->started, started + 1, "jobs on the freed nodes");
	report("turnover_cpu", (cpu_ms(b) - cpu) / count, "ms/node");
}

static void use_full_queue(struct bench *b)
{
	stay_idle(b, "idle_cpu_full");
	time_commands(b, "full");
	watch(b);
	time_huge_array(b);
	turn_over(b);
	report("squeue_all", command(b, "squeue") / 1e3, "s");
	report_longest_turn(b, "turn_full");
	report("memory", peak_megabytes(b), "MB");
}

/* Returns when the new controller was started. */
static double replace_controller(struct bench *b)
{
	uint32_t before = queue_length(b);
	double start;

	kill_controller(b);
	while (b->nodes.tally->connected)
		poll(NULL, 0, 1);
	start = milliseconds();
	b->controller = spawn(b, "slurmctld -D");
	expect_jobs(b, before, "after the restart");
	return start;
}

static void restart_empty(struct bench *b)
{
	double start = replace_controller(b);

	await_count(&b->nodes.tally->connected, b->nodes.size, "nodes");
	report("reconnect_empty", (milliseconds() - start) / 1e3, "s");
}

static void restart_full(struct bench *b)
{
	double start = replace_controller(b);

	report("restart", (milliseconds() - start) / 1e3, "s");
	watch(b);
	await_count(&b->nodes.tally->connected, b->nodes.size, "nodes");
	report("reconnect_full", (milliseconds() - start) / 1e3, "s");
	report_longest_turn(b, "turn_reconnecting");
	report("restart_cpu", cpu_ms(b) * 1e3 / b->waiting, "us/job");
	report("memory_restarted", peak_megabytes(b), "MB");
}

static void need_descriptors(uint32_t nodes)
{
	uint32_t needed = nodes + 10 * USERS;
	struct rlimit files;

	raise_file_limit();
	if (getrlimit(RLIMIT_NOFILE, &files) < 0 || files.rlim_cur < needed)
		fatal("%u nodes need `ulimit -Hn` to be %u or more", nodes,
		      needed);
}

int main(int argc, char **argv)
{
	double size = argc == 4 ? strtod(argv[3], NULL) : 0;
	struct bench b;

	command_name = "scale";
	if (!(size >= 0.001 && size <= 1) || sodium_init() < 0)
		fatal("usage: scale SLUICE DIR SIZE, with a size from 0.001 to 1");
	b = (struct bench){
		.sluice = argv[1],
		.home = argv[2],
		.waiting = (uint32_t)(size * WAITING_JOBS + 0.5),
		.brief = (uint32_t)(size * BRIEF_JOBS + 0.5),
		.nodes = { argv[2], (uint32_t)(size * NODES + 0.5) },
		.watcher = { argv[2], 1, .watcher = true },
	};
	need_descriptors(b.nodes.size);
	signal(SIGPIPE, SIG_IGN);
	setenv("SLUICE_DIR", b.home, 1);
	report("nodes", b.nodes.size, "count");
	report("waiting_jobs", b.waiting, "count");

	create_cluster(&b);
	connect_nodes(&b);
	restart_empty(&b);
	stay_idle(&b, "idle_cpu");
	time_commands(&b, "empty");
	run_brief_work(&b);
	fill_queue(&b);
	use_full_queue(&b);
	restart_full(&b);
	fleet_stop(&b.nodes);
	kill_controller(&b);
	return 0;
}
