#include "core/model/limit.h"

#include "core/text/quantity.h"

SCHEMA(limit, LIMIT)

const struct limit_rule limit_rules[NLIMIT_KINDS] = {
#define F(name, scope, measure) { #name, scope, measure },
	LIMIT_KINDS(F)
#undef F
};

/* Sums of amounts are doubles, which are exact up to here. */
#define AMOUNT_MAX (UINT64_C(1) << 53)

/* Those that end in a slash are the start of a name. */
static const char *const classes[] = { "cpu",	  "mem",   "node",
				       "billing", "gres/", "license/" };
enum { NCLASSES = LEN(classes), NPLAIN_CLASSES = 4 };

static size_t class_of(const char *resource)
{
	size_t i = 0;

	while (resource && i < NCLASSES &&
	       !(i < NPLAIN_CLASSES ? str_eq(resource, classes[i])
				    : str_after(resource, classes[i]) != NULL))
		i++;
	return i;
}

/* cpu, mem, node and billing, and then the others by name. */
static int resource_compare(const char *a, const char *b)
{
	return CMP(class_of(a), class_of(b)) ?: strcmp(a ?: "", b ?: "");
}

static int limit_compare(const void *pa, const void *pb, void *arg UNUSED)
{
	const struct limit *a = pa, *b = pb;

	return CMP(a->kind, b->kind)
		       ?: resource_compare(a->resource, b->resource);
}

const struct limit *limits_find(const struct vec *limits, enum limit_kind kind,
				const char *resource)
{
	EACH (const struct limit, limit, limits)
		if (limit->kind == kind && str_eq(limit->resource, resource))
			return limit;
	return NULL;
}

/* Without a resource, it drops the limits on all of them. */
static void drop(struct vec *limits, enum limit_kind kind, const char *resource)
{
	for (uint32_t i = limits->n; i--;) {
		struct limit *limit = limits->v[i];

		if (limit->kind == kind &&
		    (!resource || str_eq(limit->resource, resource))) {
			vec_remove(limits, limit);
			wire_free(limit_schema, limit);
		}
	}
}

void limits_put(struct vec *limits, const struct limit *limit)
{
	drop(limits, limit->kind, limit->resource);
	vec_add(limits, wire_dup(limit_schema, limit));
	vec_sort(limits, limit_compare, NULL);
}

static bool clears(const char *text)
{
	return !*text || str_eq(text, "-1") || is_unlimited(text);
}

static int parse_amount(struct limit *limit, const char *text, struct err *err)
{
	uint32_t minutes;

	if (str_eq(limit->resource, "mem"))
		return parse_megabytes(text, &limit->most, err);
	if (limit_rules[limit->kind].measure != M_WALL)
		return parse_number(text,
				    limit->resource ? AMOUNT_MAX : INFINITE - 1,
				    &limit->most, err);
	if (parse_minutes(text, &minutes, err) < 0)
		return -1;
	limit->most = minutes;
	return 0;
}

static int parse_one(struct vec *limits, enum limit_kind kind,
		     const char *resource, const char *text, struct err *err)
{
	struct limit limit = { kind, (char *)resource };

	if (clears(text))
		drop(limits, kind, resource);
	else if (parse_amount(&limit, text, err) < 0)
		return -1;
	else
		limits_put(limits, &limit);
	return 0;
}

static int parse_item(struct vec *limits, enum limit_kind kind, char *item,
		      struct err *err)
{
	char *resource = strsep(&item, "=");

	str_lower(resource);
	if (!item)
		return err_set(err,
			       "\"%s\" is not RESOURCE=AMOUNT, as in cpu=8",
			       resource);
	if (class_of(resource) == NCLASSES ||
	    resource[strlen(resource) - 1] == '/')
		return err_set(
			err,
			"\"%s\" is not cpu, mem, node, billing, gres/NAME or license/NAME",
			resource);
	return parse_one(limits, kind, resource, item, err);
}

