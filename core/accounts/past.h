/* core/accounts/past.h - reading jobs from the output of `sacct -P` or `-p`. */
#pragma once

#include "core/model/job.h"

enum { IMPORT_JOBS_MOST = 4096 };

#define PAST_FORMAT \
	"JobID,JobIDRaw,User,UID,GID,Account,Partition,QOS,WCKey,Submit,Eligible,Start,End,Suspended,Timelimit,State,ExitCode,AllocTRES,NodeList,JobName"

/* A row may have this between its fields, in place of "|". Any field can then
 * hold bars and, but for the last, line ends. */
#define PAST_SEPARATOR "\x1f"
#define PAST_WHOLE_FORMAT \
	"SubmitLine,Comment,WorkDir,Reservation,DerivedExitCode,Flags,ReqTRES,UserCPU,SystemCPU,MaxRSS," PAST_FORMAT \
	",NTasks"

/* What the line of headings said. */
struct past_layout {
	struct vec columns; /* NULL for one that is not read */
	struct strs unread;
	char separator;
	uint32_t loose; /* the column whose text may hold a "|" */
};

enum past_line { PAST_JOB, PAST_STEP, PAST_UNFINISHED };

int past_layout_read(struct past_layout *layout, char *headings,
		     struct err *err);

struct past_row {
	struct job *job; /* its uid is UINT32_MAX unless the line gave one */
	struct step *step; /* of that job; NULL if it is of no use */
};

/* Whether the text is only the start of a row, up to a line end in a field. */
bool past_line_goes_on(const struct past_layout *layout, const char *text);
/* Returns an enum past_line, or -1. It cuts up the line. The row needs
 * past_row_clear() either way. */
int past_line_read(const struct past_layout *layout, char *line, int64_t now,
		   struct past_row *row, struct err *err);
bool past_row_is_of(const struct past_row *row, const struct job *j);
void past_row_clear(struct past_row *row);
/* Refuses what could not be a job that is over. */
int past_job_check(const struct job *j, int64_t now, struct err *err);
int past_step_check(const struct step *step, struct err *err);
