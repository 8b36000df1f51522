/* core/text/date.h - points in time, in the local time zone. */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

/* Which day a time without a date means. */
enum date_lean { DATE_NEXT, DATE_PAST };

/* now[{+|-}N[units]], today, tomorrow, noon and its kin, HH:MM[:SS][AM|PM],
 * YYYY-MM-DD[THH:MM[:SS]], MM/DD[/YY][-HH:MM[:SS]], MM.DD[.YY] and MMDD[YY]. */
int parse_date(const char *text, int64_t now, enum date_lean lean, int64_t *out,
	       struct err *err);

/* `format` is NULL or a value of SLURM_TIME_FORMAT: "standard", "relative" or
 * a strftime() format. */
void print_date(struct buf *out, int64_t when, const char *format, int64_t now);
