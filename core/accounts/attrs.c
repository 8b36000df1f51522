#include "core/accounts/attrs.h"

#include "core/accounts/attr_types.h"
#include "core/text/quantity.h"
#include "core/text/words.h"

#define SHOW(name) static void name(const struct subject *s, struct buf *out)

static void add_text(struct buf *out, const char *text)
{
	buf_adds(out, text ?: "");
}

static int by_text(const void *a, const void *b, void *arg UNUSED)
{
	return strcmp(a, b);
}

/* Frees the vec, which borrows its strings. */
static void add_sorted(struct buf *out, struct vec *names)
{
	vec_sort(names, by_text, NULL);
	for (uint32_t i = 0; i < names->n; i++)
		if (!i || !str_eq(names->v[i], names->v[i - 1]))
			buf_printf(out, "%s%s", i ? "," : "",
				   (char *)names->v[i]);
	vec_free(names);
}

SHOW(show_account)
{
	add_text(out, s->assoc ? s->assoc->account : NULL);
}

SHOW(show_user)
{
	add_text(out, s->user ? s->user->name : NULL);
}

SHOW(show_name)
{
	add_text(out, s->qos ? s->qos->name : NULL);
}

SHOW(show_cluster)
{
	add_text(out, s->cluster);
}

SHOW(show_partition)
{
	add_text(out, s->assoc ? s->assoc->partition : NULL);
}

SHOW(show_parent)
{
	if (s->assoc && !s->assoc->user && s->assoc->parent)
		buf_adds(out, s->assoc->parent->account);
}

SHOW(show_id)
{
	if (s->qos || s->assoc)
		buf_addu(out, s->qos ? s->qos->id : s->assoc->id);
}

SHOW(show_parent_id)
{
	if (s->assoc)
		buf_addu(out, s->assoc->parent_id);
}

static void add_lineage(const struct assoc *a, struct buf *out)
{
	if (a->parent) {
		add_lineage(a->parent, out);
		buf_printf(out, "%s%s", a->user ? "0-" : "",
			   a->user ?: a->account);
	}
	buf_addc(out, '/');
}

SHOW(show_lineage)
{
	if (s->assoc)
		add_lineage(s->assoc, out);
}

SHOW(show_qos)
{
	struct vec all = { 0 }, names = { 0 };

	if (s->assoc && s->own_only) {
		type_names.print(&type_names, &s->assoc->qos, out);
		return;
	}
	map_values(&s->books->qos, &all);
	EACH (const struct qos, qos, &all)
		if (assoc_has_qos(s->assoc, qos->name))
			vec_add(&names, qos->name);
	add_sorted(out, &names);
	vec_free(&all);
}

SHOW(show_default_qos)
{
	if (s->assoc)
		add_text(out, s->own_only ? s->assoc->default_qos
					  : assoc_default_qos(s->assoc));
}

SHOW(show_coordinated)
{
	struct vec all = { 0 }, names = { 0 };

	if (s->user)
		map_values(&s->books->accounts, &all);
	EACH (const struct assoc, a, &all)
		if (s->own_only ? strs_has(&a->coordinators, s->user->name)
				: assoc_is_coordinated_by(a, s->user->name))
			vec_add(&names, a->account);
	add_sorted(out, &names);
	vec_free(&all);
}

SHOW(show_coordinators)
{
	struct vec names = { 0 };

	for (const struct assoc *a = s->assoc; a; a = a->parent)
		EACH (char, name, &a->coordinators)
			vec_add(&names, name);
	add_sorted(out, &names);
}

SHOW(show_grace_time)
{
	print_seconds(out, s->qos->grace_time, true);
}

SHOW(show_exempt_time)
{
	if (s->qos->exempt_time)
		print_seconds(out, s->qos->exempt_time, true);
}

#define OF(record, member, its_type) \
	.type = &(its_type), .offset = offsetof(struct record, member)
#define LIMIT_OF(name) .is_limit = true, .kind = L_##name
#define DUMPED_LIMIT(name) #name, LIMIT_OF(name)
#define ONE_OF(name, which) NULL, LIMIT_OF(name), .resource = (which)
enum { IN_BOTH = IN_ASSOC | IN_QOS };

