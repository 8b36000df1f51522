/* sinfo: lists partitions and their nodes, a line for those that are alike. */
#include "exec/client/sinfo.h"
#include "core/model/node_state.h"
#include "core/model/roster.h"
#include "core/text/hostlist.h"
#include "exec/applets.h"
#include "exec/client/report.h"
#include "exec/command.h"

/* Columns that sum up a line's nodes, and so do not tell lines apart. */
#define SUMMARIES "DNCFA"
/* Those that do so only with --exact. */
#define LEASTS "cdemOwXYZz"
/* What tells the groups of --json apart. */
#define JSON_COLUMNS \
	"PartitionName,StateComplete,Features,features_act,Gres,GresUsed,Reason,User,TimeStamp,Reservation,Comment,Extra"

struct sinfo {
	struct report report;
	struct strs partitions, nodes;
	struct u32s states;
	char *format, *long_format, *sort;
	bool all, hide, by_node, dead, responding, exact, future, is_long,
		reasons, summarize, reservations;

	struct rpc rpc;
	struct map wanted; /* the names in `nodes` */
	struct style style;
	struct vec pages; /* one for each cluster */
	struct vec columns, lines;
	struct map alike;
	uint32_t places; /* partitions so far */
};

static int states_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	return node_states_parse(text, member, err);
}

static const struct type type_node_states = { states_parse };

#define AT(member) offsetof(struct sinfo, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(all), NULL, "hidden partitions too",
	  "ALL" },
	{ "dead", 'd', &type_flag, AT(dead), NULL,
	  "only nodes that do not respond" },
	{ "exact", 'e', &type_flag, AT(exact), NULL,
	  "keep nodes of different sizes apart" },
	{ "format", 'o', &type_text, AT(format), "FORMAT",
	  "columns by letter, e.g. \"%P %D %t\"" },
	{ "Format", 'O', &type_text, AT(long_format), "LIST",
	  "columns by name, e.g. NodeList,CPUs" },
	{ "future", 'F', &type_flag, AT(future), NULL,
	  "nodes in the state FUTURE too", "FUTURE" },
	{ "hide", 0, &type_flag, AT(hide), NULL, "no hidden partitions" },
	{ "iterate", 'i', &type_count, AT(report.iterate), "SECONDS",
	  "list again and again" },
	{ "list-reasons", 'R', &type_flag, AT(reasons), NULL,
	  "why nodes are down or drained" },
	{ "long", 'l', &type_flag, AT(is_long), NULL, "more columns" },
	{ "Node", 'N', &type_flag, AT(by_node), NULL, "a line for each node" },
	{ "nodes", 'n', &type_host_names, AT(nodes), "HOSTS",
	  "only these nodes" },
	{ "noheader", 'h', &type_flag, AT(report.no_header), NULL,
	  "leave out the headings" },
	{ "partition", 'p', &type_list, AT(partitions), "LIST",
	  "only these partitions", "PARTITION" },
	{ "reservation", 'T', &type_flag, AT(reservations), NULL,
	  "list reservations instead" },
	{ "responding", 'r', &type_flag, AT(responding), NULL,
	  "only nodes that respond" },
	{ "sort", 'S', &type_text, AT(sort), "KEYS",
	  "sort by these columns, e.g. #P,-t", "SORT" },
	{ "states", 't', &type_node_states, AT(states), "LIST",
	  "only nodes in these states; & joins two" },
	{ "summarize", 's', &type_flag, AT(summarize), NULL,
	  "a line for each partition" },
	REPORT_OPTIONS(AT(report)),
	{ 0 },
};

static bool shows_partition(const struct sinfo *s, const struct node_page *page,
			    const struct partition *p)
{
	if (s->partitions.n)
		return strs_has(&s->partitions, p->name);
	return (s->all && !s->hide) || !strs_has(&page->hidden, p->name);
}

