/* sprio: lists the factors of waiting jobs' priorities. */
#include <math.h>
#include <unistd.h>

#include "core/model/conf.h"
#include "core/text/quantity.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/client/tour.h"
#include "exec/command.h"

#define LONG_FORMAT \
	"%.15i %9r %.8u %.8o %.10Y %.10S %.10A %.10B %.10F %.10J %.10P %.10n %.10Q %.11N %.20T"

struct options {
	struct job_query query;
	struct tour_scope scope;
	char *format, *sort;
	bool no_header, is_long, normalised, weights;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "format", 'o', &type_text, AT(format), "FORMAT",
	  "columns by letter, e.g. \"%.10i %Y %F\"", "FORMAT" },
	{ "jobs", 'j', &type_job_refs, AT(query.filter.refs), "LIST",
	  "only these jobs" },
	{ "long", 'l', &type_flag, AT(is_long), NULL,
	  "every factor, also those without a weight" },
	{ "noheader", 'h', &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "norm", 'n', &type_flag, AT(normalised), NULL,
	  "the factors before their weights" },
	{ "partition", 'p', &type_list, AT(query.filter.partitions), "LIST",
	  "only these partitions" },
	{ "sort", 'S', &type_text, AT(sort), "KEYS",
	  "sort by these columns, e.g. r,-y" },
	{ "user", 'u', &type_users, AT(query.filter.uids), "LIST",
	  "only these users' jobs" },
	{ "weights", 'w', &type_flag, AT(weights), NULL,
	  "show the weights, and no jobs" },
	CLUSTERS_OPTION(AT(scope)),
	FEDERATION_OPTIONS(AT(scope)),
	{ "sibling", 0, &type_flag, AT(scope.federation) },
	{ "verbose", 'v' },
	{ 0 },
};

/* Without a job, it is the row of weights. */
struct view {
	const struct priority_row *job;
	const struct weights *weights;
	const char *cluster;
};

static struct value fraction(struct style *style, double x, int digits)
{
	struct value v = value_printf(style, "%.*f", digits, x);

	v.number = (int64_t)(x * UINT32_MAX);
	return v;
}

#define GETTER(name, of_job, of_weights) \
	static struct value get_##name(const void *row, \
				       struct style *style UNUSED) \
	{ \
		const struct view *v = row; \
		return v->job ? (of_job) : (of_weights); \
	}
#define PLAIN(name, of_job) GETTER(name, of_job, V_TEXT(""))
#define FACTOR(name, index) \
	GETTER(name, \
	       V_NUMBER(floor(v->job->name * v->weights->of[index] + 1e-6)), \
	       V_NUMBER(v->weights->of[index])) \
	GETTER(raw_##name, fraction(style, v->job->name, 7), \
	       V_NUMBER(v->weights->of[index]))

GETTER(id, V_NUMBER(v->job->job), V_TEXT("Weights"))
GETTER(site, V_NUMBER(v->job->site), V_NUMBER(1))
GETTER(tres, V_TEXT(v->job->weighted_tres ?: ""),
       V_TEXT(v->weights->tres ?: ""))
GETTER(raw_tres, V_TEXT(v->job->tres ?: ""), V_TEXT(v->weights->tres ?: ""))
PLAIN(partition, V_TEXT(v->job->partition))
PLAIN(cluster, V_TEXT(v->cluster))
PLAIN(user, V_TEXT(v->job->user))
PLAIN(account, V_TEXT(v->job->account))
PLAIN(qos, V_TEXT(v->job->qos))
PLAIN(priority, V_NUMBER(v->job->priority))
PLAIN(raw_priority, fraction(style, (double)v->job->priority / UINT32_MAX, 8))
PLAIN(nice, V_NUMBER(v->job->nice))
FACTOR(age, FACTOR_AGE)
FACTOR(assoc, FACTOR_ASSOC)
FACTOR(fair_share, FACTOR_FAIRSHARE)
FACTOR(size, FACTOR_SIZE)
FACTOR(partition_factor, FACTOR_PARTITION)
FACTOR(qos_factor, FACTOR_QOS)

#define FIELD(key, title, name) \
	{ \
		.letter = (key), .heading = (title), .get = get_##name \
	}

static const struct field fields[] = {
	FIELD('i', "JOBID", id),
	FIELD('r', "PARTITION", partition),
	FIELD('c', "CLUSTER", cluster),
	FIELD('u', "USER", user),
	FIELD('o', "ACCOUNT", account),
	FIELD('n', "QOSNAME", qos),
	FIELD('Y', "PRIORITY", priority),
	FIELD('y', "PRIORITY", raw_priority),
	FIELD('N', "NICE", nice),
	FIELD('S', "SITE", site),
	FIELD('A', "AGE", age),
	FIELD('a', "AGE", raw_age),
	FIELD('B', "ASSOC", assoc),
	FIELD('b', "ASSOC", raw_assoc),
	FIELD('F', "FAIRSHARE", fair_share),
	FIELD('f', "FAIRSHARE", raw_fair_share),
	FIELD('J', "JOBSIZE", size),
	FIELD('j', "JOBSIZE", raw_size),
	FIELD('P', "PARTITION", partition_factor),
	FIELD('p', "PARTITION", raw_partition_factor),
	FIELD('Q', "QOS", qos_factor),
	FIELD('q', "QOS", raw_qos_factor),
	FIELD('T', "TRES", tres),
	FIELD('t', "TRES", raw_tres),
	{ 0 },
};

