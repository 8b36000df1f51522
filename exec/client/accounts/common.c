#include "exec/client/accounts/common.h"

#include <stdio.h>
#include <unistd.h>

#include "core/text/quantity.h"
#include "core/text/words.h"

struct books_copy copy_fetch(struct rpc *rpc, struct books_query query)
{
	struct books_copy copy = { books_new(&(struct books_host){ 0 }) };
	struct err err;

	/* Root is listed only to those who may see it. */

	((struct assoc *)copy.books->root->children.v[0])->implicit = true;
	do {
		struct books_page *page =
			rpc_call(rpc, MSG_LIST_BOOKS, &query, &err);

		if (!page)
			fatal("%s", err.msg);
		if (!query.from)
			conf_init_from(&copy.conf, &page->settings);
		EACH (const struct entry, entry, &page->entries)
			must(books_restore(copy.books, entry, &err), &err);
		EACH (struct figures, f, &page->figures)
			idmap_put(&copy.figures, f->assoc, f);
		EACH (struct figures, f, &page->qos_figures)
			idmap_put(&copy.qos_figures, f->qos, f);
		vec_free(&page->qos_figures);
		vec_free(&page->figures);
		query.from = page->next;
		wire_free(books_page_schema, page);
	} while (query.from);
	books_link(copy.books);
	return copy;
}

void copy_free(struct books_copy *copy)
{
	IDMAP_EACH (struct figures, f, &copy->figures)
		wire_free(figures_schema, f);
	idmap_free(&copy->figures);
	IDMAP_EACH (struct figures, f, &copy->qos_figures)
		wire_free(figures_schema, f);
	idmap_free(&copy->qos_figures);
	books_free(copy->books);
	conf_free(&copy->conf);
}

void copy_check_cluster(const struct books_copy *copy, const char *list)
{
	if (list && !list_has(list, copy->conf.cluster_name) &&
	    !list_has(list, "all"))
		fatal("this cluster is %s, and keeps only its own books",
		      copy->conf.cluster_name);
}

void copy_resources(const struct books_copy *copy, struct strs *names)
{
	struct strs more = { 0 };

	strs_split(names, "cpu,mem,energy,node,billing,fs/disk,vmem,pages",
		   ",");
	strs_split(&more, copy->conf.tracked_tres, ", ");
	EACH (char, name, &more) {
		str_lower(name);
		if (!strs_has(names, name))
			strs_add(names, name);
	}
	strs_free(&more);
}

static struct buf pending_output;

int table_take_width(char *item)
{
	char *percent = strchr(item, '%');
	uint64_t width;
	struct err err;
	bool left;

	if (!percent)
		return 0;
	*percent++ = '\0';
	left = *percent == '-';
	if (parse_number(percent + left, UINT16_MAX, &width, &err) < 0)
		fatal("the width of %s: %s", item, err.msg);
	return left ? -(int)width : (int)width;
}

/* The printer asks for each column once, in order. */
static struct value next_cell(const void *row, struct style *style UNUSED)
{
	char ***cursor = *(char ***const *)row;

	return V_TEXT(*(*cursor)++);
}

void table_add_column(struct table *t, const char *heading, int width)
{
	struct column *c = NEW(struct column);
	struct field *field = NEW(struct field);

	*field = (struct field){ .sacct = xstrndup(heading,
						   strcspn(heading, ",")),
				 .get = next_cell };
	*c = (struct column){ field, abs(width), width > 0 };
	vec_add(&t->columns, c);
}

static void print(struct table *t, const void *row)
{
	struct style style = { FOR_SACCT };
	struct ruled how = { t->parsable || t->parsable2 ? "|" : NULL,
			     !t->parsable2 };

	print_ruled_row(&pending_output, &t->columns, row, &style, &how);
	output_some(&pending_output);
}

void table_print_header(struct table *t)
{
	if (!t->no_header)
		print(t, NULL);
}

void table_end_cell(struct table *t)
{
	char **next, ***cursor = &next;

	strs_add(&t->cells, buf_str(&t->cell));
	buf_cut(&t->cell, 0);
	if (t->cells.n < t->columns.n)
		return;
	next = t->cells.v;
	print(t, &cursor);
	strs_free(&t->cells);
}

void table_finish(struct table *t)
{
	output(&pending_output);
	EACH (struct column, c, &t->columns) {
		free((char *)c->field->sacct);
		free((struct field *)c->field);
	}
	columns_free(&t->columns);
	buf_free(&t->cell);
}

int read_commands(int (*run)(char *const *words, void *arg), void *arg)
{
	bool prompts = isatty(STDIN_FILENO), ends = false;
	char *line = NULL;
	size_t size = 0;
	int worst = 0;

	while (!ends) {
		struct strs words = { 0 };
		struct err err;

		if (prompts)
			fprintf(stderr, "%s: ", command_name);
		if (getline(&line, &size, stdin) < 0)
			break;
		if (words_split(line, &words, &err) < 0) {
			complain("%s", err.msg);
			worst = 1;
		} else if (words.n) {
			ends = list_has("exit,quit", words.v[0]);
			worst |= ends ? 0 : run(words.v, arg);
		}
		strs_free(&words);
	}
	free(line);
	return worst;
}
