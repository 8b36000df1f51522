/* The agent's side of its shepherds: claiming a run, talking to the shepherd,
 * and finding both again after a restart.
 */
#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "exec/agent/daemon.h"
#include "exec/task/cgroup.h"
#include "exec/task/claim.h"
#include "net/socket.h"

enum { KNOCK_MICROSECONDS = 20000 };
/* Of one run's segments, behind a piece that is still being fetched. */
enum { WAITING_MOST = 32 };

/* A shepherd, as its agent sees it. */
struct ward {
	struct daemon *daemon;
	struct run_id run;
	struct conn *conn; /* NULL until an adopted one lets us in */
	struct event *knock;
	uint32_t uid; /* not known of adopted ones, which count as root's */
	bool adopted;
};

static void disconnect(struct ward *ward)
{
	valves_forget(&ward->daemon->downward, ward->conn);
	conn_free(ward->conn);
	ward->conn = NULL;
}

static void ward_free(void *arg)
{
	struct ward *ward = arg;

	disconnect(ward);
	event_free(ward->knock);
	free(ward);
}

static void ended(struct ward *ward, const struct run_result *result)
{
	struct daemon *d = ward->daemon;

	ward_free(map_del(&d->shepherds, VAR_KEY(ward->run)));
	if (result->stuck)
		stuck_survey(d);
	agent_run_ended(&d->agent, result);
}

static void on_frame(void *arg, const struct frame *f)
{
	struct ward *ward = arg;
	struct run_result result = { 0 };
	struct err err;

	if ((f->type == MSG_STREAM || f->type == MSG_MEASURED) &&
	    ward->daemon->agent.connected)
		uplink_pass(ward->daemon, f, ward->uid, ward->conn,
			    &(struct flow){ { .run = ward->run } });
	if (f->type == MSG_RUN_ENDED &&
	    wire_get(run_result_schema, &result, f->data, f->len, &err) == 0)
		ended(ward, &result);
	wire_clear(run_result_schema, &result);
}

static void on_closed(void *arg, const char *why UNUSED)
{
	struct ward *ward = arg;

	disconnect(ward);
	event_active(ward->knock, EV_TIMEOUT, 0);
}

static const struct conn_handlers handlers = { on_frame, on_closed };

/* A shepherd opens its door only once it has noticed that its agent is gone. */
static void knock(struct ward *ward)
{
	struct daemon *d = ward->daemon;
	char *path = claim_path(d->node.spool, &ward->run, CLAIM_SOCKET);
	struct err err;
	int fd = unix_connect(path, &err);

	free(path);
	if (fd < 0) {
		event_add(ward->knock,
			  &(struct timeval){ .tv_usec = KNOCK_MICROSECONDS });
		return;
	}
	ward->conn = conn_new(d->base, fd, &handlers, ward);
	if (d->agent.connected)
		agent_register(&d->agent);
}

/* Goes by the claim, for a shepherd that we have no connection to. */
static void look(int fd UNUSED, short what UNUSED, void *arg)
{
	struct ward *ward = arg;
	struct daemon *d = ward->daemon;
	struct run_id run = ward->run;
	struct run_result result = { 0 };
	enum claim_state state = claim_read(d->node.spool, &run, &result);

	if (state == CLAIM_HELD) {
		knock(ward);
	} else if (state == CLAIM_ENDED) {
		cgroup_purge(&d->node, &run);
		ended(ward, &result);
	} else if (ward->adopted) {
		ward_free(map_del(&d->shepherds, VAR_KEY(run)));
		agent_disown(&d->agent, &run);
	} else {
		ended(ward,
		      &(struct run_result){ run, W_EXITCODE(1, 0), FAILED,
					    "its shepherd could not start" });
	}
	wire_clear(run_result_schema, &result);
}

static struct ward *ward_new(struct daemon *d, const struct run_id *run)
{
	struct ward *ward = NEW(struct ward);

	*ward = (struct ward){ .daemon = d,
			       .run = *run,
			       .knock = evtimer_new(d->base, look, ward) };
	map_put(&d->shepherds, VAR_KEY(*run), ward);
	return ward;
}

int runs_start(void *arg, const struct launch *launch, struct err *err)
{
	struct daemon *d = arg;
	struct launch here = *launch;
	struct ward *ward;
	int claim, fd;

	if (!launch->how && !spool_takes(d, launch))
		return START_DECLINED;
	claim = claim_create(d->node.spool, &launch->run, err);
	fd = claim < 0 ? -1
		       : spawner_spawn(d->spawner, launch->uid, claim, err);
	if (claim >= 0)
		close(claim);
	if (fd < 0)
		return -1;
	ward = ward_new(d, &launch->run);
	ward->uid = launch->uid;
	ward->conn = conn_new(d->base, fd, &handlers, ward);
	here.address = d->address;
	conn_send(ward->conn, MSG_LAUNCH, 0, &here);
	conn_flush(ward->conn);
	return 0;
}

