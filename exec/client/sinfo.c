/* sinfo: lists partitions and their nodes, a line for those that are alike. */
#include "core/base/map.h"
#include "core/text/hostlist.h"
#include "exec/applets.h"
#include "exec/client/query.h"
#include "exec/command.h"

#define DEFAULT_FORMAT "%%%zuP %%.5a %%.10l %%.6D %%.6t %%N"
#define NODE_FORMAT "%10N %.5D %.9P %6t"
/* Columns that sum up a line's nodes, and so do not tell lines apart. */
#define SUMMARIES "DNC"

struct options {
	struct strs partitions, nodes;
	char *format, *long_format;
	bool all, by_node, no_header;
};

#define AT(member) offsetof(struct options, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(all), NULL, "hidden partitions too" },
	{ "format", 'o', &type_text, AT(format), "FORMAT",
	  "columns by letter, e.g. \"%P %D %t\"" },
	{ "Format", 'O', &type_text, AT(long_format), "LIST",
	  "columns by name, e.g. NodeList,CPUs" },
	{ "Node", 'N', &type_flag, AT(by_node), NULL, "a line for each node" },
	{ "nodes", 'n', &type_node_names, AT(nodes), "HOSTS",
	  "only these nodes" },
	{ "noheader", 'h', &type_flag, AT(no_header), NULL,
	  "leave out the headings" },
	{ "partition", 'p', &type_list, AT(partitions), "LIST",
	  "only these partitions" },
	{ 0 },
};

struct table {
	const struct options *o;
	struct style style;
	struct vec columns, lines;
	struct map alike;
};

static void add_node(struct table *t, const struct partition *p,
		     struct node *node)
{
	struct node_view one = { p, { (void **)&node, node != NULL } }, *line;
	struct buf key = { 0 };

	EACH (const struct column, c, &t->columns) {
		if (c->field &&
		    !(c->field->letter && strchr(SUMMARIES, c->field->letter)))
			value_print(&key, field_get(c->field, &one, &t->style),
				    &t->style);
		buf_addc(&key, '\n');
	}
	line = t->o->by_node ? NULL : map_get(&t->alike, key.p, key.len);
	if (!line) {
		line = NEW(struct node_view);
		line->partition = p;
		map_put(&t->alike, key.p, key.len, line);
		vec_add(&t->lines, line);
	}
	if (node) {
		vec_remove(&line->nodes,
			   node); /* if another partition had it */
		vec_add(&line->nodes, node);
	}
	buf_free(&key);
}

static void add_partition(struct table *t, const struct partition *p,
			  const struct map *nodes)
{
	struct vec lines, keys = { 0 };
	struct strs names = { 0 };
	uint32_t first = t->lines.n;
	struct err err;

	must(hostlist_expand(p->node_list ?: "", &names, &err), &err);
	EACH (const char, name, &names)
		if (!t->o->nodes.n || strs_has(&t->o->nodes, name))
			add_node(t, p, map_get(nodes, STR_KEY(name)));
	if (!names.n && !t->o->by_node)
		add_node(t, p, NULL);
	columns_from_sort("t", node_fields, &keys, &err);
	lines = (struct vec){ t->lines.v + first, t->lines.n - first };
	rows_sort(&lines, &keys, &t->style);
}

static char *default_format(const struct node_page *page)
{
	size_t width = strlen("PARTITION");

	EACH (const struct partition, p, &page->partitions)
		width = MAX(width, strlen(p->name) + p->is_default);
	return xasprintf(DEFAULT_FORMAT, width);
}

int sinfo_main(char **args)
{
	struct options o = { 0 };
	struct table t = { &o, query_style(FOR_SQUEUE) };
	const struct node_page *page;
	struct map nodes = { 0 };
	struct vec keys = { 0 };
	struct buf text = { 0 };
	struct err err;

	command_parse_options(options, &o, args, "[OPTION...]");
	page = query_nodes(&(struct rpc){ 0 });
	if (o.long_format)
		must(columns_from_names(o.long_format, node_fields, &t.columns,
					&err),
		     &err);
	else
		must(columns_from_letters(o.format
						  ?: o.by_node
						     ? NODE_FORMAT
						     : default_format(page),
					  node_fields, &t.columns, &err),
		     &err);
	EACH (struct node, node, &page->nodes)
		map_put(&nodes, STR_KEY(node->name), node);
	EACH (const struct partition, p, &page->partitions)
		if (o.partitions.n ? strs_has(&o.partitions, p->name)
				   : o.all || !p->hidden)
			add_partition(&t, p, &nodes);
	if (o.by_node && columns_from_sort("N", node_fields, &keys, &err) == 0)
		rows_sort(&t.lines, &keys, &t.style);
	if (!o.no_header)
		print_row(&text, &t.columns, NULL, &t.style);
	EACH (const struct node_view, line, &t.lines)
		print_row(&text, &t.columns, line, &t.style);
	output(&text);
	return 0;
}