/* Where two start alike, the earlier row is meant. */
const struct attr attrs[] = {
	[A_ACCOUNT] = { "Account,Acct", 10, IN_ASSOC, .show = show_account },
	[A_USER] = { "User", 10, IN_ASSOC | IN_USER, .show = show_user },
	[A_NAME] = { "Name", 10, IN_QOS, .show = show_name },
	[A_CLUSTER] = { "Cluster", 10, IN_BOTH | IN_CLUSTER,
			.show = show_cluster },
	[A_PARTITION] = { "Partition", 10, IN_ASSOC, .show = show_partition },
	[A_PARENT] = { "ParentName,Parent", 10, IN_ASSOC, .show = show_parent },
	[A_QOS] = { "QOS,QOSLevel", 20, IN_ASSOC, "QOS",
		    OF(assoc, qos, type_names), .show = show_qos },
	[A_RAW_USAGE] = { "RawUsage", 10, IN_BOTH },
	[A_ADMIN] = { "Admin,AdminLevel", 9, IN_USER, "AdminLevel",
		      OF(account_user, admin_level, type_admin_level), "None" },
	[A_DEFAULT_ACCOUNT] = { "Def Acct,DefaultAccount,DefaultAcct", 10,
				IN_USER, "DefaultAccount",
				OF(account_user, default_account,
				   type_qos_name) },
	[A_DEFAULT_WCKEY] = { "Def WCKey,DefaultWCKey", 10, IN_USER,
			      "DefaultWCKey",
			      OF(account_user, default_wckey, type_text) },
	[A_WCKEYS] = { "WCKey", 10, IN_USER, "WCKeys",
		       OF(account_user, wckeys, type_words) },
	[A_COORDINATED] = { "Coord Accounts,Coordinators", 20, IN_USER,
			    "Coordinator", .show = show_coordinated },
	{ "Coord Accounts,Coordinators", 20, IN_ACCOUNT,
	  .show = show_coordinators },
	{ "Descr,Description", 20, IN_ACCOUNT, "Description",
	  OF(assoc, description, type_text) },
	{ "Descr,Description", 20, IN_QOS, "Description",
	  OF(qos, description, type_text) },
	{ "Org,Organization", 20, IN_ACCOUNT, "Organization",
	  OF(assoc, organization, type_text) },
	{ "Def QOS,DefaultQOS", 9, IN_ASSOC, "DefaultQOS",
	  OF(assoc, default_qos, type_default_qos), .show = show_default_qos },
	{ "Share,FairShare", 9, IN_ASSOC, "Fairshare",
	  OF(assoc, shares, type_shares) },
	{ "Priority", 10, IN_ASSOC, DUMPED_LIMIT(Priority) },
	{ "Priority", 10, IN_QOS, "Priority",
	  OF(qos, priority, type_qos_priority), "0" },
	{ "Comment", 20, IN_ASSOC, "Comment", OF(assoc, comment, type_text) },
	{ "ID", 6, IN_BOTH, .show = show_id },
	{ "ParentID", 8, IN_ASSOC, .show = show_parent_id },
	{ "Lineage", -20, IN_ASSOC, .show = show_lineage },
	{ "Flags", 20, IN_QOS, "Flags", OF(qos, flags, type_qos_flags) },
	{ "GraceTime", 10, IN_QOS, "GraceTime",
	  OF(qos, grace_time, type_grace_time), "0", .show = show_grace_time },
	{ "Preempt", 10, IN_QOS, "Preempt", OF(qos, preempt, type_names) },
	{ "PreemptMode", 11, IN_QOS, "PreemptMode",
	  OF(qos, preempt_mode, type_qos_preempt_mode), "cluster" },
	{ "PreemptExemptTime", 19, IN_QOS, "PreemptExemptTime",
	  OF(qos, exempt_time, type_exempt_time), .show = show_exempt_time },
	{ "UsageFactor", 11, IN_QOS, "UsageFactor",
	  OF(qos, usage_factor, type_factor), "1.000000" },

	{ "GrpJobs", 7, IN_BOTH, DUMPED_LIMIT(GrpJobs) },
	{ "GrpSubmit,GrpSubmitJobs", 9, IN_BOTH, DUMPED_LIMIT(GrpSubmitJobs) },
	{ "GrpTRES", 13, IN_BOTH, DUMPED_LIMIT(GrpTRES) },
	{ "GrpTRESMins", 13, IN_BOTH, DUMPED_LIMIT(GrpTRESMins) },
	{ "GrpTRESRunMins", 13, IN_BOTH, DUMPED_LIMIT(GrpTRESRunMins) },
	{ "GrpWall", 11, IN_BOTH, DUMPED_LIMIT(GrpWall) },
	{ "MaxJobs", 7, IN_ASSOC, DUMPED_LIMIT(MaxJobs) },
	{ "MaxJobsPU,MaxJobsPerUser,MaxJobs", 9, IN_QOS, "MaxJobsPU",
	  LIMIT_OF(MaxJobs) },
	{ "MaxJobsPA,MaxJobsPerAccount", 9, IN_QOS, "MaxJobsPA",
	  LIMIT_OF(MaxJobsPerAccount) },
	{ "MaxSubmit,MaxSubmitJobs", 9, IN_ASSOC, DUMPED_LIMIT(MaxSubmitJobs) },
	{ "MaxSubmitPU,MaxSubmitJobsPerUser,MaxSubmitJobsPU,MaxSubmitJobs", 11,
	  IN_QOS, "MaxSubmitJobsPerUser", LIMIT_OF(MaxSubmitJobs) },
	{ "MaxSubmitPA,MaxSubmitJobsPerAccount,MaxSubmitJobsPA", 11, IN_QOS,
	  DUMPED_LIMIT(MaxSubmitJobsPerAccount) },
	{ "MaxTRES,MaxTRESPerJob,MaxTRESPJ", 13, IN_BOTH,
	  DUMPED_LIMIT(MaxTRESPerJob) },
	{ "MaxTRESPerNode,MaxTRESPN", 14, IN_BOTH,
	  DUMPED_LIMIT(MaxTRESPerNode) },
	{ "MaxTRESMins,MaxTRESMinsPerJob,MaxTRESMinsPJ", 13, IN_BOTH,
	  DUMPED_LIMIT(MaxTRESMinsPerJob) },
	{ "MaxTRESPU,MaxTRESPerUser", 13, IN_QOS,
	  DUMPED_LIMIT(MaxTRESPerUser) },
	{ "MaxTRESPA,MaxTRESPerAccount", 13, IN_QOS,
	  DUMPED_LIMIT(MaxTRESPerAccount) },
	{ "MaxTRESRunMinsPU,MaxTRESRunMinsPerUser", 16, IN_QOS,
	  DUMPED_LIMIT(MaxTRESRunMinsPerUser) },
	{ "MaxTRESRunMinsPA,MaxTRESRunMinsPerAccount", 16, IN_QOS,
	  DUMPED_LIMIT(MaxTRESRunMinsPerAccount) },
	{ "MaxWall,MaxWallDurationPerJob", 11, IN_BOTH,
	  DUMPED_LIMIT(MaxWallDurationPerJob) },
	{ "MinTRES,MinTRESPerJob", 13, IN_QOS, DUMPED_LIMIT(MinTRESPerJob) },

	/* The names from before there were TRES. */
	{ "GrpCPUs", 8, IN_BOTH, ONE_OF(GrpTRES, "cpu") },
	{ "GrpCPUMins", 11, IN_BOTH, ONE_OF(GrpTRESMins, "cpu") },
	{ "GrpCPURunMins", 13, IN_BOTH, ONE_OF(GrpTRESRunMins, "cpu") },
	{ "GrpMem,GrpMemory", 7, IN_BOTH, ONE_OF(GrpTRES, "mem") },
	{ "GrpNodes", 8, IN_BOTH, ONE_OF(GrpTRES, "node") },
	{ "MaxCPUs,MaxCPUsPerJob", 8, IN_BOTH, ONE_OF(MaxTRESPerJob, "cpu") },
	{ "MaxCPUMins,MaxCPUMinsPerJob", 11, IN_BOTH,
	  ONE_OF(MaxTRESMinsPerJob, "cpu") },
	{ "MaxCPUsPU,MaxCPUsPerUser", 9, IN_QOS,
	  ONE_OF(MaxTRESPerUser, "cpu") },
	{ "MaxNodes,MaxNodesPerJob", 8, IN_BOTH,
	  ONE_OF(MaxTRESPerJob, "node") },
	{ "MaxNodesPU,MaxNodesPerUser", 10, IN_QOS,
	  ONE_OF(MaxTRESPerUser, "node") },
	{ "MinCPUs,MinCPUsPerJob", 8, IN_QOS, ONE_OF(MinTRESPerJob, "cpu") },

	{ "GrpJobsAccrue", 13, IN_BOTH },
	{ "MaxJobsAccrue", 13, IN_ASSOC },
	{ "MaxJobsAccruePU,MaxJobsAccruePerUser", 15, IN_QOS },
	{ "MaxJobsAccruePA,MaxJobsAccruePerAccount", 15, IN_QOS },
	{ "MinPrioThres,MinPrioThreshold", 12, IN_BOTH },
	{ "LimitFactor", 11, IN_QOS },
	{ "UsageThres,UsageThreshold", 10, IN_QOS },
	{ "ControlHost", 15, IN_CLUSTER },
	{ "ControlPort", 12, IN_CLUSTER },
	{ "RPC", 5, IN_CLUSTER },
	{ 0 },
};