static void pass_on(struct daemon *d, const struct run_id *run,
		    enum msg_type type, const void *body)
{
	const struct ward *ward = map_get(&d->shepherds, VAR_KEY(*run));

	if (ward && ward->conn)
		conn_send(ward->conn, type, 0, body);
}

void runs_control(void *d, const struct run_control *control)
{
	pass_on(d, &control->run, MSG_CONTROL, control);
}

void runs_forward(struct daemon *d, const struct segment *segment)
{
	const struct ward *ward = map_get(&d->shepherds, VAR_KEY(segment->run));
	size_t before;

	if (!ward || !ward->conn)
		return;
	before = conn_backlog(ward->conn);
	conn_send(ward->conn, MSG_STREAM, 0, segment);
	valve_count(&d->downward, ward->conn, ward->uid,
		    conn_backlog(ward->conn) - before);
}

bool runs_drop(struct daemon *d, enum msg_type type, const void *body)
{
	struct flow flow = flow_of(type, body);
	const struct ward *ward =
		map_get(&d->shepherds, VAR_KEY(flow.name.run));
	bool crowded = inbox_waiting(&d->inbox, &flow.name.run) >= WAITING_MOST;

	/* A stream is sent again anyway when its shepherd turns up. */
	if (!ward || !ward->conn)
		return crowded;
	if (crowded)
		valve_stop(&d->downward, ward->conn, ward->uid, &flow);
	return valve_stops(&d->downward, ward->conn, ward->uid, &flow);
}

void runs_remind(void *arg, const struct flow *flow)
{
	struct daemon *d = arg;
	struct segment onward = flow_reminder(flow, false),
		       back = flow_reminder(flow, true);

	pass_on(d, &onward.run, MSG_STREAM, &onward);
	if (d->agent.connected)
		uplink_send(d, MSG_STREAM, &back);
}

void runs_unpause(struct daemon *d, const struct run_id *run)
{
	struct vec wards = { 0 };

	if (run)
		vec_add(&wards, map_get(&d->shepherds, VAR_KEY(*run)));
	else
		map_values(&d->shepherds, &wards);
	for (uint32_t i = 0; i < wards.n; i++) {
		const struct ward *ward = wards.v[i];

		if (ward && ward->conn)
			conn_pause(ward->conn, false);
	}
	vec_free(&wards);
}

void runs_unclaim(void *arg, const struct run_id *run)
{
	claim_remove(((struct daemon *)arg)->node.spool, run);
}

/* A boot's name is that of the kernel's boot and of this spool, since claims
 * that have been deleted are as lost as those of a machine that restarted. */
static int name_boot(struct daemon *d, bool *same, struct err *err)
{
	char *kernel = file_read_line("/proc/sys/kernel/random/boot_id"),
	     *path = path_in(d->node.spool, "boot");
	char *name = file_read_line(path);
	struct hash hash;
	int rc = 0;

	*same = name && str_after(name, kernel ?: "");
	if (!*same || d->rebooted) {
		free(name);
		name = xasprintf("%s %jx", kernel ?: "",
				 (uintmax_t)random_u64());
		rc = file_replace(path, name, strlen(name), 0600, err);
	}
	hash = hash_bytes(name, strlen(name));
	memcpy(&d->agent.self.boot, &hash, sizeof d->agent.self.boot);
	free(kernel);
	free(path);
	free(name);
	return rc;
}

int runs_recover(struct daemon *d, struct err *err)
{
	bool same_boot;
	DIR *spool;

	if (name_boot(d, &same_boot, err) < 0)
		return -1;
	spool = opendir(d->node.spool);
	if (!spool)
		return err_set(err, "cannot read %s: %m", d->node.spool);
	for (const struct dirent *entry; (entry = readdir(spool));) {
		struct ward *ward;
		struct run_id run;

		if (!claim_name_parse(entry->d_name, &run))
			continue;
		if (!same_boot) {
			runs_unclaim(d, &run);
			continue;
		}
		agent_adopt(&d->agent, &run);
		ward = ward_new(d, &run);
		ward->adopted = true;
		look(-1, 0, ward);
	}
	closedir(spool);
	stuck_survey(d);
	return 0;
}

void runs_free(struct daemon *d)
{
	map_free(&d->shepherds, ward_free);
	valves_free(&d->downward);
	stuck_forget(d);
}