static bool shows_node(const struct sinfo *s, const struct node *node)
{
	uint32_t state = node_state(node);

	return (!s->nodes.n || map_get(&s->wanted, STR_KEY(node->name))) &&
	       node_state_matches(state, &s->states) &&
	       (!(state & IS_FUTURE) || s->future || s->states.n) &&
	       (!s->reasons || state & (IS_DOWN | IS_DRAIN | IS_FAIL)) &&
	       !(state & IS_NOT_RESPONDING ? s->responding : s->dead);
}

/* The columns of names are as wide as the longest. */
static char *standard_format(const struct sinfo *s)
{
	size_t p_width = strlen("PARTITION"), n_width = p_width;
	const char *cluster = s->report.scope.federated ? "%8V " : "";

	EACH (const struct node_page, page, &s->pages) {
		EACH (const struct partition, p, &page->partitions)
			if (shows_partition(s, page, p))
				p_width = MAX(p_width,
					      strlen(p->name) + p->is_default);
		EACH (const struct node, node, &page->nodes)
			n_width = MAX(n_width, strlen(node->name));
	}
	if (s->summarize)
		return xasprintf("%%%zuP %s%s", p_width, cluster,
				 "%.5a %.10l %.16F %N");
	if (s->reasons)
		return xstrdup(s->is_long ? "%20E %12U %19H %6t %N"
					  : "%20E %9u %19H %N");
	if (s->by_node)
		return xasprintf(
			"%%%zuN %%.6D %%.%zuP %s", n_width, p_width,
			s->is_long ? "%.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
				   : "%6t");
	return xasprintf(
		"%%%zuP %s%s", p_width, cluster,
		s->is_long
			? "%.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"
			: "%.5a %.10l %.6D %.6t %N");
}

static void choose_columns(struct sinfo *s)
{
	char *standard = standard_format(s);
	const char *usual = getenv("SINFO_FORMAT");

	if (!usual || !*usual || s->summarize || s->reasons || s->is_long)
		usual = standard;
	report_columns(s->report.json ? JSON_COLUMNS : s->long_format,
		       s->format ?: usual, node_fields, &s->columns);
	free(standard);
}

static bool is_among(const struct column *c, const char *letters)
{
	return c->field && c->field->letter &&
	       strchr(letters, c->field->letter);
}

static struct node_view *new_line(struct sinfo *s,
				  const struct node_view *partition)
{
	struct node_view *line = NEW(struct node_view);

	*line = *partition;
	line->nodes = (struct vec){ 0 };
	line->members = &partition->nodes;
	vec_add(&s->lines, line);
	return line;
}

static struct node_view *
line_for(struct sinfo *s, const struct node_view *partition, struct node *node)
{
	struct node_view one = *partition, *line;
	struct buf key = { 0 };

	if (s->by_node)
		return new_line(s, partition);
	one.nodes = (struct vec){ (void **)&node, 1 };
	EACH (const struct column, c, &s->columns) {
		if (c->field &&
		    !is_among(c, s->exact ? SUMMARIES : SUMMARIES LEASTS))
			value_print(&key, field_get(c->field, &one, &s->style),
				    &s->style);
		buf_addc(&key, '\n');
	}
	line = map_get(&s->alike, key.p, key.len);
	if (!line) {
		line = new_line(s, partition);
		map_put(&s->alike, key.p, key.len, line);
	}
	buf_free(&key);
	return line;
}

/* A partition with no node to show still has a line, if lines name partitions.
 */
static void add_partition(struct sinfo *s, const struct node_view *partition)
{
	bool needs_line = false;

	EACH (const struct column, c, &s->columns)
		needs_line |= is_among(c, "PR") && !s->by_node && !s->reasons &&
			      !s->report.json;
	EACH (struct node, node, &partition->nodes) {
		if (shows_node(s, node)) {
			vec_add(&line_for(s, partition, node)->nodes, node);
			needs_line = false;
		}
	}
	if (needs_line)
		new_line(s, partition);
}

