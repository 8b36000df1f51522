/* pbsnodes: lists nodes as PBS does, and takes them out of use and back. */
#include <stdio.h>

#include "core/model/node_state.h"
#include "core/text/json.h"
#include "core/text/words.h"
#include "exec/applets.h"
#include "exec/client/foreign/common.h"

struct pbsnodes {
	char *note, *format;
	bool all, list, offline, clear, notes;
};

#define AT(member) offsetof(struct pbsnodes, member)

static const struct opt options[] = {
	{ "all", 'a', &type_flag, AT(all), NULL,
	  "show every node, as is done when none is named" },
	{ "clear", 'c', &type_flag, AT(clear), NULL,
	  "put the nodes back into use" },
	{ "comment", 'C', &type_text, AT(note) },
	{ "format", 'F', &type_text, AT(format), "json", "print JSON" },
	{ "list", 'l', &type_flag, AT(list), NULL,
	  "a line for each node that is down or offline, or in a state that follows" },
	{ "note", 'N', &type_text, AT(note), "TEXT", "with -o, the reason" },
	{ "notes", 'n', &type_flag, AT(notes), NULL,
	  "with -l, show the reasons" },
	{ "offline", 'o', &type_flag, AT(offline), NULL, "drain the nodes" },
	{ "reset", 'r', &type_flag, AT(clear), NULL, "the same as -c" },
	{ "vnodes", 'v', &type_flag, AT(all) },
	{ 0 },
};

static const char *state_of(const struct node *node)
{
	uint32_t state = node_state(node);
	bool down =
		state & (IS_DOWN | IS_NOT_RESPONDING | IS_UNKNOWN | IS_FUTURE);

	if (state & IS_DRAIN)
		return down ? "down,offline" : "offline";
	return down ? "down" : state & IS_ALLOCATED ? "job-exclusive" : "free";
}

/* JOB/CPU for each CPU that a job holds, by the node's name. */
static void find_jobs(struct rpc *rpc, struct map *jobs)
{
	struct vec views = { 0 };

	foreign_list_jobs(
		rpc,
		(struct job_query){ .filter.states =
					    STATES_ACTIVE & ~STATE_BIT(PENDING),
				    .shares = true },
		false, &views);
	EACH (const struct job_view, view, &views) {
		EACH (const struct share, share, &view->job->shares) {
			struct buf *list = map_get(jobs, STR_KEY(share->name))
						   ?: NEW(struct buf);

			map_put(jobs, STR_KEY(share->name), list);
			BIT_EACH (cpu, &share->cpus) {
				buf_sep(list, ", ");
				buf_printf(list, "%u/%u", view->job->id,
					   (unsigned)cpu);
			}
		}
	}
}

/* With a group, it is GROUP.KEY; with no text, a number. */
struct attribute {
	const char *group, *key, *text;
	uint64_t number;
	bool absent;
};

static void print_attribute(struct buf *out, const struct attribute *a)
{
	buf_printf(out, "     %s%s%s = ", a->group ?: "", a->group ? "." : "",
		   a->key);
	if (a->text)
		print_safe(out, a->text);
	else
		buf_addu(out, a->number);
	buf_addc(out, '\n');
}

static void write_attribute(struct json *w, const struct attribute *a,
			    const char **open)
{
	if (*open && !str_eq(*open, a->group))
		json_close(w, '}');
	if (a->group && !str_eq(*open, a->group))
		json_open(w, a->group, '{');
	*open = a->group;
	if (a->text)
		json_text(w, a->key, a->text);
	else
		json_number(w, a->key, (int64_t)a->number);
}

/* `w` is NULL for text. */
static void describe(struct buf *out, struct json *w, const struct node *node,
		     const struct buf *jobs)
{
	char *memory = xasprintf("%jukb", (uintmax_t)node->hw.mem << 10),
	     *assigned = xasprintf("%jukb", (uintmax_t)node->alloc_mem << 10);
	const struct attribute attributes[] = {
		{ NULL, "Mom", node->hostname },
		{ NULL, "state", state_of(node) },
		{ NULL, "np", .number = node->hw.cpus },
		{ NULL, "pcpus", .number = node->hw.cpus },
		{ NULL, "properties", node->features,
		  .absent = !node->features },
		{ NULL, "jobs", jobs ? jobs->p : NULL, .absent = !jobs },
		{ NULL, "comment", node->status.reason,
		  .absent = !node->status.reason },
		{ "resources_available", "gres", node->hw.gres,
		  .absent = !node->hw.gres },
		{ "resources_available", "host", node->name },
		{ "resources_available", "mem", memory },
		{ "resources_available", "ncpus", .number = node->hw.cpus },
		{ "resources_assigned", "mem", assigned },
		{ "resources_assigned", "ncpus", .number = node->alloc_cpus },
		{ NULL, "ntype", "cluster" },
	};
	const char *open = NULL;

	if (w)
		json_open(w, node->name, '{');
	else
		buf_printf(out, "%s\n", node->name);
	for (const struct attribute *a = attributes;
	     a < attributes + LEN(attributes); a++)
		if (!a->absent && w)
			write_attribute(w, a, &open);
		else if (!a->absent)
			print_attribute(out, a);
	if (w)
		json_close(w, '}');
	else
		buf_addc(out, '\n');
	free(memory);
	free(assigned);
}

