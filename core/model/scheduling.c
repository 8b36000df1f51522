#include "core/model/scheduling.h"

#include <math.h>

#include "core/text/quantity.h"

enum { DEFAULT_DEPTH = 8, DEPTH_MAX = 10000 };

static const char *const priority_types[] = { "priority/multifactor",
					      "priority/basic", NULL };
static const char *const scheduler_types[] = { "sched/backfill",
					       "sched/builtin", NULL };
static const char *const preempt_types[] = { "preempt/none",
					     "preempt/partition_prio",
					     "preempt/qos", NULL };
const struct type type_priority_type = CHOICE(priority_types);
const struct type type_scheduler_type = CHOICE(scheduler_types);
const struct type type_preempt_type = CHOICE(preempt_types);

/* By bit. */
static const char *const preempt_modes[] = { "OFF",	"CANCEL", "REQUEUE",
					     "SUSPEND", "GANG",	  "WITHIN",
					     NULL };

static int preempt_mode_parse(const struct type *type, void *member,
			      const char *text, struct err *err)
{
	struct strs words = { 0 };
	uint8_t mode = 0, bit = 0;
	int rc = 0;

	strs_split(&words, text, ",");
	EACH (const char, word, &words)
		if (rc == 0 && !str_ieq(word, "cluster") &&
		    (rc = choice_parse(type, &bit, word, err)) == 0)
			mode |= 1 << bit;
	strs_free(&words);
	if (rc == 0 && __builtin_popcount(mode & PREEMPT_ACTIONS) > 1)
		rc = err_set(
			err,
			"\"%s\" names more than one of OFF, CANCEL, REQUEUE and SUSPEND",
			text);
	if (rc == 0)
		*(uint8_t *)member = mode;
	return rc;
}

static void preempt_mode_print(const struct type *type, const void *member,
			       struct buf *out)
{
	size_t start = out->len;

	for (size_t bit = LEN(preempt_modes) - 1; bit--;)
		if (*(const uint8_t *)member >> bit & 1)
			buf_printf(out, "%s%s", out->len > start ? "," : "",
				   type->names[bit]);
}

const struct type type_preempt_mode = { preempt_mode_parse, preempt_mode_print,
					.names = preempt_modes };

static int span_parse(const struct type *type UNUSED, void *member,
		      const char *text, struct err *err)
{
	int64_t seconds = 0;

	if (!str_ieq(text, "none") && parse_seconds(text, &seconds, err) < 0)
		return -1;
	*(uint32_t *)member = MIN(MAX(seconds, 0), INT32_MAX);
	return 0;
}

static void span_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	print_seconds(out, *(const uint32_t *)member, true);
}

const struct type type_span = { span_parse, span_print };

static struct weights *take_over(struct weights *w)
{
	if (!w->given)
		*w = (struct weights){ .given = true };
	return w;
}

static int weight_parse(const struct type *type, void *member, const char *text,
			struct err *err)
{
	return parse_u32(text, &take_over(member)->of[type - type_weights],
			 err);
}

static void weight_print(const struct type *type, const void *member,
			 struct buf *out)
{
	buf_addu(out,
		 ((const struct weights *)member)->of[type - type_weights]);
}

const struct type type_weights[NFACTORS] = {
	[0 ... NFACTORS - 1] = { weight_parse, weight_print }
};

bool tres_weight_next(const char **list, const char **name, size_t *len,
		      double *weight)
{
	char *end;

	if (!*list)
		return false;
	*name = *list;
	*len = strcspn(*name, "=,");
	if (!*len || (*name)[*len] != '=')
		return false;
	*weight = strtod(*name + *len + 1, &end);
	if (end == *name + *len + 1 || (*end && *end != ',') ||
	    !(fabs(*weight) <= UINT32_MAX))
		return false;
	*list = end + (*end == ',');
	return true;
}