static bool word_matches(const char *typed, const char *words, bool partly)
{
	size_t len = strlen(typed);

	for (const char *p = words; len && *p;) {
		size_t n = strcspn(p, ",");
		bool plural = len == n + 1 && (typed[n] | ' ') == 's';

		if ((len == n || plural || (partly && len < n)) &&
		    strncasecmp(typed, p, MIN(len, n)) == 0)
			return true;
		p += n + (p[n] == ',');
	}
	return false;
}

bool word_is(const char *typed, const char *words)
{
	return word_matches(typed, words, false);
}

bool word_starts(const char *typed, const char *words)
{
	return word_matches(typed, words, true);
}

const struct attr *attr_find(const char *typed, unsigned holders,
			     struct err *err)
{
	struct speller speller = { .typed = typed };
	struct strs known = { 0 };

	for (int partly = 0; partly < 2; partly++)
		for (const struct attr *attr = attrs; attr->names; attr++)
			if (attr->holders & holders &&
			    word_matches(typed, attr->names, partly))
				return attr;
	for (const struct attr *attr = attrs; attr->names; attr++)
		if (attr->holders & holders)
			strs_split(&known, attr->names, ",");
	EACH (const char, name, &known)
		speller_try(&speller, name);
	err_set(err, "Unknown field or option: %s", typed);
	speller_suggest(&speller, "", err);
	strs_free(&known);
	return NULL;
}

