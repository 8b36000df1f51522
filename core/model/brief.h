/* core/model/brief.h - jobs with only the members that squeue's usual columns
 * read. They are the same structs and tags under shorter schemas, so they cost
 * a fraction as much to encode, decode and free.
 */
#pragma once

#include "core/model/fields.h"

DECLARE(brief_job)
/* A struct job_page that leaves its jobs to wire_each(). */
DECLARE(brief_page)

/* Whether the columns of job_fields show the same of a brief job as of a whole
 * one. */
bool columns_are_brief(const struct vec *columns);