static int compare_names(const void *a, const void *b, void *arg UNUSED)
{
	return hostname_compare(((const struct node *)a)->name,
				((const struct node *)b)->name);
}

/* A line gets a node from each of its partitions. */
static void drop_repeats(struct vec *nodes)
{
	uint32_t kept = 0;

	vec_sort(nodes, compare_names, NULL);
	for (uint32_t i = 0; i < nodes->n; i++)
		if (!kept || nodes->v[i] != nodes->v[kept - 1])
			nodes->v[kept++] = nodes->v[i];
	nodes->n = kept;
}

/* "#P" is the order of slurm.conf. */
static void sort_lines(struct sinfo *s)
{
	const char *given = s->sort
				    ?: s->by_node ? "N"
			       : s->reasons	  ? "E"
						  : "#P,-t";
	const char *mark = strstr(given, "#P");
	char *text = mark ? xasprintf("%.*sPartitionOrder%s",
				      (int)(mark - given), given, mark + 2)
			  : xstrdup(given);
	struct vec keys = { 0 };
	struct err err;

	must(columns_from_sort(text, node_fields, &keys, &err), &err);
	rows_sort(&s->lines, &keys, &s->style);
	columns_free(&keys);
	free(text);
}

static void print_lines(struct sinfo *s)
{
	struct document d = { 0 };

	if (s->report.json) {
		document_open(&d, "sinfo");
		EACH (const struct node_view, line, &s->lines)
			document_add(&d, &node_group_json, line, &s->style);
		document_close(&d, &s->rpc);
		return;
	}
	if (!s->report.no_header)
		print_row(&d.text, &s->columns, NULL, &s->style);
	EACH (const struct node_view, line, &s->lines)
		print_row(&d.text, &s->columns, line, &s->style);
	output(&d.text);
	buf_free(&d.text);
}

/* Nodes of two clusters never share a line, as they may share names. */
static void add_cluster(struct sinfo *s, const struct node_page *page,
			struct roster *roster)
{
	uint32_t first_place = s->places;

	roster_init(roster, &page->nodes, &page->partitions, page->cluster);
	s->places += roster->partitions.n;
	EACH (struct node_view, view, &roster->partitions) {
		view->place += first_place;
		if (shows_partition(s, page, view->partition))
			add_partition(s, view);
	}
	map_free(&s->alike, NULL);
}

static void list(void *arg)
{
	struct sinfo *s = arg;
	struct roster *rosters;

	TOUR (t, &s->rpc, &s->report.scope)
		vec_add(&s->pages, query_nodes(&s->rpc));
	s->style = report_style(&s->report, FOR_SQUEUE);
	choose_columns(s);
	rosters = xcalloc(s->pages.n, sizeof *rosters);
	s->places = 0;
	for (uint32_t i = 0; i < s->pages.n; i++)
		add_cluster(s, s->pages.v[i], &rosters[i]);
	EACH (struct node_view, line, &s->lines)
		drop_repeats(&line->nodes);
	sort_lines(s);
	print_lines(s);

	node_views_free(&s->lines);
	columns_free(&s->columns);
	buf_free(&s->style.scratch);
	for (uint32_t i = 0; i < s->pages.n; i++)
		roster_free(&rosters[i]);
	free(rosters);
	wire_free_all(node_page_schema, &s->pages);
}

static void list_reservations(void *arg)
{
	struct sinfo *s = arg;

	TOUR (t, &s->rpc, &s->report.scope)
		sinfo_list_reservations(&s->rpc, &s->report);
}

int sinfo_main(char **args)
{
	struct sinfo s = { 0 };

	report_parse_options(options, &s, "SINFO_", args);
	EACH (char, name, &s.nodes)
		map_put(&s.wanted, STR_KEY(name), name);
	report_repeat(&s.rpc, &s.report, s.is_long,
		      s.reservations ? list_reservations : list, &s);
	return 0;
}