static const void *record_of(const struct attr *attr, const struct subject *s)
{
	if (attr->holders & IN_QOS && s->qos)
		return s->qos;
	if (attr->holders & IN_USER)
		return s->user;
	if (attr->holders & IN_ACCOUNT && s->assoc && s->assoc->user)
		return s->assoc->parent;
	return s->assoc;
}

static void print_limit(const struct attr *attr, const struct subject *s,
			bool stored, struct buf *out)
{
	bool inherits =
		!s->own_only && limit_rules[attr->kind].scope != PER_GROUP;
	struct vec all = { 0 };

	for (const struct assoc *a = s->assoc; a;
	     a = inherits ? a->parent : NULL)
		EACH (const struct limit, limit, &a->limits)
			if (limit->kind == attr->kind &&
			    !limits_find(&all, limit->kind, limit->resource))
				limits_put(&all, limit);
	limits_print(out, s->qos ? &s->qos->limits : &all, attr->kind,
		     attr->resource, stored);
	wire_free_all(limit_schema, &all);
}

static void print_member(const struct attr *attr, const void *record,
			 struct buf *out)
{
	if (record && attr->type)
		attr->type->print(attr->type,
				  (const char *)record + attr->offset, out);
}

void attr_show(const struct attr *attr, const struct subject *s,
	       struct buf *out)
{
	if (attr->show)
		attr->show(s, out);
	else if (attr->is_limit)
		print_limit(attr, s, false, out);
	else
		print_member(attr, record_of(attr, s), out);
}

void attr_print_own(const struct attr *attr, const struct subject *s,
		    struct buf *out)
{
	struct subject own = *s;

	own.own_only = true;
	if (attr->is_limit)
		print_limit(attr, &own, true, out);
	else if (attr->type)
		print_member(attr, record_of(attr, s), out);
	else
		attr_show(attr, &own, out);
}

/* += and -=, on any member that is written as a comma list. */
static int edit_list(const struct attr *attr, void *record, char sign,
		     const char *text, struct err *err)
{
	struct buf before = { 0 }, after = { 0 };
	struct strs items = { 0 };
	int rc;

	print_member(attr, record, &before);
	strs_split(&items, buf_str(&before), ",");
	EACH (const char, item, &items)
		if (!list_has(text, item))
			buf_printf(&after, "%s,", item);
	if (sign == '+')
		buf_adds(&after, text);
	rc = attr->type->parse(attr->type, (char *)record + attr->offset,
			       buf_str(&after), err);
	strs_free(&items);
	buf_free(&before);
	buf_free(&after);
	return rc;
}

int attr_set(const struct attr *attr, enum holder holder, void *record,
	     char sign, const char *text, struct err *err)
{
	if (attr == &attrs[A_QOS])
		return qos_list_edit(record, sign, text, err);
	if (sign && (attr->type == &type_names || attr->type == &type_words ||
		     attr->type == &type_qos_flags))
		return edit_list(attr, record, sign, text, err);
	if (sign)
		return err_set(
			err, "only a list takes %c=; give the new value with =",
			sign);
	if (attr->is_limit)
		return limits_parse(holder == IN_QOS
					    ? &((struct qos *)record)->limits
					    : &((struct assoc *)record)->limits,
				    attr->kind, attr->resource, text, err);
	return attr->type->parse(attr->type, (char *)record + attr->offset,
				 text, err);
}
