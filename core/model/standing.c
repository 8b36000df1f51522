#include "core/model/standing.h"

SCHEMA(priority_row, PRIORITY_ROW)
SCHEMA(priority_page, PRIORITY_PAGE)
SCHEMA(planned_job, PLANNED_JOB)
SCHEMA(plan_page, PLAN_PAGE)
SCHEMA(advice, ADVICE)
SCHEMA(explanation, EXPLANATION)
SCHEMA(job_ids, JOB_IDS)
