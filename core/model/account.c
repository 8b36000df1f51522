#include "core/model/account.h"

#include <math.h>

#include "core/text/quantity.h"
#include "core/text/words.h"

SCHEMA(ledger, LEDGER)
SCHEMA(standing, STANDING)
SCHEMA(assoc, ASSOC)
SCHEMA(account_user, ACCOUNT_USER)
SCHEMA(qos, QOS)

static void ledger_clear(struct ledger *ledger)
{
	wire_clear(ledger_schema, ledger);
	wire_clear(sums_schema, &ledger->held);
	wire_clear(sums_schema, &ledger->rate);
	wire_clear(sums_schema, &ledger->ends);
	free(ledger->key);
}

static void ledger_free(void *ledger)
{
	ledger_clear(ledger);
	free(ledger);
}

void assoc_free(struct assoc *assoc)
{
	if (!assoc)
		return;
	vec_free(&assoc->children);
	ledger_clear(&assoc->ledger);
	wire_free(assoc_schema, assoc);
}

void qos_free(struct qos *qos)
{
	if (!qos)
		return;
	map_free(&qos->by_user, ledger_free);
	map_free(&qos->by_account, ledger_free);
	ledger_clear(&qos->ledger);
	wire_free(qos_schema, qos);
}

static int add_bit(const struct type *type, const char *word, uint32_t *bits,
		   struct err *err)
{
	struct speller speller = { .typed = word };

	for (uint32_t i = 0; type->names[i]; i++) {
		if (str_ieq(word, type->names[i])) {
			*bits |= 1U << i;
			return 0;
		}
		speller_try(&speller, type->names[i]);
	}
	err_set(err, "\"%s\" is not a flag that is supported here", word);
	return speller_suggest(&speller, "", err);
}

/* A comma list of the type's names, each of which stands for a bit. */
static int bits_parse(const struct type *type, void *member, const char *text,
		      struct err *err)
{
	struct strs words = { 0 };
	uint32_t bits = 0;
	int rc = 0;

	strs_split(&words, text, ", ");
	EACH (const char, word, &words)
		if (rc == 0 && !list_has("none,0,-1", word))
			rc = add_bit(type, word, &bits, err);
	strs_free(&words);
	if (rc == 0)
		*(uint32_t *)member = bits;
	return rc;
}

static void bits_print(const struct type *type, const void *member,
		       struct buf *out)
{
	size_t start = out->len;

	for (uint32_t i = 0; type->names[i]; i++)
		if (*(const uint32_t *)member >> i & 1)
			buf_printf(out, "%s%s", out->len > start ? "," : "",
				   type->names[i]);
}

static void bits_print_or_none(const struct type *type, const void *member,
			       struct buf *out)
{
	bits_print(type, member, out);
	if (!*(const uint32_t *)member)
		buf_adds(out, "none");
}

static int enforce_parse(const struct type *type, void *member,
			 const char *text, struct err *err)
{
	enum {
		ALL = 31,
		WORD_ALL = 1 << 5,
		WORD_1 = 1 << 6,
		WORD_2 = 1 << 7,
		UNRECORDED = 3 << 8
	};
	uint32_t *bits = member;

	if (bits_parse(type, member, text, err) < 0)
		return -1;
	if (*bits & WORD_ALL)
		*bits |= ALL;
	if (*bits & (ENFORCE_SAFE | WORD_2))
		*bits |= ENFORCE_LIMITS;
	if (*bits & (ALL | WORD_1))
		*bits |= ENFORCE_ASSOCIATIONS;
	/* The queue is the record, so nojobs and nosteps have no meaning. */
	*bits &= ~(uint32_t)(WORD_ALL | WORD_1 | WORD_2 | UNRECORDED);
	return 0;
}

static const char *const enforce_names[] = {
	"associations", "limits",  "qos", "safe", "wckeys", "all", "1", "2",
	"nojobs",	"nosteps", NULL
};
/* "cloud" hid nothing: it showed nodes that Slurm now always shows. */
static const char *const private_names[] = {
	"accounts",	"events", "jobs",  "nodes", "partitions",
	"reservations", "usage",  "users", "cloud", NULL
};
static const char *const qos_flag_names[] = { "DenyOnLimit",
					      "NoDecay",
					      "NoReserve",
					      "OverPartQOS",
					      "PartitionMaxNodes",
					      "PartitionMinNodes",
					      "PartitionTimeLimit",
					      "RequiresReservation",
					      "UsageFactorSafe",

					      NULL };
