/* core/model/license.h - licences: counts that belong to the whole cluster. */
#pragma once

#include "core/model/site.h"

#define LICENSE(F) \
	F(1, STR, name) \
	F(2, U32, total) \
	F(3, U32, used) \
	F(4, U32, reserved) /* only in listings */ \
	F(5, LIST(amount), \
	  uses) /* the part of `used` that is in each reservation */
RECORD(license, LICENSE)

/* Makes the site's licences, in order of name, from its Licenses=. */
int licenses_build(struct site *site, struct err *err);
/* Reads matlab:2,ansys into counts by the site's licences. They stay empty for
 * an empty text, and hold the items that were right after a failure. */
int licenses_parse(const struct site *site, const char *text,
		   struct u32s *counts, struct err *err);
void job_licenses(const struct site *site, const struct job *j,
		  struct u32s *counts);
/* Books the job's licences with +1, and takes them off with -1. */
void licenses_book(struct site *site, const struct job *j, int sign);
