/* The output fields of reservations, licences and switches. */
#include "core/model/records_json.h"
#include "core/model/reservation.h"
#include "core/model/topology.h"

#define GETTER(type, name, expression) \
	static struct value type##_##name(const void *row, \
					  struct style *style UNUSED) \
	{ \
		const struct type *it = row; \
		return expression; \
	}
#define TEXT(type, member) \
	GETTER(type, member, \
	       V_TEXT(it->member && * it->member ? it->member : NULL))
#define NUMBER(type, member) GETTER(type, member, V_NUMBER(it->member))

static struct value flags_of(const struct reservation *r, struct style *style)
{
	buf_cut(&style->scratch, 0);
	for (int i = 0; reservation_flag_names[i]; i++) {
		if (r->flags >> i & 1) {
			buf_sep(&style->scratch, ",");
			buf_adds(&style->scratch, reservation_flag_names[i]);
		}
	}
	return V_SCRATCH(style);
}

TEXT(reservation, name)
TEXT(reservation, node_list)
TEXT(reservation, features)
TEXT(reservation, partition)
TEXT(reservation, users)
TEXT(reservation, groups)
TEXT(reservation, accounts)
TEXT(reservation, licenses)
NUMBER(reservation, node_count)
NUMBER(reservation, cores)
GETTER(reservation, start, V_DATE(it->start))
GETTER(reservation, end, V_DATE(it->end))
GETTER(reservation, duration, V_DURATION(it->end - it->start))
GETTER(reservation, flags, flags_of(it, style))
GETTER(reservation, tres,
       it->cpus ? value_printf(style, "cpu=%u", it->cpus) : V_TEXT(NULL))
GETTER(reservation, state,
       V_TEXT(it->start <= style->now && style->now < it->end ? "ACTIVE"
							      : "INACTIVE"))
GETTER(reservation, comment, it->comment ? V_TEXT(it->comment) : V_BLANK())

const struct field reservation_fields[] = {
	{ 'v', .heading = "RESV_NAME", .show = "ReservationName",
	  .get = reservation_name },
	{ 'T', .heading = "STATE", .show = "State", .get = reservation_state },
	{ 'S', .heading = "START_TIME", .show = "StartTime",
	  .get = reservation_start },
	{ 'e', .heading = "END_TIME", .show = "EndTime",
	  .get = reservation_end },
	{ 'l', .heading = "DURATION", .show = "Duration",
	  .get = reservation_duration },
	{ 'N', .heading = "NODELIST", .show = "Nodes",
	  .get = reservation_node_list },
	{ .show = "NodeCnt", .get = reservation_node_count },
	{ .show = "CoreCnt", .get = reservation_cores },
	{ .show = "Features", .get = reservation_features },
	{ .show = "PartitionName", .get = reservation_partition },
	{ .show = "Flags", .get = reservation_flags },
	{ .show = "TRES", .get = reservation_tres },
	{ .show = "Users", .get = reservation_users },
	{ .show = "Groups", .get = reservation_groups },
	{ .show = "Accounts", .get = reservation_accounts },
	{ .show = "Licenses", .get = reservation_licenses },
	{ .show = "Comment", .get = reservation_comment },
	{ 0 },
};

TEXT(license, name)
NUMBER(license, total)
NUMBER(license, used)
NUMBER(license, reserved)
GETTER(license, free, V_NUMBER(it->total - MIN(it->used, it->total)))

static struct value license_remote(const void *row UNUSED,
				   struct style *style UNUSED)
{
	return V_TEXT("no");
}

const struct field license_fields[] = {
	{ .show = "LicenseName", .get = license_name },
	{ .show = "Total", .get = license_total },
	{ .show = "Used", .get = license_used },
	{ .show = "Free", .get = license_free },
	{ .show = "Reserved", .get = license_reserved },
	{ .show = "Remote", .get = license_remote },
	{ 0 },
};

TEXT(net_switch, name)
TEXT(net_switch, nodes)
NUMBER(net_switch, level)
NUMBER(net_switch, link_speed)
GETTER(net_switch, switches, it->switches ? V_TEXT(it->switches) : V_BLANK())

const struct field switch_fields[] = {
	{ .show = "SwitchName", .get = net_switch_name },
	{ .show = "Level", .get = net_switch_level },
	{ .show = "LinkSpeed", .get = net_switch_link_speed },
	{ .show = "Nodes", .get = net_switch_nodes },
	{ .show = "Switches", .get = net_switch_switches },
	{ 0 },
};

static const struct json_key reservation_keys[] = {
	{ "name", as_text, "ReservationName" },
	{ "start_time", as_optional, "StartTime" },
	{ "end_time", as_optional, "EndTime" },
	{ "node_list", as_text, "Nodes" },
	{ "node_count", as_number, "NodeCnt" },
	{ "core_count", as_number, "CoreCnt" },
	{ "features", as_text, "Features" },
	{ "partition", as_text, "PartitionName" },
	{ "flags", as_list, "Flags" },
	{ "tres", as_text, "TRES" },
	{ "users", as_text, "Users" },
	{ "groups", as_text, "Groups" },
	{ "accounts", as_text, "Accounts" },
	{ "licenses", as_text, "Licenses" },
	{ 0 },
};

static const struct json_key license_keys[] = {
	{ "LicenseName", as_text, "LicenseName" },
	{ "Total", as_number, "Total" },
	{ "Used", as_number, "Used" },
	{ "Free", as_number, "Free" },
	{ "Reserved", as_number, "Reserved" },
	{ "Remote", as_bool, "Remote" },
	{ 0 },
};

const struct json_layout reservation_json =
	JSON_LAYOUT(reservation_keys, reservation_fields);
const struct json_layout license_json =
	JSON_LAYOUT(license_keys, license_fields);
