/* The settings in force, as `scontrol show config` spells them. */
#include <ctype.h>
#include <strings.h>

#include "core/model/conf.h"

/* What a key that has no value means. For one that is not honoured, that is
 * what holds whatever the file says. */
static const struct {
	const char *key, *text;
} unset[] = {
	{ "AccountingStorageEnforce", "none" },
	{ "AccountingStorageType", "accounting_storage/slurmdbd" },
	{ "AcctGatherNodeFreq", "0 sec" },
	{ "CompleteWait", "0 sec" },
	{ "DefMemPerNode", "UNLIMITED" },
	{ "EnforcePartLimits", "NO" },
	{ "InactiveLimit", "0 sec" },
	{ "MaxMemPerNode", "UNLIMITED" },
	{ "MessageTimeout", "10 sec" },
	{ "OverTimeLimit", "0 min" },

	{ "PrivateData", "none" },
	{ "SchedulerTimeSlice", "30 sec" },

	{ "SelectType", "select/cons_tres" },

	{ "TmpFS", "/tmp" },
};

#define AS_DIGITS "JobRequeue,JobFileAppend,KillOnBadExit"
#define IN_CAPITALS "SelectTypeParameters,PreemptMode,PriorityFlags"
/* Slurm shows just one of each pair. */
#define ONLY_IF_SET "DefMemPerCPU,MaxMemPerCPU,ControlMachine"

static void print_given(struct buf *out, const struct conf *conf,
			const char *key)
{
	size_t n = strlen(key);

	EACH (const char, setting, &conf->given) {
		if (strncasecmp(setting, key, n) == 0 && setting[n] == '=') {
			buf_cut(out, 0);
			buf_adds(out, setting + n + 1);
		}
	}
}

static void print_value(struct buf *out, const struct conf *conf,
			const char *key)
{
	const struct setting *row = setting_find(conf_settings, key);

	if (row && row->type->print)
		row->type->print(row->type, (const char *)conf + row->offset,
				 out);
	else if (!conf_ignores(key))
		print_given(out, conf, key);
	for (size_t i = 0; !out->len && i < LEN(unset); i++)
		if (str_eq(unset[i].key, key))
			buf_adds(out, unset[i].text);
	if (list_has(AS_DIGITS, key)) {
		bool yes = list_has("yes,1", buf_str(out));

		buf_cut(out, 0);
		buf_addu(out, yes);
	}
	for (size_t i = 0; list_has(IN_CAPITALS, key) && i < out->len; i++)
		out->p[i] = (char)toupper((unsigned char)out->p[i]);
}

static int by_name(const void *a, const void *b, void *arg UNUSED)
{
	return strcasecmp(a, b);
}

void conf_show(const struct conf *conf, const char *version, conf_show_fn *show,
	       void *arg)
{
	struct buf value = { 0 };
	struct vec keys = { 0 };

	conf_list_keys(&keys);
	vec_add(&keys, "SLURM_VERSION");
	vec_sort(&keys, by_name, NULL);
	EACH (const char, key, &keys) {
		buf_cut(&value, 0);
		if (str_eq(key, "SLURM_VERSION"))
			buf_adds(&value, version);
		print_value(&value, conf, key);
		if ((!value.len && list_has(ONLY_IF_SET, key)) ||
		    (str_eq(key, "DefMemPerNode") && conf->mem.def_per_cpu))
			continue;
		show(key, value.len ? value.p : NULL, arg);
	}
	buf_free(&value);
	vec_free(&keys);
}