static void describe_all(struct rpc *rpc, const struct vec *nodes, bool as_json)
{
	struct buf text = { 0 };
	struct json w = { &text };
	struct map jobs = { 0 };

	find_jobs(rpc, &jobs);
	if (as_json) {
		json_open(&w, NULL, '{');
		json_open(&w, "nodes", '{');
	}
	EACH (const struct node, node, nodes) {
		describe(&text, as_json ? &w : NULL, node,
			 map_get(&jobs, STR_KEY(node->name)));
		output_some(&text);
	}
	if (as_json) {
		json_close(&w, '}');
		json_close(&w, '}');
	}
	output(&text);
}

/* Torque's words for -l, and the states that each covers. */
static const char *states_meant(const char *word)
{
	static const struct placeholder words[] = {
		{ "active", "job-exclusive" },
		{ "down", "down" },
		{ "free", "free" },
		{ "offline", "offline" },
		{ "up", "free,job-exclusive" },
	};

	for (size_t i = 0; i < LEN(words); i++)
		if (str_eq(words[i].theirs, word))
			return words[i].ours;
	return NULL;
}

static bool is_in_any(const struct node *node, const char *states)
{
	struct strs own = { 0 };
	bool is = false;

	strs_split(&own, state_of(node), ",");
	EACH (const char, state, &own)
		is |= list_has(states, state);
	strs_free(&own);
	return is;
}

/* With NULL for the states, every node. */
static void list_briefly(const struct pbsnodes *o, const struct vec *nodes,
			 const char *states)
{
	struct buf text = { 0 };

	EACH (const struct node, node, nodes) {
		if (states && !is_in_any(node, states))
			continue;
		buf_printf(&text, "%-20s %s", node->name, state_of(node));
		if (o->notes && node->status.reason) {
			buf_addc(&text, ' ');
			print_safe(&text, node->status.reason);
		}
		buf_addc(&text, '\n');
	}
	output(&text);
}

static void change(struct rpc *rpc, const struct pbsnodes *o,
		   const struct strs *names)
{
	struct site_change request = { strs_join(names, ",") };
	struct err err;

	if (!names->n || (o->offline && o->clear))
		fatal("give either -o or -c, and name the nodes");
	strs_add(&request.settings,
		 o->offline ? "State=DRAIN" : "State=RESUME");
	if (o->offline)
		strs_give(&request.settings,
			  xasprintf("Reason=%s",
				    o->note ?: "set offline by pbsnodes"));
	if (!rpc_call(rpc, MSG_UPDATE_NODES, &request, &err))
		fatal("%s", err.msg);
}

static struct vec choose(const struct node_page *page,
			 const struct strs *operands)
{
	struct strs names = { 0 };
	struct vec chosen = { 0 };
	struct map by_name = { 0 };
	struct err err;

	if (!operands->n || str_eq(operands->v[0], "all"))
		return page->nodes;
	EACH (struct node, node, &page->nodes)
		map_put(&by_name, STR_KEY(node->name), node);
	EACH (const char, list, operands)
		must(hosts_read(list, &names, &err), &err);
	EACH (const char, name, &names) {
		if (!map_get(&by_name, STR_KEY(name)))
			fatal("Unknown node %s", name);
		vec_add(&chosen, map_get(&by_name, STR_KEY(name)));
	}
	return chosen;
}

int pbsnodes_main(char **args)
{
	struct pbsnodes o = { 0 };
	struct opts opts = { options, &o };
	struct rpc rpc = { 0 };
	struct vec nodes;
	const char *states;

	command_parse(&opts, args, "[OPTION...] [NODE...]");
	if (o.format && !str_ieq(o.format, "json"))
		fatal("-F takes json");
	if (o.note && !o.offline)
		fatal("a note is the reason for -o");
	if (o.offline || o.clear) {
		change(&rpc, &o, &opts.operands);
		return 0;
	}
	states = !opts.operands.n ? "down,offline"
		 : o.list && opts.operands.n == 1
			 ? states_meant(opts.operands.v[0])
			 : NULL;
	nodes = choose(query_nodes(&rpc),
		       states ? &(struct strs){ 0 } : &opts.operands);
	if (o.list)
		list_briefly(&o, &nodes, states);
	else
		describe_all(&rpc, &nodes, o.format);
	return 0;
}