static const char *const reset_names[] = { "NONE",    "DAILY",	   "WEEKLY",
					   "MONTHLY", "QUARTERLY", "YEARLY",
					   NULL };

const struct type type_account_rules = { enforce_parse, bits_print_or_none,
					 .names = enforce_names };
const struct type type_private_data = { bits_parse, bits_print_or_none,
					.names = private_names };
const struct type type_qos_flags = { bits_parse, bits_print,
				     .names = qos_flag_names };
const struct type type_reset_period = CHOICE(reset_names);

static int period_parse(const struct type *type UNUSED, void *member,
			const char *text, struct err *err)
{
	return parse_minutes(is_unlimited(text) ? "0" : text, member, err);
}

static void period_print(const struct type *type UNUSED, const void *member,
			 struct buf *out)
{
	print_seconds(out, *(const uint32_t *)member * INT64_C(60), true);
}

const struct type type_period = { period_parse, period_print };

struct weight {
	char resource[128];
	double each;
};

/* Reads one "Mem=0.25G" and steps past its comma. */
static bool scan_weight(const char **p, struct weight *w)
{
	static const char units[] = "KMGTP";
	size_t n = strcspn(*p, "=,");
	const char *unit;
	char *end;

	if (!n || n >= sizeof w->resource || (*p)[n] != '=')
		return false;
	memcpy(w->resource, *p, n);
	w->resource[n] = '\0';
	w->each = strtod(*p + n + 1, &end);
	if (end == *p + n + 1 || !(w->each >= 0 && w->each < 1e15))
		return false;
	unit = *end & ~' ' ? strchr(units, *end & ~' ') : NULL;
	if (unit) {
		/* Memory is counted in megabytes, and all else in ones. */
		w->each /= pow(1024,
			       (double)(unit - units) +
				       (str_ieq(w->resource, "mem") ? -1 : 1));
		end++;
	}
	*p = end + strspn(end, ", ");
	return *end == ',' || !*end;
}

uint64_t billing_of(const char *weights, const struct tres *tres, bool largest)
{
	double on_nodes = 0, elsewhere = 0;
	struct weight w;

	if (!weights)
		return tres->cpus;
	while (scan_weight(&weights, &w)) {
		double cost = str_ieq(w.resource, "billing")
				      ? 0
				      : w.each * (double)tres_amount(
							 tres, w.resource);

		if (!largest || strncasecmp(w.resource, "license/", 8) == 0)
			elsewhere += cost;
		else
			on_nodes = MAX(on_nodes, cost);
	}
	/* Ten CPUs at 0.1 are one, and not just under. */
	return (uint64_t)MIN(on_nodes + elsewhere + 1e-9, 1e15);
}

static int weights_parse(const struct type *type UNUSED, void *member,
			 const char *text, struct err *err)
{
	struct weight w;

	for (const char *p = text; *p;) {
		if (!scan_weight(&p, &w))
			return err_set(
				err,
				"\"%s\" is not a list like CPU=1.0,Mem=0.25G,GRES/gpu=8",
				text);
		if (!strchr(w.resource, '/') &&
		    !list_has("cpu,mem,node,energy,billing", w.resource))
			return err_set(
				err,
				"\"%s\" is not CPU, Mem, Node, GRES/NAME or License/NAME",
				w.resource);
	}
	return type_text.parse(&type_text, member, text, err);
}

static void text_print(const struct type *type UNUSED, const void *member,
		       struct buf *out)
{
	type_text.print(&type_text, member, out);
}

static int qos_name_parse(const struct type *type UNUSED, void *member,
			  const char *text, struct err *err)
{
	type_text.parse(&type_text, member, text, err);
	str_lower(*(char **)member);
	return 0;
}

const struct type type_billing_weights = { weights_parse, text_print };
const struct type type_qos_name = { qos_name_parse, text_print };
