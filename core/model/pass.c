#include "core/model/pass.h"

SCHEMA(pass_order, PASS_ORDER)
SCHEMA(pass, PASS)
