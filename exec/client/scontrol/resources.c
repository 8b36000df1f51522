/* scontrol show reservations, licenses and topology. */
#include <stdio.h>

#include "core/model/topology.h"
#include "core/text/hostlist.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

static const char reservation_layout[] =
	"ReservationName StartTime EndTime Duration\n"
	"Nodes NodeCnt CoreCnt Features PartitionName Flags\n"
	"TRES\n"
	"Users Groups Accounts Licenses State\n"
	"Comment";

/* Records that have no blank line between them. */
static void show_close(const char *layout, const struct field *fields,
		       const void *row, const char *end)
{
	struct style style = query_style(FOR_SCONTROL);
	struct buf text = { 0 };

	print_record(&text, layout, fields, row, &style, true);
	buf_cut(&text, text.len - 1);
	buf_adds(&text, end);
	output(&text);
	buf_free(&text);
	buf_free(&style.scratch);
}

static int show_json(struct scontrol *s, const char *key,
		     const struct json_layout *layout, const struct vec *rows)
{
	struct style style = report_style(&s->report, FOR_SQUEUE);
	struct document d;

	document_open(&d, key);
	EACH (const void, row, rows)
		document_add(&d, layout, row, &style);
	document_close(&d, &s->rpc);
	return 0;
}

int show_reservations(struct scontrol *s, char **words)
{
	const struct resource_page *page = query_resources(&s->rpc);
	struct style style = query_style(FOR_SCONTROL);
	struct vec found = { 0 };
	struct buf text = { 0 };

	EACH (struct reservation, r, &page->reservations)
		if (!words[0] || str_eq(words[0], r->name))
			vec_add(&found, r);
	if (s->report.json)
		return show_json(s, "reservations", &reservation_json, &found);
	EACH (const struct reservation, r, &found)
		print_record(&text, reservation_layout, reservation_fields, r,
			     &style, s->one_line);
	output(&text);
	if (!found.n && words[0])
		printf("Reservation %s not found\n", words[0]);
	else if (!found.n)
		puts("No reservations in the system");
	return !found.n && words[0];
}

int show_licenses(struct scontrol *s, char **words)
{
	const struct resource_page *page = query_resources(&s->rpc);
	struct vec found = { 0 };

	EACH (struct license, license, &page->licenses)
		if (!words[0] || str_eq(words[0], license->name))
			vec_add(&found, license);
	if (s->report.json)
		return show_json(s, "licenses", &license_json, &found);
	EACH (const struct license, license, &found) {
		show_close("LicenseName", license_fields, license,
			   s->one_line ? " " : "\n    ");
		show_close("Total Used Free Reserved Remote", license_fields,
			   license, "\n");
	}
	if (!found.n && words[0])
		printf("License %s not found\n", words[0]);
	else if (!found.n)
		puts("No licenses configured in Slurm.");
	return !found.n && words[0];
}

static bool is_above(const struct net_switch *at, const char *node)
{
	struct strs names = { 0 };
	struct err err;
	bool above;

	must(hostlist_expand(at->nodes ?: "", &names, &err), &err);
	above = strs_has(&names, node);
	strs_free(&names);
	return above;
}

/* The words are switch=NAME, node=NAME, or a name of either. */
static bool is_asked_for(const struct net_switch *at, char **words)
{
	for (; *words; words++) {
		const char *name = str_after(*words, "switch="),
			   *node = str_after(*words, "node=");

		if (name   ? !str_eq(at->name, name)
		    : node ? !is_above(at, node)
			   : !str_eq(at->name, *words) && !is_above(at, *words))
			return false;
	}
	return true;
}

int show_topology(struct scontrol *s, char **words)
{
	const struct resource_page *page = query_resources(&s->rpc);
	bool found = false;

	if (s->report.json)
		fatal("the topology has no JSON form");

	EACH (const struct net_switch, at, &page->switches) {
		if (!is_asked_for(at, words))
			continue;
		show_close("SwitchName Level LinkSpeed Nodes Switches",
			   switch_fields, at, "\n");
		found = true;
	}
	if (!found && words[0])
		fatal("Topology information contains no switch or node named %s",
		      words[0]);
	if (!found)
		puts("No topology information available");
	return 0;
}
