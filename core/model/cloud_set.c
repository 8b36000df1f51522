#include "core/model/cloud_set.h"

#include <math.h>

#include "core/model/machine_type.h"
#include "core/model/site.h"
#include "core/text/quantity.h"

SCHEMA(set_mount, SET_MOUNT)
SCHEMA(set_reservation, SET_RESERVATION)
SCHEMA(cloud_set, CLOUD_SET)

#define LOWER "abcdefghijklmnopqrstuvwxyz"

enum {
	LABEL_MAX = 32,
	/* Heavier than nodes on the premises, which weigh 1 unless told. */
	STATIC_WEIGHT = 50,
	DYNAMIC_WEIGHT = 100,
	LOCAL_MEGABYTES = 1024,
};

/* What both clouds take in a machine's name and in a label. */
static int check_label(const char *text, struct err *err)
{
	if (!*text || !strchr(LOWER, *text) ||
	    text[strspn(text, LOWER "0123456789-")] || strlen(text) > LABEL_MAX)
		return err_set(
			err,
			"\"%s\" must be up to %d lower-case letters, digits and dashes, starting with a letter",
			text, LABEL_MAX);
	return 0;
}

PARSER(label_parse)
{
	if (check_label(text, err) < 0)
		return -1;
	str_set(member, text);
	return 0;
}

PRINTER(label_print)
{
	type_text.print(&type_text, member, out);
}

PARSER(price_parse)
{
	char *end;
	double price = strtod(text, &end);

	if (end == text || *end || !isfinite(price) || price < 0)
		return err_set(err, "\"%s\" is not an amount, such as 0.25",
			       text);
	*(double *)member = price;
	return 0;
}

PRINTER(price_print)
{
	if (*(const double *)member > 0)
		buf_printf(out, "%.10g", *(const double *)member);
}

PARSER(percent_parse)
{
	const char *p = text;
	uint64_t percent;

	if (!scan_number(&p, 99, &percent) || p[*p == '%'])
		return err_set(err,
			       "\"%s\" is not a whole percentage below 100",
			       text);
	*(uint32_t *)member = percent;
	return 0;
}

PRINTER(percent_print)
{
	buf_printf(out, "%u%%", *(const uint32_t *)member);
}

/* "SOURCE TARGET [TYPE [OPTIONS]]", as in fstab. */
PARSER(mount_parse)
{
	struct strs words = { 0 };
	int rc = 0;

	strs_split(&words, text, " \t");
	if (words.n < 2 || words.n > 4 || words.v[1][0] != '/') {
		rc = err_set(
			err,
			"write it as in fstab, in quotes: \"SERVER:/export /folder [TYPE [OPTIONS]]\"");
	} else {
		struct set_mount mount = { words.v[0], words.v[1],
					   words.n > 2 ? words.v[2] : "nfs",
					   words.n > 3 ? words.v[3]
						       : "defaults" };

		vec_add(member, wire_dup(set_mount_schema, &mount));
	}
	strs_free(&words);
	return rc;
}

PRINTER(mount_print)
{
	const char *separator = "";

	EACH (const struct set_mount, m, (const struct vec *)member) {
		buf_printf(out, "%s%s %s %s %s", separator, m->source,
			   m->target, m->type, m->options);
		separator = "; ";
	}
}

PARSER(option_parse)
{
	if (*text == '=' || !strchr(text, '='))
		return err_set(err, "\"%s\" is not NAME=VALUE", text);
	env_put(member, text);
	return 0;
}

PRINTER(option_print)
{
	type_list.print(&type_list, member, out);
}

static const char *const placements[] = { "none", "compact", NULL };
static const char *const idle_actions[] = { "delete", "deallocate", NULL };
static const struct type type_placement = CHOICE(placements),
			 type_on_idle = CHOICE(idle_actions),
			 type_label = { label_parse, label_print },
			 type_price = { price_parse, price_print },
			 type_held_back = { percent_parse, percent_print },
			 type_mount = { mount_parse, mount_print },
			 type_option = { option_parse, option_print };

#define AT(member) offsetof(struct cloud_set, member)

