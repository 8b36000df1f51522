#include "core/model/member.h"

SCHEMA(membership, MEMBERSHIP)
SCHEMA(token, TOKEN)
SCHEMA(enrolment, ENROLMENT)
SCHEMA(member_page, MEMBER_PAGE)
SCHEMA(probe, PROBE)
SCHEMA(reboot_order, REBOOT_ORDER)
