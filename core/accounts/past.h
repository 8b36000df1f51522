/* core/accounts/past.h - reading jobs from the output of `sacct -P` or `-p`. */
#pragma once

#include "core/model/job.h"

enum { IMPORT_JOBS_MOST = 4096 };

#define PAST_FORMAT \
	"JobID,JobIDRaw,User,UID,GID,Account,Partition,QOS,WCKey,Submit,Eligible,Start,End,Suspended,Timelimit,State,ExitCode,AllocTRES,NodeList,JobName"

/* What the line of headings said. */
struct past_layout {
	struct vec columns; /* NULL for one that is not read */
	struct strs unread;
	uint32_t loose; /* the column whose text may hold a "|" */
};

enum past_line { PAST_JOB, PAST_STEP, PAST_UNFINISHED };

int past_layout_read(struct past_layout *layout, char *headings,
		     struct err *err);
/* Returns an enum past_line, or -1. It cuts up the line. For PAST_JOB the
 * caller owns *out, whose uid is UINT32_MAX unless the line gave one. */
int past_line_read(const struct past_layout *layout, char *line, int64_t now,
		   struct job **out, struct err *err);
/* Refuses what could not be a job that is over. */
int past_job_check(const struct job *j, int64_t now, struct err *err);