const struct setting cloud_set_settings[] = {
	{ "Provider", &type_label, AT(provider) },
	{ "MachineType", &type_text, AT(machine_type) },
	{ "Image", &type_text, AT(image) },
	{ "Static", &type_number, AT(statics) },
	{ "MaxDynamic", &type_limit, AT(dynamics), "UNLIMITED" },
	{ "MaxCores", &type_count, AT(max_cores) },
	{ "Prefix", &type_label, AT(prefix) },
	{ "Project", &type_text, AT(project) },
	{ "Zones", &type_list, AT(zones) },
	{ "Spot", &type_bool, AT(spot) },
	{ "MaxPrice", &type_price, AT(max_price) },
	{ "Reservation", &type_text, AT(reservation.name) },
	{ "ReservationProject", &type_text, AT(reservation.project) },
	{ "ReservationBlock", &type_text, AT(reservation.block) },
	{ "ReservationSubBlock", &type_text, AT(reservation.sub_block) },
	{ "Placement", &type_placement, AT(placement) },
	{ "MaxDistance", &type_count, AT(max_distance) },
	{ "GroupSize", &type_count, AT(group_size) },
	{ "CPUs", &type_count, AT(hw.cpus) },
	{ "Sockets", &type_count, AT(hw.sockets) },
	{ "ThreadsPerCore", &type_count, AT(hw.threads) },
	{ "Memory", &type_megabytes, AT(memory) },
	{ "MemoryHeldBack", &type_held_back, AT(held_back), "5" },
	{ "RealMemory", &type_megabytes, AT(hw.mem) },
	{ "Gres", &type_text, AT(hw.gres) },
	{ "Features", &type_text, AT(features) },
	{ "Weight", &type_count, AT(weight) },
	{ "OnIdle", &type_on_idle, AT(on_idle) },
	{ "IdleTime", &type_seconds, AT(idle_seconds), "300" },
	{ "JoinTimeout", &type_count, AT(join_seconds), "900" },
	{ "JoinAddress", &type_text, AT(join_address) },
	{ "Cost", &type_price, AT(cost) },
	{ "Mount", &type_mount, AT(mounts) },
	{ "StartupScript", &type_text, AT(startup_script) },
	{ "CloudInit", &type_text, AT(cloud_init) },
	{ "Binary", &type_text, AT(binary) },
	{ "Subnet", &type_text, AT(subnet) },
	{ "PublicAddress", &type_bool, AT(public_address) },
	{ "Identity", &type_text, AT(identity) },
	{ "DiskGB", &type_count, AT(disk_gigabytes) },
	{ "Option", &type_option, AT(options) },
	{ 0 },
};

/* `billed` gets the CPUs that the provider counts, used or not. */
static int complete_hardware(struct cloud_set *set, uint32_t *billed,
			     struct err *err)
{
	struct machine_type type = { 1, 1, LOCAL_MEGABYTES };
	struct hardware *hw = &set->hw;
	bool known = str_eq(set->provider, "local") ||
		     machine_type_find(set->provider, set->machine_type, &type);

	if (!known && !(hw->cpus && (set->memory || hw->mem)))
		return set->machine_type
			       ? err_set(err,
					 "the size of MachineType=%s is not known here; give CPUs and Memory too",
					 set->machine_type)
			       : err_set(err,
					 "give a MachineType, or CPUs and Memory");
	set->one_thread = hw->threads == 1 && (!known || type.threads > 1);
	if (!hw->cpus) {
		hw->threads = MIN(hw->threads ?: type.threads, type.threads);
		hw->cpus = type.cpus / type.threads * hw->threads;
	} else if (hw->cpus == type.cpus) {
		hw->threads = hw->threads ?: type.threads;
	}
	*billed = MAX(type.cpus, hw->cpus);
	hw->sockets = hw->sockets ?: 1;
	if (!set->memory && !hw->mem)
		set->memory = type.megabytes;
	if (!hw->mem)
		hw->mem = set->memory - set->memory * set->held_back / 100;
	if (!hw->gres && type.gpus)
		hw->gres = xasprintf("gpu:%s:%u", type.gpu_type, type.gpus);
	return hardware_complete(hw, err);
}

