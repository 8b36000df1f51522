/* core/text/quantity.h - numbers, sizes, durations and signals as people write
 * them and as Slurm prints them. A parser's error quotes the text.
 */
#pragma once

#include "core/base/buf.h"
#include "core/base/err.h"

/* No limit, as a count or a number of minutes. */
#define INFINITE UINT32_MAX

/* Reads decimal digits at *p and steps past them; false if there are none or
 * the number is over max. */
bool scan_number(const char **p, uint64_t max, uint64_t *out);
int parse_number(const char *text, uint64_t max, uint64_t *out,
		 struct err *err);
int parse_u32(const char *text, uint32_t *out, struct err *err);
bool is_unlimited(const char *text);

/* 500, 2G, 0.5gb, 1500K: mebibytes unless a unit is given, rounded up. */
int parse_megabytes(const char *text, uint64_t *out, struct err *err);
/* 500M, 2G, 1.50G. `unit` forces one of "KMGTP"; 0 picks the largest exact. */
void print_kilobytes(struct buf *out, uint64_t kilobytes, char unit);

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S; UNLIMITED gives -1. */
int parse_seconds(const char *text, int64_t *out, struct err *err);
/* The same in whole minutes, rounded up; UNLIMITED gives INFINITE. */
int parse_minutes(const char *text, uint32_t *out, struct err *err);
/* 0:05, 1:00:00, 2-00:00:00; with `full`, 00:00:05 and 01:00:00. */
void print_seconds(struct buf *out, int64_t seconds, bool full);

/* USR1, SIGUSR1 or 10. */
int parse_signal(const char *text, uint32_t *out, struct err *err);
const char *signal_name(uint32_t number); /* USR1, or NULL */
