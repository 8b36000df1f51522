#include "core/model/confinement.h"

#include <errno.h>

#include "core/model/conf.h"
#include "core/text/words.h"

enum { PERCENT_MAX = 10000 };

enum heed { HONOURED, MEANINGLESS, IDLE };

static const struct {
	const char *name;
	enum heed heed;
} keys[] = {
	{ "AllowedRAMSpace" },
	{ "AllowedSwapSpace" },
	{ "CgroupPlugin" },
	{ "ConstrainCores" },
	{ "ConstrainDevices" },
	{ "ConstrainRAMSpace" },
	{ "ConstrainSwapSpace" },
	{ "MinRAMSpace" },
	{ "AllowedDevicesFile", MEANINGLESS },
	{ "CgroupAutomount", MEANINGLESS },
	{ "CgroupMountpoint", MEANINGLESS },
	{ "CgroupReleaseAgentDir", MEANINGLESS },
	{ "EnableControllers", MEANINGLESS },
	{ "IgnoreSystemd", MEANINGLESS },
	{ "IgnoreSystemdOnFailure", MEANINGLESS },
	{ "SignalChildrenProcesses", MEANINGLESS },
	{ "SystemdTimeout", MEANINGLESS },
	{ "AllowedKmemSpace", IDLE },
	{ "CgroupSlice", IDLE },
	{ "ConstrainKmemSpace", IDLE },
	{ "EnableExtraControllers", IDLE },
	{ "MaxKmemPercent", IDLE },
	{ "MaxRAMPercent", IDLE },
	{ "MaxSwapPercent", IDLE },
	{ "MemorySwappiness", IDLE },
	{ "MinKmemSpace", IDLE },
	{ "TaskAffinity", IDLE },
};

struct reading {
	struct conf *conf;
	struct strs *warnings;
};

static int read_key(const struct reading *r, const struct conf_line *line,
		    uint32_t at, struct err *err)
{
	const char *key = line->keys.v[at], *value = line->values.v[at];
	struct speller speller = { .typed = key };

	if (str_ieq(key, "CgroupPlugin") &&
	    !list_has("autodetect,cgroup/v1,cgroup/v2,disabled", value))
		return err_set(
			err,
			"CgroupPlugin: \"%s\" is none of autodetect, cgroup/v1, cgroup/v2 or disabled",
			value);
	for (size_t i = 0; i < LEN(keys); i++) {
		speller_try(&speller, keys[i].name);
		if (!str_ieq(key, keys[i].name))
			continue;
		if (keys[i].heed == IDLE && !str_ieq(value, "no"))
			strs_give(
				r->warnings,
				xasprintf(
					"%s:%u: %s is not honoured, and has no effect",
					line->path, line->number, key));
		return keys[i].heed == HONOURED
			       ? conf_set(r->conf, key, value, err)
			       : 0;
	}
	err_set(err, "unknown key %s", key);
	return speller_suggest(&speller, "", err);
}

static int read_line(const struct conf_line *line, void *arg, struct err *err)
{
	for (uint32_t i = 0; i < line->keys.n; i++)
		if (read_key(arg, line, i, err) < 0)
			return -1;
	return 0;
}

int cgroup_conf_read(const char *slurm_conf, conf_read_fn *read,
		     struct conf *conf, struct strs *warnings, struct err *err)
{
	const char *slash = strrchr(slurm_conf, '/');
	char *path = xasprintf("%.*scgroup.conf",
			       slash ? (int)(slash + 1 - slurm_conf) : 0,
			       slurm_conf);
	struct buf text = { 0 };
	int rc = 0;

	errno = ENOENT;
	if (read(path, &text, CONF_MAX_BYTES, err) == 0 || errno != ENOENT)
		rc = conffile_read(path, read, read_line,
				   &(struct reading){ conf, warnings }, err);
	buf_free(&text);
	free(path);
	return rc;
}

static int percent_parse(const struct type *type UNUSED, void *member,
			 const char *text, struct err *err)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || (*end && !str_eq(end, "%")) ||
	    !(percent >= 0 && percent <= PERCENT_MAX))
		return err_set(err, "\"%s\" is not a percentage from 0 to %d",
			       text, PERCENT_MAX);
	*(uint32_t *)member = (uint32_t)(2 * percent + 1) / 2;
	return 0;
}

static void percent_print(const struct type *type UNUSED, const void *member,
			  struct buf *out)
{
	buf_addu(out, *(const uint32_t *)member);
}

const struct type type_percent = { percent_parse, percent_print };

static bool has_plugin(const struct confinement *c, const char *name)
{
	return c->task_plugin && strcasestr(c->task_plugin, name);
}

bool confinement_uses_cgroups(const struct confinement *c)
{
	return has_plugin(c, "cgroup") &&
	       !str_ieq(c->cgroup_plugin, "disabled");
}

bool confinement_fences_cores(const struct confinement *c)
{
	return has_plugin(c, "cgroup") && c->cores;
}

bool confinement_binds_tasks(const struct confinement *c)
{
	return has_plugin(c, "affinity");
}

bool confinement_limits_memory(const struct confinement *c)
{
	return (has_plugin(c, "cgroup") && c->memory) ||
	       list_has(c->gather_parameters, "OverMemoryKill");
}

static uint64_t part_of(uint64_t megabytes, uint32_t percent)
{
	return megabytes * percent * 1024 / 100 * 1024;
}

uint64_t confinement_ram(const struct confinement *c, uint64_t megabytes)
{
	return MAX(part_of(megabytes, c->ram_percent), c->least_ram << 20);
}

uint64_t confinement_swap(const struct confinement *c, uint64_t megabytes)
{
	return part_of(megabytes, c->swap_percent);
}