static int complete_size(struct cloud_set *set, uint32_t cpus, struct err *err)
{
	uint32_t most = set->max_cores / cpus;

	if (set->max_cores && most < MAX(set->statics, 1))
		return err_set(err,
			       "MaxCores=%u is less than %u nodes of %u CPUs",
			       set->max_cores, MAX(set->statics, 1), cpus);
	if (set->max_cores)
		set->dynamics = MIN(set->dynamics, most - set->statics);
	else if (set->dynamics == INFINITE)
		set->dynamics = 0;
	if (!set->statics && !set->dynamics)
		return err_set(
			err,
			"it has no nodes; give Static, MaxDynamic or MaxCores");
	if ((uint64_t)set->statics + set->dynamics > SITE_NODES_MAX)
		return err_set(err, "the limit is %d nodes", SITE_NODES_MAX);
	return 0;
}

static int check_combinations(const struct cloud_set *set, struct err *err)
{
	const struct set_reservation *r = &set->reservation;
	const struct {
		bool wrong;
		const char *why;
	} rules[] = {
		{ (r->project || r->block) && !r->name,
		  "ReservationProject and ReservationBlock need a Reservation" },
		{ r->sub_block && !r->block,
		  "ReservationSubBlock needs a ReservationBlock" },
		{ r->name && set->spot,
		  "spot machines cannot use a Reservation" },
		{ set->max_price > 0 && !set->spot, "MaxPrice needs Spot=yes" },
		{ set->max_distance && set->placement != SET_COMPACT,
		  "MaxDistance needs Placement=compact" },
		{ set->group_size && set->placement != SET_COMPACT,
		  "GroupSize needs Placement=compact" },
		{ set->memory && set->hw.mem > set->memory,
		  "RealMemory is more than Memory" },
	};

	for (size_t i = 0; i < LEN(rules); i++)
		if (rules[i].wrong)
			return err_set(err, "%s", rules[i].why);
	return 0;
}

int cloud_set_complete(struct cloud_set *set, struct err *err)
{
	uint32_t cpus;

	if (check_label(set->name, err) < 0 ||
	    complete_hardware(set, &cpus, err) < 0 ||
	    complete_size(set, cpus, err) < 0 ||
	    check_combinations(set, err) < 0)
		return err_wrap(err, "node set %s", set->name);
	if (set->placement == SET_COMPACT && !set->group_size)
		set->group_size =
			largest_group(set->provider, set->max_distance);
	if (!set->prefix)
		set->prefix = xasprintf("%s-", set->name);
	set->nodes = cloud_set_size(set) > 1
			     ? xasprintf("%s[1-%u]", set->prefix,
					 cloud_set_size(set))
			     : xasprintf("%s1", set->prefix);
	return 0;
}

uint32_t cloud_set_size(const struct cloud_set *set)
{
	return set->statics + set->dynamics;
}

uint32_t cloud_set_number(const struct cloud_set *set, const char *node)
{
	const char *p = str_after(node, set->prefix);
	uint64_t number;

	return p && *p != '0' && scan_number(&p, SITE_NODES_MAX, &number) && !*p
		       ? number
		       : 0;
}

bool cloud_set_is_static(const struct cloud_set *set, const char *node)
{
	uint32_t number = cloud_set_number(set, node);

	return number && number <= set->statics;
}

static char *node_features(const struct cloud_set *set, bool is_static)
{
	const char *own[] = { set->name, "cloud", set->provider,
			      set->spot ? "spot" : NULL,
			      is_static ? "static" : NULL };
	struct buf all = { 0 };

	buf_adds(&all, set->features ?: "");
	for (size_t i = 0; i < LEN(own); i++) {
		if (own[i] && !list_has(all.p, own[i])) {
			buf_sep(&all, ",");
			buf_adds(&all, own[i]);
		}
	}
	return buf_take(&all);
}

struct node *cloud_set_node(const struct cloud_set *set, uint32_t number)
{
	bool is_static = number <= set->statics;
	struct node *node = NEW(struct node);

	node->name = xasprintf("%s%u", set->prefix, number);
	node->hostname = xstrdup(node->name);
	node->addr = xstrdup(node->name);
	node->features = node_features(set, is_static);
	node->weight = set->weight
			       ?: is_static ? STATIC_WEIGHT
					    : DYNAMIC_WEIGHT;
	node->status.flags = NODE_CLOUD;
	wire_merge(hardware_schema, &node->hw, &set->hw);
	return node;
}
