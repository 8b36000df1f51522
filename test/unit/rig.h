/* The controller's state machine with a host made of memory: it commits at
 * once, and can restart from what it has committed.
 */
#pragma once

#include <stdio.h>

#include "core/cluster/parts.h"
#include "core/model/options.h"
#include "core/text/words.h"
#include "test/unit/unit.h"

enum {
	RIG_EPOCH = 1800000000,
	RIG_COMMAND = 1,
	RIG_FIRST_AGENT = 100,
	ALICE = 1001,
	BOB = 1002
};

struct rig {
	const char *conf;
	struct cluster *c;
	struct vec batches; /* all that has been committed */
	struct vec launches; /* struct launch, as sent */
	struct vec controls; /* struct run_control */
	struct strs mail; /* subjects */
	bool refused; /* the last answer to a command, and its body */
	struct buf answer;
};

static const char *rig_conf_text;

/* The one file beside slurm.conf that is not empty. */
static struct rig_file {
	const char *name, *text;
} rig_beside;

static inline int rig_read(const char *path, struct buf *out, size_t max UNUSED,
			   struct err *err UNUSED)
{
	if (str_eq(path, "slurm.conf"))
		buf_adds(out, rig_conf_text);
	else if (str_eq(path, rig_beside.name))
		buf_adds(out, rig_beside.text);
	return 0;
}

static inline struct site *rig_site(const char *conf, struct err *err)
{
	rig_conf_text = conf;
	return site_read("slurm.conf", rig_read, err);
}

static inline void rig_send(void *arg, peer_id to, enum msg_type type,
			    const struct buf *body)
{
	struct rig *r = arg;
	struct err err;

	if (type == MSG_LAUNCH || type == MSG_CONTROL) {
		vec_add(type == MSG_LAUNCH ? &r->launches : &r->controls,
			message_decode(type, body->p, body->len, &err));
	} else if (type == MSG_MAIL) {
		struct mail *mail =
			message_decode(type, body->p, body->len, &err);

		strs_add(&r->mail, mail->subject);
		message_free(type, mail);
	} else if (to == RIG_COMMAND &&
		   (type == MSG_REPLY || type == MSG_ERROR)) {
		r->refused = type == MSG_ERROR;
		buf_cut(&r->answer, 0);
		buf_add(&r->answer, body->p, body->len);
	}
}

static inline int rig_read_blob(void *arg, const struct hash *hash,
				struct buf *out, struct err *err)
{
	EACH (const struct batch, b, &((struct rig *)arg)->batches) {
		EACH (const struct blob_row, row, &b->blobs) {
			if (memcmp(&row->hash, hash, sizeof *hash) == 0) {
				buf_add(out, row->body.p, row->body.len);
				return 0;
			}
		}
	}
	return err_set(err, "no such blob");
}

static inline void rig_recall(void *arg UNUSED, uint32_t id UNUSED,
			      struct vec *jobs UNUSED)
{
}

static inline void rig_log(void *arg UNUSED, const char *line UNUSED)
{
}

/* Lets that many seconds pass, does all that is due, and commits. */
static inline void rig_wait(struct rig *r, int64_t seconds)
{
	r->c->now += seconds;
	while (cluster_settle(r->c) == r->c->now)
		continue;
	vec_add(&r->batches, cluster_take_batch(r->c));
	cluster_committed(r->c, r->c->batch->number - 1);
}

/* Makes a call with a copy of the body; false if it was refused. */
static inline bool rig_call(struct rig *r, const struct caller *who,
			    enum msg_type type, const void *body)
{
	struct call call = { who, type,
			     wire_dup(message_of(type)->body, body) };

	r->refused = false;
	cluster_call(r->c, &call);
	message_free(type, call.body);
	strs_free(&call.notes);
	rig_wait(r, 0);
	return !r->refused;
}

static inline struct caller rig_user(uint32_t uid)
{
	return (struct caller){
		RIG_COMMAND,
		VIA_KERNEL,
		NULL,
		uid,
		uid,
		uid == ALICE ? "alice" : uid == BOB ? "bob" : "root"
	};
}

static inline struct caller rig_agent(const struct rig *r, const char *name)
{
	const struct node *node = site_node(r->c->site, name);

	return (struct caller){ RIG_FIRST_AGENT + node->index, VIA_AGENT,
				node->name };
}

static inline void rig_register(struct rig *r, const char *name, uint64_t boot,
				struct vec runs)
{
	struct caller agent = rig_agent(r, name);

	rig_call(r, &agent, MSG_REGISTER,
		 &(struct registration){ .boot = boot,
					 .hw = site_node(r->c->site, name)->hw,
					 .runs = runs,
					 .root = true });
}

static inline void rig_open(struct rig *r, int64_t now)
{
	struct cluster_host host = { .arg = r,
				     .send = rig_send,
				     .read_blob = rig_read_blob,
				     .recall = rig_recall,
				     .log = rig_log,
				     .hostname = "head" };
	struct err err;
	struct site *site = rig_site(r->conf, &err);

	if (!site)
		fail_msg("%s", err.msg);
	r->c = cluster_new(site, &host, now);
}

