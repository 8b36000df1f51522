/* Accepting a job: defaults, and refusing what can never run. */
#include "core/cluster/parts.h"
#include "core/model/dep.h"

enum { STARTS_BEFORE_ANSWER = 100 };

/* Goes by the connection, since the host in a request is the user's word. */
static bool comes_from_alloc_node(const struct cluster *c,
				  const struct partition *p,
				  const struct caller *who)
{
	const struct node *node =
		who->node ? site_node(c->site, who->node) : NULL;

	return partition_takes_from(p, who->via == VIA_KERNEL ? c->host.hostname
							      : who->node) ||
	       (node && partition_takes_from(p, node->hostname));
}

static int check_access(const struct cluster *c, const struct partition *p,
			const struct call *call, struct err *err)
{
	if (p->state == PARTITION_DRAIN || p->state == PARTITION_INACTIVE)
		return err_code(err, E_PARTITION_NOT_AVAIL,
				"partition %s takes no new jobs", p->name);
	if (p->disable_root_jobs && call->who->uid == 0)
		return err_code(err, E_USER_ID_MISSING,
				"root may not run jobs in partition %s",
				p->name);
	if (p->root_only && !(call->rights & ADMIN))
		return err_code(err, E_ACCESS_DENIED,
				"partition %s is for root only", p->name);
	if (!partition_admits(p, call->who->uid, &call->who->groups))
		return err_code(err, E_JOB_MISSING_REQUIRED_PARTITION_GROUP,
				"partition %s is for the groups %s", p->name,
				p->allow_groups);
	if (!comes_from_alloc_node(c, p, call->who))
		return err_code(
			err, E_ACCESS_DENIED,
			"partition %s takes jobs only from the hosts %s",
			p->name, p->allow_alloc_nodes);
	return 0;
}

static void fill_defaults(const struct conf *conf, const struct partition *p,
			  struct spec *spec)
{
	const struct mem_rules *mem = p->mem.def_per_cpu || p->mem.def_per_node
					      ? &p->mem
					      : &conf->mem;

	if (!spec->time_limit)
		spec->time_limit = spec->default_limit =
			MAX(p->default_time ?: p->max_time, spec->time_min);
	if (spec_asks_for_gpus(spec)) {
		if (!spec->cpus_per_gpu && !spec->cpus_per_task)
			spec->cpus_per_gpu =
				p->def_cpus_per_gpu ?: conf->def_cpus_per_gpu;
		if (!spec->mem_per_node && !spec->mem_per_cpu &&
		    !spec->mem_per_gpu)
			spec->mem_per_gpu =
				p->def_mem_per_gpu ?: conf->def_mem_per_gpu;
	}
	if (!spec->mem_per_node && !spec->mem_per_cpu && !spec->mem_per_gpu) {
		spec->mem_per_cpu = mem->def_per_cpu;
		spec->mem_per_node = mem->def_per_cpu ? 0 : mem->def_per_node;
	}
	bounds_adapt(conf, p, spec);
	if (!spec->open_mode && conf->job_file_append)
		spec->open_mode = OPEN_APPEND;
	if (!spec->requeue)
		spec->requeue =
			conf->job_requeue && spec->kind == JOB_BATCH ? YES : NO;

	if (!spec->name)
		spec->name = xstrdup("job");
}

/* Whether the partition could run the job if it were empty. */
static int check_fit(struct cluster *c, const struct partition *p,
		     const struct spec *spec, struct tres *asked,
		     struct err *err)
{
	struct placement *where = &c->sched.placement;
	struct need need;
	int rc = need_init(&need, spec, c->site, err);