int limits_parse(struct vec *limits, enum limit_kind kind, const char *resource,
		 const char *text, struct err *err)
{
	struct strs items = { 0 };
	int rc = 0;

	if (resource || limit_rules[kind].measure < M_TRES || clears(text))
		return parse_one(limits, kind, resource, text, err);
	strs_split(&items, text, ", ");
	for (uint32_t i = 0; rc == 0 && i < items.n; i++)
		rc = parse_item(limits, kind, items.v[i], err);
	strs_free(&items);
	return rc;
}

void limit_print_amount(struct buf *out, enum limit_kind kind,
			const char *resource, uint64_t amount)
{
	enum measure measure = limit_rules[kind].measure;

	if (measure == M_WALL) {
		print_seconds(out, (int64_t)amount * 60, true);
	} else if (measure < M_TRES_MINS && amount && str_eq(resource, "mem")) {
		const char *unit = "MGTP";

		for (; amount % 1024 == 0 && unit[1]; unit++)
			amount /= 1024;
		buf_printf(out, "%ju%c", (uintmax_t)amount, *unit);
	} else {
		buf_addu(out, amount);
	}
}

void limits_print(struct buf *out, const struct vec *limits,
		  enum limit_kind kind, const char *resource, bool stored)
{
	size_t start = out->len;

	EACH (const struct limit, limit, limits) {
		if (limit->kind != kind ||
		    (resource && !str_eq(limit->resource, resource)))
			continue;
		if (limit->resource && !resource)
			buf_printf(out, "%s%s=", out->len > start ? "," : "",
				   limit->resource);
		if (stored)
			buf_addu(out, limit->most);
		else
			limit_print_amount(out, kind, limit->resource,
					   limit->most);
	}
}

/* A reason for each class of resource, where Slurm spells the first three
 * irregularly. */
#define FAMILY(before, after, cpu, mem, node) \
	before cpu, before mem, before node, before "Billing" after, \
		before "GRES" after, before "License" after

