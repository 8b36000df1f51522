#include "core/model/tres.h"

#include "core/model/gres.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

SCHEMA(amount, AMOUNT)
SCHEMA(tres, TRES)
SCHEMA(share, SHARE)

char *shares_sum(const struct vec *shares, struct tres *sum)
{
	struct strs names = { 0 };
	char *folded;

	wire_clear(tres_schema, sum);
	EACH (const struct share, share, shares) {
		sum->cpus += bitmap_count(&share->cpus);
		sum->mem += share->mem;
		sum->nodes++;
		tres_add_gres(sum, share);
		strs_add(&names, share->name);
	}
	folded = hostlist_fold(&names);
	strs_free(&names);
	return folded;
}

static void print_count(struct buf *out, const char *name, uint64_t count)
{
	if (count)
		buf_printf(out, "%s=%ju,", name, (uintmax_t)count);
}

static void print_others(struct buf *out, const struct tres *tres)
{
	EACH (const struct amount, amount, &tres->others)
		print_count(out, amount->name, amount->count);
}

void tres_print(struct buf *out, const struct tres *tres, bool alphabetical,
		char unit)
{
	size_t start = out->len;

	if (alphabetical)
		print_count(out, "billing", tres->billing);
	print_count(out, "cpu", tres->cpus);
	if (alphabetical)
		print_others(out, tres);
	if (tres->mem) {
		buf_adds(out, "mem=");
		print_kilobytes(out, tres->mem * 1024, unit);
		buf_addc(out, ',');
	}
	print_count(out, "node", tres->nodes);
	if (!alphabetical) {
		print_count(out, "billing", tres->billing);
		print_others(out, tres);
	}
	if (out->len > start)
		buf_cut(out, out->len - 1);
}
