/* exec/agent/checkup.h - what a host can find wrong with itself. */
#pragma once

#include "core/model/member.h"

/* Answers the probe in place. It may block on users or a file server. */
void checkup(const char *home, struct probe *probe);