/* The order gives the reasons their numbers: add at the end. */
static const struct {
	enum limit_kind kind;
	bool of_qos;
	const char *names[NCLASSES];
} reasons[] = {
	{ L_GrpTRESMins,
	  false,
	  { FAMILY("AssocGrp", "Minutes", "CPUMinutesLimit", "MemMinutes",
		   "NodeMinutes") } },
	{ L_GrpTRESRunMins,
	  false,
	  { FAMILY("AssocGrp", "RunMinutes", "CPURunMinutesLimit",
		   "MemRunMinutes", "NodeRunMinutes") } },
	{ L_GrpTRES,
	  false,
	  { FAMILY("AssocGrp", "", "CpuLimit", "MemLimit", "NodeLimit") } },
	{ L_GrpJobs, false, { "AssocGrpJobsLimit" } },
	{ L_GrpSubmitJobs, false, { "AssocGrpSubmitJobsLimit" } },
	{ L_GrpWall, false, { "AssocGrpWallLimit" } },
	{ L_MaxTRESMinsPerJob,
	  false,
	  { FAMILY("AssocMax", "MinutesPerJob", "CpuMinutesPerJobLimit",
		   "MemMinutesPerJob", "NodeMinutesPerJob") } },
	{ L_MaxTRESPerJob,
	  false,
	  { FAMILY("AssocMax", "PerJob", "CpuPerJobLimit", "MemPerJob",
		   "NodePerJobLimit") } },
	{ L_MaxTRESPerNode,
	  false,
	  { FAMILY("AssocMax", "PerNode", "CpuPerNode", "MemPerNode",
		   "UnknownPerNode") } },
	{ L_MaxWallDurationPerJob,
	  false,
	  { "AssocMaxWallDurationPerJobLimit" } },
	{ L_MaxJobs, false, { "AssocMaxJobsLimit" } },
	{ L_MaxSubmitJobs, false, { "AssocMaxSubmitJobLimit" } },
	{ L_GrpTRESMins,
	  true,
	  { FAMILY("QOSGrp", "Minutes", "CPUMinutesLimit", "MemoryMinutes",
		   "NodeMinutes") } },
	{ L_GrpTRESRunMins,
	  true,
	  { FAMILY("QOSGrp", "RunMinutes", "CPURunMinutesLimit",
		   "MemoryRunMinutes", "NodeRunMinutes") } },
	{ L_GrpTRES,
	  true,
	  { FAMILY("QOSGrp", "", "CpuLimit", "MemLimit", "NodeLimit") } },
	{ L_GrpJobs, true, { "QOSGrpJobsLimit" } },
	{ L_GrpSubmitJobs, true, { "QOSGrpSubmitJobsLimit" } },
	{ L_GrpWall, true, { "QOSGrpWallLimit" } },
	{ L_MaxTRESMinsPerJob,
	  true,
	  { FAMILY("QOSMax", "MinutesPerJob", "CpuMinutesPerJobLimit",
		   "MemoryMinutesPerJob", "NodeMinutesPerJob") } },
	{ L_MaxTRESPerJob,
	  true,
	  { FAMILY("QOSMax", "PerJob", "CpuPerJobLimit", "MemoryPerJob",
		   "NodePerJobLimit") } },
	{ L_MaxTRESPerNode,
	  true,
	  { FAMILY("QOSMax", "PerNode", "CpuPerNode", "MemoryPerNode",
		   "UnknownPerNode") } },
	{ L_MinTRESPerJob,
	  true,
	  { FAMILY("QOSMin", "", "CpuNotSatisfied", "Memory", "Node") } },
	{ L_MaxWallDurationPerJob, true, { "QOSMaxWallDurationPerJobLimit" } },
	{ L_MaxTRESPerAccount,
	  true,
	  { FAMILY("Max", "PerAccount", "CpuPerAccount", "MemoryPerAccount",
		   "NodePerAccount") } },
	{ L_MaxTRESRunMinsPerAccount,
	  true,
	  { FAMILY("Max", "RunMinsPerAccount", "CpuRunMinsPerAccount",
		   "MemoryRunMinsPerAccount", "NodeRunMinsPerAccount") } },
	{ L_MaxJobsPerAccount, true, { "MaxJobsPerAccount" } },
	{ L_MaxSubmitJobsPerAccount, true, { "MaxSubmitJobsPerAccount" } },
	{ L_MaxTRESPerUser,
	  true,
	  { FAMILY("QOSMax", "PerUser", "CpuPerUserLimit", "MemoryPerUser",
		   "NodePerUserLimit") } },
	{ L_MaxTRESRunMinsPerUser,
	  true,
	  { FAMILY("Max", "RunMinsPerUser", "CpuRunMinsPerUser",
		   "MemoryRunMinsPerUser", "NodeRunMinsPerUser") } },
	{ L_MaxJobs, true, { "QOSMaxJobsPerUserLimit" } },
	{ L_MaxSubmitJobs, true, { "QOSMaxSubmitJobPerUserLimit" } },
};

static unsigned family_size(size_t row)
{
	return reasons[row].names[1] ? NCLASSES : 1;
}

unsigned limit_reason(const struct limit *limit, bool of_qos)
{
	unsigned first = FIRST_LIMIT_REASON;

	for (size_t i = 0; i < LEN(reasons); first += family_size(i++))
		if (reasons[i].kind == limit->kind &&
		    reasons[i].of_qos == of_qos)
			break;
	return first + class_of(limit->resource);
}

const char *limit_reason_name(unsigned reason)
{
	unsigned first = FIRST_LIMIT_REASON;

	for (size_t i = 0; i < LEN(reasons); first += family_size(i++))
		if (reason >= first && reason < first + family_size(i))
			return reasons[i].names[reason - first];
	return NULL;
}
