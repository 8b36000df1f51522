#include "core/model/proto.h"

#include "core/model/brief.h"
#include "core/model/digest.h"
#include "core/model/errand.h"
#include "core/model/parcel.h"
#include "core/model/pass.h"
#include "core/model/watch.h"

SCHEMA(empty, EMPTY)
SCHEMA(name_list, NAME_LIST)
SCHEMA(refusal, REFUSAL)
SCHEMA(cluster_info, CLUSTER_INFO)
SCHEMA(submission, SUBMISSION)
SCHEMA(receipt, RECEIPT)
SCHEMA(job_query, JOB_QUERY)
SCHEMA(job_page, JOB_PAGE)
SCHEMA(node_page, NODE_PAGE)
SCHEMA(resource_page, RESOURCE_PAGE)
SCHEMA(job_action, JOB_ACTION)
SCHEMA(job_update, JOB_UPDATE)
SCHEMA(job_verdict, JOB_VERDICT)
SCHEMA(site_change, SITE_CHANGE)
SCHEMA(new_site, NEW_SITE)
SCHEMA(hook_order, HOOK_ORDER)
SCHEMA(failure, FAILURE)
SCHEMA(outcome, OUTCOME)
SCHEMA(job_wait, JOB_WAIT)
SCHEMA(job_news, JOB_NEWS)
SCHEMA(job_release, JOB_RELEASE)
SCHEMA(step_request, STEP_REQUEST)
SCHEMA(step_view, STEP_VIEW)
SCHEMA(run_id, RUN_ID)
SCHEMA(segment, SEGMENT)
SCHEMA(task_data, TASK_DATA)
SCHEMA(invitation, INVITATION)
SCHEMA(task_exit, TASK_EXIT)
SCHEMA(mail, MAIL)
SCHEMA(errand, ERRAND)

SCHEMA(credentials, CREDENTIALS)
SCHEMA(registration, REGISTRATION)
SCHEMA(launch, LAUNCH)
SCHEMA(run_control, RUN_CONTROL)
SCHEMA(run_result, RUN_RESULT)
SCHEMA(measurement, MEASUREMENT)
SCHEMA(policy_case, POLICY_CASE)

#define none_schema NULL

const struct message messages[] = {
#define F(name, number, body, reply, who) \
	{ #name, MSG_##name, body##_schema, reply##_schema, who },
	MESSAGES(F)
#undef F
};

const size_t nmessages = LEN(messages);

const struct message *message_of(uint32_t type)
{
	for (size_t i = 0; i < nmessages; i++)
		if (messages[i].type == type)
			return &messages[i];
	return NULL;
}

void *message_decode(uint32_t type, const void *data, size_t len,
		     struct err *err)
{
	const struct message *m = message_of(type);

	if (m && m->body)
		return wire_new(m->body, data, len, err);
	err_code(err, E_NOT_SUPPORTED,
		 "message %u is not known to this release", type);
	return NULL;
}

void message_free(uint32_t type, void *body)
{
	if (body)
		wire_free(message_of(type)->body, body);
}
