#include "core/model/power.h"

#include "core/model/node_state.h"
#include "core/text/hostlist.h"
#include "core/text/quantity.h"

SCHEMA(power_times, POWER_TIMES)
SCHEMA(spare, SPARE)

#define MEMORY_PERCENT "node_reg_mem_percent="

enum { CLOUD_MEMORY_PERCENT = 90 };

PARSER(idle_seconds_parse)
{
	return type_seconds.parse(&type_seconds, member,
				  str_ieq(text, "NONE") ? "INFINITE" : text,
				  err);
}

PRINTER(idle_seconds_print)
{
	if (*(const uint32_t *)member == INFINITE)
		buf_adds(out, "INFINITE");
	else
		type_seconds.print(&type_seconds, member, out);
}

const struct type type_idle_seconds = { idle_seconds_parse,
					idle_seconds_print };

PARSER(own_seconds_parse)
{
	uint32_t seconds;

	if (idle_seconds_parse(type, &seconds, text, err) < 0)
		return -1;
	*(uint32_t *)member = seconds + (seconds != INFINITE);
	return 0;
}

PRINTER(own_seconds_print)
{
	uint32_t kept = *(const uint32_t *)member;

	if (kept == INFINITE)
		buf_adds(out, "INFINITE");
	else if (kept)
		buf_addu(out, kept - 1);
}

const struct type type_own_seconds = { own_seconds_parse, own_seconds_print };

bool power_has_programs(const struct power_conf *conf)
{
	return conf->programs[PROGRAM_RESUME] &&
	       conf->programs[PROGRAM_SUSPEND];
}

/* Leaves *percent as it is unless the parameters give one. */
static bool read_memory_percent(const struct power_conf *conf,
				uint64_t *percent)
{
	const char *p = strcasestr(conf->parameters ?: "", MEMORY_PERCENT);

	if (!p)
		return true;
	p += strlen(MEMORY_PERCENT);
	return scan_number(&p, 100, percent) && (!*p || *p == ',');
}

uint32_t power_memory_percent(const struct power_conf *conf, bool cloud)
{
	uint64_t percent = cloud ? CLOUD_MEMORY_PERCENT : 100;

	read_memory_percent(conf, &percent);
	return percent;
}

/* Reads up to the end, or through one count, and steps past that. */
static int read_spare(const char **text, struct spare *spare, struct err *err)
{
	char *list = xstrndup(*text, strcspn(*text, ":"));
	int rc = hostlist_expand(list, &spare->names, err);
	uint64_t count;

	*text += strlen(list);
	free(list);
	if (rc < 0 || !**text)
		return rc;
	++*text;
	if (!scan_number(text, UINT32_MAX, &count) || (**text && **text != ','))
		return err_set(
			err, "a colon is followed by a count, as in n[1-9]:2");
	*text += **text == ',';
	spare->count = count;
	if (!count)
		strs_free(&spare->names);
	return 0;
}

int spares_parse(const char *text, struct vec *spares, struct err *err)
{
	while (text && *text) {
		struct spare *spare = NEW(struct spare);

		vec_add(spares, spare);
		if (read_spare(&text, spare, err) < 0)
			return err_wrap(err, "SuspendExcNodes");
	}
	return 0;
}

static void warn_of_parameters(const struct power_conf *conf,
			       struct strs *warnings)
{
	static const char known[] =
		"idle_on_node_suspend,node_reg_mem_percent,"
		/* Agents dial in and are sent the settings, and nothing is
		   polled. */
		"cloud_dns,enable_configless,power_save_interval,power_save_min_interval";
	struct strs items = { 0 };

	strs_split(&items, conf->parameters, ",");
	EACH (char, item, &items) {
		item[strcspn(item, "=")] = '\0';
		if (!list_has(known, item))
			strs_give(
				warnings,
				xasprintf(
					"SlurmctldParameters: %s is not honoured",
					item));
	}
	strs_free(&items);
}

int power_conf_check(const struct power_conf *conf, struct strs *warnings,
		     struct err *err)
{
	struct vec spares = { 0 };
	struct u32s states = { 0 };
	int rc = spares_parse(conf->spared_nodes, &spares, err);

	if (rc == 0 && conf->spared_states &&
	    node_states_parse(conf->spared_states, &states, err) < 0)
		rc = err_wrap(err, "SuspendExcStates");
	if (rc == 0 && !read_memory_percent(conf, &(uint64_t){ 0 }))
		rc = err_set(err,
			     "node_reg_mem_percent takes a number up to 100");
	wire_free_all(spare_schema, &spares);
	u32s_free(&states);
	warn_of_parameters(conf, warnings);
	if (!power_has_programs(conf) &&
	    (conf->programs[PROGRAM_RESUME] ||
	     conf->programs[PROGRAM_SUSPEND] || conf->times.idle != INFINITE))
		strs_add(
			warnings,
			"power saving is off: it needs both a ResumeProgram and a SuspendProgram");
	return rc;
}