static int tres_weights_parse(const struct type *type UNUSED, void *member,
			      const char *text, struct err *err)
{
	const char *rest = text, *name;
	double weight;
	size_t len;

	while (tres_weight_next(&rest, &name, &len, &weight))
		continue;
	if (*rest)
		return err_set(
			err, "\"%s\" is not a list like CPU=1000,GRES/gpu=3000",
			text);
	str_set(&take_over(member)->tres, *text ? text : NULL);
	return 0;
}

static void tres_weights_print(const struct type *type UNUSED,
			       const void *member, struct buf *out)
{
	buf_adds(out, ((const struct weights *)member)->tres ?: "");
}

const struct type type_tres_weights = { tres_weights_parse,
					tres_weights_print };

static int options_parse(const struct type *type UNUSED, void *member,
			 const char *text, struct err *err)
{
	static const char key[] = "bf_max_job_test=";
	struct sched_options *options = member;
	const char *p = strcasestr(text, key);
	uint64_t depth = DEFAULT_DEPTH;

	if (p) {
		p += strlen(key);
		if (!scan_number(&p, UINT32_MAX, &depth) || !depth ||
		    (*p && *p != ','))
			return err_set(
				err,
				"bf_max_job_test takes a number, 1 or more");
	}
	options->depth = MIN(depth, DEPTH_MAX);
	str_set(&options->text, *text ? text : NULL);
	return 0;
}

static void options_print(const struct type *type UNUSED, const void *member,
			  struct buf *out)
{
	buf_adds(out, ((const struct sched_options *)member)->text ?: "");
}

const struct type type_sched_options = { options_parse, options_print };

void scheduling_init(struct scheduling *s)
{
	s->options.depth = DEFAULT_DEPTH;
	/* An hour's wait is worth a thousand. */
	s->weights = (struct weights){
		.of = { [FACTOR_AGE] = 168000, [FACTOR_FAIRSHARE] = 3000 }
	};
}

void scheduling_free(struct scheduling *s)
{
	str_set(&s->weights.tres, NULL);
	str_set(&s->options.text, NULL);
}

static void warn_unless(const char *key, const char *given, const char *known,
			struct strs *warnings)
{
	struct strs items = { 0 };

	strs_split(&items, given, ",");
	EACH (char, item, &items) {
		item[strcspn(item, "=")] = '\0';
		if (!list_has(known, item))
			strs_give(warnings, xasprintf("%s: %s is not honoured",
						      key, item));
	}
	strs_free(&items);
}

void scheduling_warn(const struct scheduling *s, struct strs *warnings)
{
	static const char flags[] =
		"ACCRUE_ALWAYS,FAIR_TREE,MAX_TRES,NO_NORMAL_ALL,NO_NORMAL_ASSOC,NO_NORMAL_PART,NO_NORMAL_QOS,NO_NORMAL_TRES,SMALL_RELATIVE_TO_TIME";
	static const char parameters[] =
		"bf_max_job_test,enable_user_top,nohold_on_prolog_fail,preempt_youngest_first,salloc_wait_nodes,"
		/* These pace and bound Slurm's two loops; here one pass runs on
		   events. */
		"batch_sched_delay,bf_continue,bf_interval,bf_licenses,bf_max_job_start,bf_max_time,bf_node_space_size,bf_resolution,bf_running_job_reserve,bf_window,bf_window_linear,bf_yield_interval,bf_yield_rpc_cnt,bf_yield_sleep,build_queue_timeout,default_queue_depth,defer,defer_batch,max_rpc_cnt,max_sched_time,partition_job_depth,sched_interval,sched_max_job_start,sched_min_interval";

	warn_unless("PriorityFlags", s->priority_flags, flags, warnings);
	warn_unless("SchedulerParameters", s->options.text, parameters,
		    warnings);
	if ((s->preempt_mode & (PREEMPT_GANG | PREEMPT_SUSPEND)) ==
	    PREEMPT_GANG)
		strs_add(
			warnings,
			"PreemptMode: GANG resumes suspended jobs, but jobs do not take turns in time slices");
}