/* A column for each factor that has a weight. */
static char *default_format(const struct options *o,
			    const struct weights *weights)
{
	static const char weighted[] = "ABFJPQ",
			  raw[] = "abfjpq"; /* by enum factor */
	struct buf format = { 0 };

	if (o->is_long && !o->normalised)
		return xstrdup(LONG_FORMAT);
	buf_printf(&format, "%%.15i %%9r %s%s%s",
		   o->scope.federated ? "%.8c " : "", o->is_long ? "%.8u " : "",
		   o->normalised ? "%10y" : "%.10Y %.10S");
	for (int i = 0; i < NFACTORS; i++)
		if (weights->of[i] || o->is_long)
			buf_printf(&format,
				   o->normalised ? " %%10%c" : " %%.10%c",
				   (o->normalised ? raw : weighted)[i]);
	if (weights->tres || o->is_long)
		buf_adds(&format, o->normalised ? " %20t" : " %.20T");
	return buf_take(&format);
}

static void load(struct rpc *rpc, struct job_query *query, struct view like,
		 struct vec *views)
{
	struct err err;

	do {
		const struct priority_page *page =
			rpc_call(rpc, MSG_PRIORITIES, query, &err);

		if (!page)
			fatal("%s", err.msg);
		EACH (const struct priority_row, row, &page->rows) {
			struct view *view = NEW(struct view);

			*view = like;
			view->job = row;
			vec_add(views, view);
		}
		query->from = page->next;
	} while (query->from);
}

/* Returns the cluster's weights, or NULL if it has none. */
static const struct weights *gather(struct rpc *rpc, const struct options *o,
				    struct vec *views)
{
	struct job_query query = o->query;
	struct conf *conf = NEW(struct conf);
	struct view *weights = NEW(struct view);
	struct err err;
	const struct cluster_info *info = rpc_call(rpc, MSG_PING, NULL, &err);

	if (!info)
		fatal("%s", err.msg);
	conf_init_from(conf, &info->settings);
	if (conf->scheduling.priority_type != PRIORITY_MULTIFACTOR) {
		complain(
			"%s%sPriorityType is priority/basic, which has no factors: jobs start in the order in which they came",
			o->scope.several ? info->name : "",
			o->scope.several ? ": " : "");
		command_fell_short = true;
		return NULL;
	}
	*weights = (struct view){ NULL, &conf->scheduling.weights, info->name };
	if (o->weights)
		vec_add(views, weights);
	else
		load(rpc, &query, *weights, views);
	return weights->weights;
}

/* Returns how many rows there were. */
static uint32_t list(struct rpc *rpc, struct options *o)
{
	struct vec columns = { 0 }, keys = { 0 }, views = { 0 };
	struct style style = query_style(FOR_SQUEUE);
	const struct weights *first = NULL;
	struct buf text = { 0 };
	struct err err;

	TOUR (t, rpc, &o->scope) {
		const struct weights *weights = gather(rpc, o, &views);

		first = first ?: weights;
	}
	if (!first || (o->query.filter.refs.n && !views.n))
		return 0;
	must(columns_from_letters(o->format ?: default_format(o, first), fields,
				  &columns, &err),
	     &err);
	must(columns_from_sort(o->sort ?: "i", fields, &keys, &err), &err);
	rows_sort(&views, &keys, &style);
	if (!o->no_header)
		print_row(&text, &columns, NULL, &style);
	EACH (const struct view, view, &views) {
		print_row(&text, &columns, view, &style);
		output_some(&text);
	}
	output(&text);
	return views.n;
}

int sprio_main(char **args)
{
	struct options o = { .scope.refs = &o.query.filter.refs };
	struct opts from_env = { options, &o };
	struct rpc rpc = { 0 };
	uint32_t rows = 0;
	struct err err;

	must(opts_from_env(&from_env, "SPRIO_", environ, &err), &err);
	command_parse_options(options, &o, args, "[OPTION...]");
	if (!scope_named(&o.scope)) {
		rows = list(&rpc, &o);
	} else {
		TOUR (t, &rpc, &o.scope) {
			if (o.scope.several && !o.no_header)
				tour_print_heading(&t);
			rows += list(&rpc, &o);
		}
	}
	if (o.query.filter.refs.n && !rows && !command_fell_short)
		fatal("Unable to find jobs matching user/id(s) specified");
	return 0;
}