/* A cluster whose nodes have all registered. */
static inline void rig_start(struct rig *r, const char *conf)
{
	*r = (struct rig){ .conf = conf };
	rig_open(r, RIG_EPOCH);
	cluster_resume(r->c);
	EACH (const struct node, node, &r->c->site->nodes)
		rig_register(r, node->name, 1, (struct vec){ 0 });
}

/* Keeps the last row of each key, in the order in which the keys first came. */
static inline void rig_keep(struct vec *rows, struct map *places, void *row,
			    const char *key, bool present)
{
	void *old = map_del(places, STR_KEY(key));
	uint32_t i = 0;

	while (i < rows->n && rows->v[i] != old)
		i++;
	if (!present) {
		vec_remove(rows, old);
		return;
	}
	if (i < rows->n)
		rows->v[i] = row;
	else
		vec_add(rows, row);
	map_put(places, STR_KEY(key), row);
}

/* Gives a new cluster all that has been committed. */
static inline void rig_restore(struct rig *r)
{
	const struct batch *last =
		r->batches.n ? r->batches.v[r->batches.n - 1] : NULL;
	struct batch all = { .number = last ? last->number : 0 };

	struct map places = { 0 };
	struct err err;
	char key[256];

#define KEY(...) (snprintf(key, sizeof key, __VA_ARGS__), key)
	EACH (const struct batch, b, &r->batches) {
		EACH (struct entry, row, &b->entries)
			rig_keep(&all.entries, &places, row,
				 KEY("e%s %s", row->kind, row->key),
				 !row->removed);
		EACH (struct blob_row, row, &b->blobs)
			rig_keep(&all.blobs, &places, row,
				 KEY("b%x %x %x %x", row->hash.b[0],
				     row->hash.b[1], row->hash.b[2],
				     row->hash.b[3]),
				 row->body.len);
		EACH (struct job_row, row, &b->jobs)
			rig_keep(&all.jobs, &places, row,
				 KEY("j%ju", (uintmax_t)row->serial), true);
		EACH (struct step_row, row, &b->steps)
			rig_keep(
				&all.steps, &places, row,
				KEY("s%ju %u", (uintmax_t)row->serial, row->id),
				!row->ended);
	}
#undef KEY
	if (cluster_restore(r->c, &all, &err) < 0)
		fail_msg("%s", err.msg);
	cluster_resume(r->c);
	vec_free(&all.entries);
	vec_free(&all.blobs);
	vec_free(&all.jobs);
	vec_free(&all.steps);
	map_free(&places, NULL);
}

/* As after a crash: no node has registered yet. */
static inline void rig_restart(struct rig *r)
{
	int64_t now = r->c->now;

	cluster_free(r->c);
	rig_open(r, now);
	rig_restore(r);
}

static inline void rig_stop(struct rig *r)
{
	cluster_free(r->c);
	wire_free_all(batch_schema, &r->batches);
	wire_free_all(launch_schema, &r->launches);
	wire_free_all(run_control_schema, &r->controls);
	strs_free(&r->mail);
	buf_free(&r->answer);
}

/* Submits with sbatch's options; returns the job's id, or zero if refused. */
static inline uint32_t rig_submit_as(struct rig *r, uint32_t uid,
				     uint64_t request, const char *options)
{
	struct job_opts o = { .spec.work_dir = xstrdup("/") };
	struct opts opts = { job_options, &o, SBATCH };
	struct caller who = rig_user(uid);
	struct receipt receipt = { 0 };
	struct strs words = { 0 };
	struct err err;
	uint32_t id;

	if (words_split(options, &words, &err) < 0 ||
	    opts_parse(&opts, words.v, &err) < 0)
		fail_msg("%s", err.msg);
	if (rig_call(r, &who, MSG_SUBMIT,
		     &(struct submission){
			     request, &o.spec, { "#!/bin/sh\n", 10 } }))
		wire_get(receipt_schema, &receipt, r->answer.p, r->answer.len,
			 &err);
	id = receipt.job;
	wire_clear(receipt_schema, &receipt);
	strs_free(&words);
	job_opts_free(&o);
	return id;
}

static inline uint32_t rig_submit(struct rig *r, const char *options)
{
	return rig_submit_as(r, ALICE, 0, options);
}

/* The job's script exits, as its node reports. */
static inline void rig_exit(struct rig *r, uint32_t id, int code)
{
	const struct job *j = job_find(r->c, id);
	struct caller agent =
		rig_agent(r, ((struct share *)j->shares.v[0])->name);

	rig_call(r, &agent, MSG_RUN_ENDED,
		 &(struct run_result){ { id, j->restarts, STEP_BATCH },
				       code << 8 });
}

/* NO_STATE once it has been forgotten. */
static inline enum job_state rig_state(const struct rig *r, uint32_t id)
{
	return job_find(r->c, id) ? job_shown_state(job_find(r->c, id))
				  : NO_STATE;
}
