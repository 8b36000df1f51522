/* sinfo --reservation */
#include "exec/client/sinfo.h"
#include "exec/command.h"

void sinfo_list_reservations(struct rpc *rpc, const struct report *report)
{
	struct style style = report_style(report, FOR_SCONTROL);
	struct resource_page *page = query_resources(rpc);
	size_t width = strlen("RESV_NAME");
	struct vec columns = { 0 };
	struct buf text = { 0 };
	char *format;

	EACH (const struct reservation, r, &page->reservations)
		width = MAX(width, strlen(r->name));
	format = xasprintf("%%%zuv  %%.8T  %%.19S  %%.19e  %%.11l  %%N", width);
	report_columns(NULL, format, reservation_fields, &columns);
	if (!page->reservations.n)
		buf_adds(&text, "No reservations in the system\n");
	else if (!report->no_header)
		print_row(&text, &columns, NULL, &style);
	EACH (const struct reservation, r, &page->reservations)
		print_row(&text, &columns, r, &style);
	output(&text);
	buf_free(&text);
	buf_free(&style.scratch);
	columns_free(&columns);
	free(format);
	wire_free(resource_page_schema, page);
}
