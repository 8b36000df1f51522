/* scontrol create, update and delete, of reservations. */
#include <grp.h>
#include <stdio.h>
#include <time.h>

#include "core/model/reservation_edit.h"
#include "core/os/user.h"
#include "core/text/date.h"
#include "exec/client/scontrol/scontrol.h"
#include "exec/command.h"

/* The controller knows people by name, and does not look them up. */
static void add_people(struct buf *out, const char *list, bool groups)
{
	struct strs items = { 0 };
	struct err err;
	uint32_t uid;

	strs_split(&items, list, ",");
	EACH (const char, item, &items) {
		const char *name = item + (item[0] == '-');

		if (groups && (name != item || !getgrnam(name)))
			fatal("there is no group %s", item);
		if (!groups)
			must(user_parse(name, &uid, &err), &err);
		buf_printf(out, "%s%s%s", item == items.v[0] ? "" : ",",
			   name == item ? "" : "-",
			   groups ? name : user_name(uid));
	}
}

static char *setting_of(const struct pair *pair)
{
	const char *key = reservation_key(pair->key) ?: pair->key;
	struct buf out = { 0 };
	struct err err;
	int64_t when;

	buf_printf(&out, "%s%.1s=", key, &pair->sign);
	if (str_eq(key, "StartTime") || str_eq(key, "EndTime")) {
		must(parse_date(pair->value, time(NULL), DATE_NEXT, &when,
				&err),
		     &err);
		buf_addu(&out, MAX(when, 1));
	} else if (pair->sign != '-' &&
		   (str_eq(key, "Users") || str_eq(key, "Groups"))) {
		add_people(&out, pair->value, str_eq(key, "Groups"));
	} else {
		buf_adds(&out, pair->value);
	}
	return out.p;
}

static const struct strs *send_change(struct scontrol *s,
				      const struct change *change,
				      struct site_change request)
{
	const struct name_list *reply;

	request.name = (char *)change->name;
	EACH (const struct pair, pair, &change->pairs) {
		if (key_is(pair->key, "Name"))
			request.name = (char *)pair->value;
		else
			strs_give(&request.settings, setting_of(pair));
	}
	if (request.delete &&request.settings.n)
		fatal("delete takes just a name, and not %s",
		      request.settings.v[0]);
	reply = scontrol_call(s, MSG_CHANGE_RESERVATION, &request);
	return &reply->names;
}

int create_reservation(struct scontrol *s, const struct change *change)
{
	const struct strs *names =
		send_change(s, change, (struct site_change){ .create = true });

	EACH (const char, name, names)
		printf("Reservation created: %s\n", name);
	return 0;
}

int update_reservation(struct scontrol *s, const struct change *change)
{
	send_change(s, change, (struct site_change){ 0 });
	puts("Reservation updated.");
	return 0;
}

int delete_reservation(struct scontrol *s, const struct change *change)
{
	send_change(s, change, (struct site_change){ .delete = true });
	return 0;
}
