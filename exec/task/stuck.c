/* A step whose processes will not die ends without them. Its shepherd stays
 * until they do, and a locked file in the spool says what they hold meanwhile.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/log.h"
#include "exec/task/claim.h"
#include "exec/task/features.h"
#include "exec/task/shepherd.h"

void stuck_declare(struct shepherd *s)
{
	const struct launch *l = s->launch;
	char *path = claim_path(s->node->spool, &l->run, CLAIM_STUCK);
	struct buf record = { 0 }, pids = { 0 };
	struct vec family = { 0 };
	struct err err;

	family_list(&family);
	EACH (const struct member_process, p, &family)
		buf_printf(&pids, " %d", p->pid);
	wire_put(&record, stuck_schema,
		 &(struct stuck){ l->run.job, l->run.restarts, getpid(),
				  l->share });
	/* The descriptor stays open until we exit. */
	if (file_replace(path, record.p, record.len, 0600, &err) == 0)
		flock(open(path, O_RDONLY | O_CLOEXEC), LOCK_EX);
	else
		log_error("job %u: %s", l->run.job, err.msg);
	s->result.stuck = true;
	log_warning("job %u has processes that cannot be killed:%s", l->run.job,
		    buf_str(&pids));
	io_tell(s,
		"processes on %s cannot be killed, and keep their CPUs and memory until they end:%s",
		s->node->node, buf_str(&pids));
	family_free(&family);
	buf_free(&record);
	buf_free(&pids);
	free(path);
}

void stuck_outlast(struct shepherd *s)
{
	do
		family_signal(SIGKILL);
	while (wait(NULL) > 0 || errno == EINTR);
	features_leave(s);
}