	need.wanted_nodes = need.min_nodes;
	need.switches = 0;
	if (rc == 0 &&
	    !place(&need, c->site, p, &p->members, room_ever, NULL, where))
		rc = place_explain(&need, c->site, &p->members, err);
	if (rc == 0) {
		wire_clear(tres_schema, asked);
		asked->nodes = where->n;
		asked->cpus = need.overcommit
				      ? where->n
				      : MAX(spec_min_tasks(spec), where->n) *
						need.cpus_per_task;
		placement_sum_gres(where, &need, c->site, asked);
		tres_add_tracked(asked, c->site, spec, &(struct vec){ 0 });
		asked->billing = asked->cpus;
		for (uint32_t i = 0; i < where->n; i++)
			asked->mem += where->picks[i].mem;
	}
	need_free(&need);
	return rc;
}

/* The first along its chain of Alternate that takes jobs, or else itself. */
static struct partition *stand_in(const struct site *site, struct partition *p)
{
	struct partition *next = p;

	for (uint32_t i = 0; next && i < site->partitions.n; i++) {
		if (next->state == PARTITION_UP ||
		    next->state == PARTITION_DOWN)
			return next;
		next = site_partition(site, next->alternate);
	}
	return p;
}

static int find_partitions(const struct site *site, struct spec *spec,
			   bool submitting, struct vec *found, struct err *err)
{
	const struct partition *fallback = site_default_partition(site);
	struct strs names = { 0 };
	int rc = 0;

	if (!spec->partition && fallback)
		spec->partition = xstrdup(fallback->name);
	strs_split(&names, spec->partition, ",");
	if (!names.n)
		rc = err_code(
			err, E_DEFAULT_PARTITION_NOT_SET,
			"there is no default partition; name one with --partition");
	EACH (const char, name, &names) {
		struct partition *p = site_partition(site, name);

		if (p)
			vec_add(found, submitting ? stand_in(site, p) : p);
		else
			rc = err_code(err, E_INVALID_PARTITION_NAME,
				      "invalid partition specified: %s", name);
	}
	strs_free(&names);
	return rc;
}

int spec_admit(struct cluster *c, const struct call *call, struct spec *spec,
	       struct tres *asked, struct err *err)
{
	const struct conf *conf = &c->site->conf;
	struct vec partitions = { 0 };
	struct strs usable = { 0 };

	if (spec_check(spec, err) == 0 && spec_complete_gres(spec, err) == 0 &&
	    find_partitions(c->site, spec, call != NULL, &partitions, err) ==
		    0 &&
	    partitions.n) {
		fill_defaults(conf, partitions.v[0], spec);
		EACH (const struct partition, p, &partitions)
			if ((!call || check_access(c, p, call, err) == 0) &&
			    (!call || bounds_check(conf, p, spec, err) == 0) &&
			    check_fit(c, p, spec, asked, err) == 0)
				strs_add(&usable, p->name);
		if (call && conf->enforce_part_limits == ENFORCE_ALL &&
		    usable.n < partitions.n)
			strs_free(&usable);
	}
	vec_free(&partitions);
	if (!usable.n)
		return -1;
	free(spec->partition);
	spec->partition = strs_join(&usable, ",");
	strs_free(&usable);
	return 0;
}

static int check_submitter(const struct cluster *c, const struct caller *who,
			   struct err *err)
{
	const struct conf *conf = &c->site->conf;

	if (!who->user)
		return err_code(err, E_USER_ID_MISSING,
				"the controller's host has no user with uid %u",
				who->uid);
	if (who->uid == 0 && conf->disable_root_jobs)
		return err_code(err, E_USER_ID_MISSING,
				"root may not run jobs here (DisableRootJobs)");
	if (!c->serves_all && who->uid != c->host.owner)
		return err_code(
			err, E_ACCESS_DENIED,
			"this cluster was started without root, so it runs only the jobs of uid %u",
			c->host.owner);
	if (c->npending + c->nrunning >= conf->max_job_count)
		return err_set(
			err,
			"the queue holds its limit of %u jobs (MaxJobCount)",
			conf->max_job_count);
	return 0;
}

static int check_payload(const struct submission *s, struct err *err)
{
	if (!s->spec || (s->spec->kind == JOB_BATCH && !s->script.len))
		return err_set(err, "the batch script is empty");
	if (s->script.len > SCRIPT_MAX)
		return err_set(
			err, "the script is larger than the limit of %d bytes",
			SCRIPT_MAX);
	if (s->env.len > ENV_MAX)
		return err_set(
			err,
			"the environment is larger than the limit of %d bytes",
			ENV_MAX);
	return 0;
}

/* Takes the submission's spec. */
static struct job *job_new(const struct cluster *c, const struct call *call)
{
	struct submission *s = call->body;
	const struct caller *who = call->who;
	struct job *j = NEW(struct job);

	*j = (struct job){
		.uid = who->uid,
		.gid = who->gid,
		.user = xstrdup(who->user),
		.spec = s->spec,
		.state = PENDING,
		.submit = c->now,
		.request = s->request,
		.held = s->spec->hold ? R_HELD_USER : R_NONE,
	};
	s->spec = NULL;
	if (who->via == VIA_COMPUTE_NODE)
		j->origin = xstrdup(who->node);

	return j;
}

static void answer(struct cluster *c, const struct call *call, struct job *j)
{
	if (j->spec->kind != JOB_BATCH && !job_has_ended(j)) {
		job_set_owner(c, j, call->who->peer);
		/* So that the command can tell whether it has to wait. */
		if (j->shape && !c->to_review.n)
			sched_pass(&c->sched, STARTS_BEFORE_ANSWER);
	}
	cluster_reply(c, call->who->peer, MSG_SUBMIT,
		      &(struct receipt){ j->id, call->notes, j->start != 0 });
}

/* Answers for a job that has been admitted, but is not to be queued. */
static int answer_test(struct cluster *c, const struct call *call,
		       struct job *j, struct err *err)
{
	struct receipt r = { .job = j->id,
			     .notes = call->notes,
			     .now = c->now };
	struct estimate e;

	j->eligible = c->now;
	j->booking = booking_due(c->books, j, NULL);
	if (sched_estimate(&c->sched, j, &e)) {
		r.start = MAX(e.start, j->spec->begin);
		r.partition = e.partition->name;
		r.nodes = e.nodes;
		r.cpus = e.cpus;
	} else if (!((const struct submission *)call->body)->bid) {
		return err_code(
			err, E_REQUESTED_NODE_CONFIG_UNAVAILABLE,
			"the job would be accepted, but a limit or unavailable nodes leave no time at which it could start");
	}
	cluster_reply(c, call->who->peer, MSG_SUBMIT, &r);
	free(r.nodes);
	return 0;
}

int on_submit(struct cluster *c, struct call *call, struct err *err)
{
	struct submission *s = call->body;
	struct job *j = job_of_request(c, call->who->uid, s->request);
	bool default_time = s->spec && !s->spec->time_limit;

	if (j) {
		answer(c, call, j);
		return 0;
	}
	if (check_submitter(c, call->who, err) < 0 || check_payload(s, err) < 0)
		return -1;
	j = job_new(c, call);
	if (spec_admit(c, call, job_own_spec(j), &j->tres, err) < 0 ||
	    deadline_check(j->spec, c->now, err) < 0 ||
	    array_parse(c, j, err) < 0 ||
	    job_charge_to(c, j, default_time, &call->notes, err) < 0 ||
	    reservation_check_job(c, call, j, err) < 0 ||
	    deps_parse(j->spec->dependency, &j->deps, err) < 0 ||
	    deps_check(c, j, err) < 0 || het_check(c, j, s, err) < 0 ||
	    job_number(c, j, err) < 0) {
		job_free(j);
		return -1;
	}
	if (s->test_only) {
		int rc = answer_test(c, call, j, err);

		job_free(j);
		return rc;
	}
	j->script = blob_add(c, &s->script);
	j->env = blob_add(c, &s->env);
	if (j->array_tasks.n)
		array_create(c, j);
	c->counts.submitted += job_task_count(j);
	job_insert(c, j, NULL);
	het_join(c, j, call->who->peer);
	job_changed(c, j);
	job_review(c, j);
	answer(c, call, j);
	return 0;
}
