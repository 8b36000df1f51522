#include "exec/task/pmix.h"

#include <dlfcn.h>
#include <ftw.h>
#include <pmix_server.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/model/vars.h"
#include "core/os/file.h"
#include "core/os/process.h"
#include "core/text/ranges.h"
#include "net/frame.h"

#define LIBRARY "libpmix.so.2"
#define CALLS(F) \
	F(init) \
	F(register_nspace) \
	F(register_client) \
	F(setup_fork) \
	F(dmodex_request)

/* A question of libpmix's that is with srun. */
struct question {
	char *name;
	pmix_modex_cbfunc_t done;
	void *arg;
};

static struct {
	char *folder;
	const struct share *share;
	struct mpi_world world;
	struct u32s node_of_rank;
	/* Of the socket's sending side and the questions. libpmix calls us from
	 * its own thread. */
	pthread_mutex_t lock;
	struct vec questions;
#define F(call) typeof(PMIx_server_##call) *call;
	CALLS(F)
#undef F
} the = { .lock = PTHREAD_MUTEX_INITIALIZER };

static void send_piece(void *arg UNUSED, const struct mpi_word *piece)
{
	struct buf framed = { 0 };

	frame_put_message(&framed, MSG_EXCHANGE, 0, piece);
	write_all(CHILD_FD, framed.p, framed.len);
	buf_free(&framed);
}

static void tell(struct mpi_word e)
{
	pthread_mutex_lock(&the.lock);
	exchange_split(&e, send_piece, NULL);
	pthread_mutex_unlock(&the.lock);
}

/* Takes over the name. */
static pmix_status_t ask(struct mpi_word e, pmix_modex_cbfunc_t done, void *arg)
{
	struct question *q = NEW(struct question);

	*q = (struct question){ e.name, done, arg };
	pthread_mutex_lock(&the.lock);
	vec_add(&the.questions, q);
	exchange_split(&e, send_piece, NULL);
	pthread_mutex_unlock(&the.lock);
	return PMIX_SUCCESS;
}

static void take_answer(struct mpi_word *e)
{
	struct question *found = NULL;
	size_t len = e->data.len;
	char *data;

	pthread_mutex_lock(&the.lock);
	EACH (struct question, q, &the.questions)
		if (!found && str_eq(q->name, e->name))
			found = q;
	vec_remove(&the.questions, found);
	pthread_mutex_unlock(&the.lock);
	if (!found)
		return;
	data = buf_take(&e->data);
	found->done(e->code, len ? data : NULL, len, found->arg, free, data);
	free(found->name);
	free(found);
}

static pmix_status_t on_connected(const pmix_proc_t *proc, void *object UNUSED,
				  pmix_op_cbfunc_t done UNUSED,
				  void *arg UNUSED)
{
	tell((struct mpi_word){ EX_JOINED, proc->rank });
	return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *object UNUSED,
				  pmix_op_cbfunc_t done UNUSED,
				  void *arg UNUSED)
{
	tell((struct mpi_word){ EX_LEFT, proc->rank });
	return PMIX_OPERATION_SUCCEEDED;
}

static pmix_status_t on_abort(const pmix_proc_t *proc, void *object UNUSED,
			      int code, const char *text,
			      pmix_proc_t *procs UNUSED, size_t nprocs UNUSED,
			      pmix_op_cbfunc_t done, void *arg)
{
	tell((struct mpi_word){
		EX_ABORT, proc->rank, .code = code,
		.data = { (char *)text, text ? strlen(text) : 0 } });
	if (done)
		done(PMIX_SUCCESS, arg);
	return PMIX_SUCCESS;
}

/* A fence is named by who takes part. */
static pmix_status_t on_fence(const pmix_proc_t *procs, size_t nprocs,
			      const pmix_info_t *info UNUSED,
			      size_t ninfo UNUSED, char *data, size_t len,
			      pmix_modex_cbfunc_t done, void *arg)
{
	struct mpi_word e = { EX_FENCE, .total = the.world.size,
			      .here = the.share->ranks.n,
			      .data = { data, len } };
	struct bitmap ranks = { 0 };
	struct buf name = { 0 };
	bool all = !nprocs;

	for (size_t i = 0; i < nprocs; i++) {
		if (procs[i].rank < the.world.size)
			bit_set(&ranks, procs[i].rank);
		else
			all = true;
	}
	buf_adds(&name, "pmix ");
	if (!all) {
		bitmap_print(&name, &ranks);
		e.total = bitmap_count(&ranks);
		e.here = 0;
		for (uint32_t i = 0; i < the.share->ranks.n; i++)
			e.here += bit_test(&ranks, the.share->ranks.v[i]);
	}
	bitmap_free(&ranks);
	e.name = buf_take(&name);
	return ask(e, done, arg);
}

static pmix_status_t on_fetch(const pmix_proc_t *proc,
			      const pmix_info_t *info UNUSED,
			      size_t ninfo UNUSED, pmix_modex_cbfunc_t done,
			      void *arg)
{
	if (proc->rank >= the.world.size ||
	    !str_eq(proc->nspace, the.world.name))
		return PMIX_ERR_NOT_FOUND;
	return ask((struct mpi_word){ EX_ASK, proc->rank, the.share->ranks.v[0],
				      xasprintf("rank %u", proc->rank) },
		   done, arg);
}

static pmix_proc_t proc_of(uint32_t rank)
{
	pmix_proc_t proc = { .rank = rank };

	snprintf(proc.nspace, sizeof proc.nspace, "%s", the.world.name);
	return proc;
}

static void on_fetched(pmix_status_t status, char *data, size_t len, void *arg)
{
	struct mpi_word *question = arg;

	tell((struct mpi_word){ EX_ANSWER, question->rank, question->asker,
				question->name, .code = status,
				.data = { data, len } });
	wire_free(mpi_word_schema, question);
}

static void take_question(const struct mpi_word *e)
{
	struct mpi_word *question = wire_dup(mpi_word_schema, e);
	pmix_proc_t proc = proc_of(e->rank);
	pmix_status_t status = the.dmodex_request(&proc, on_fetched, question);

	if (status != PMIX_SUCCESS)
		on_fetched(status, NULL, 0, question);
}

/* Lists of pmix_info_t are built in a buf, and kept until the process ends. */
static void put(struct buf *list, const char *key, pmix_value_t value)
{
	pmix_info_t info = { .value = value };

	snprintf(info.key, sizeof info.key, "%s", key);
	buf_add(list, &info, sizeof info);
}

#define INFOS(list) (pmix_info_t *)(list).p, (list).len / sizeof(pmix_info_t)
#define TEXT(s) ((pmix_value_t){ PMIX_STRING, .data.string = (char *)(s) })
#define U16(n) ((pmix_value_t){ PMIX_UINT16, .data.uint16 = (n) })
#define U32(n) ((pmix_value_t){ PMIX_UINT32, .data.uint32 = (n) })
#define RANK(n) ((pmix_value_t){ PMIX_PROC_RANK, .data.rank = (n) })

/* For each node, its ranks as 0,1,2. */
static struct strs ranks_by_node(void)
{
	struct buf *lists = xcalloc(the.world.nodes.n, sizeof *lists);
	struct strs texts = { 0 };

	for (uint32_t rank = 0; rank < the.world.size; rank++) {
		buf_sep(&lists[the.node_of_rank.v[rank]], ",");
		buf_addu(&lists[the.node_of_rank.v[rank]], rank);
	}
	for (uint32_t i = 0; i < the.world.nodes.n; i++)
		strs_give(&texts, buf_take(&lists[i]));
	free(lists);
	return texts;
}

static void describe_task(struct buf *job, uint32_t local_id, uint32_t node)
{
	pmix_data_array_t *array = NEW(pmix_data_array_t);
	uint32_t rank = the.share->ranks.v[local_id];
	struct buf list = { 0 };

	put(&list, PMIX_RANK, RANK(rank));
	put(&list, PMIX_GLOBAL_RANK, RANK(rank));
	put(&list, PMIX_APP_RANK, RANK(rank));
	put(&list, PMIX_APPNUM, U32(0));
	put(&list, PMIX_LOCAL_RANK, U16(local_id));
	put(&list, PMIX_NODE_RANK, U16(local_id));
	put(&list, PMIX_NODEID, U32(node));
	put(&list, PMIX_HOSTNAME, TEXT(the.world.nodes.v[node]));
	*array = (pmix_data_array_t){ PMIX_INFO, list.len / sizeof(pmix_info_t),
				      list.p };
	put(job, PMIX_PROC_DATA,
	    (pmix_value_t){ PMIX_DATA_ARRAY, .data.darray = array });
}

static void describe_job(struct buf *job, uint32_t node)
{
	static const char *const sizes[] = { PMIX_UNIV_SIZE, PMIX_JOB_SIZE,
					     PMIX_MAX_PROCS, PMIX_APP_SIZE };
	struct strs ranks = ranks_by_node();

	for (size_t i = 0; i < LEN(sizes); i++)
		put(job, sizes[i], U32(the.world.size));
	put(job, PMIX_JOBID, TEXT(the.world.name));
	put(job, PMIX_JOB_NUM_APPS, U32(1));
	put(job, PMIX_NODE_MAP, TEXT(strs_join(&the.world.nodes, ",")));
	put(job, PMIX_PROC_MAP, TEXT(strs_join(&ranks, ";")));
	put(job, PMIX_LOCAL_SIZE, U32(the.share->ranks.n));
	put(job, PMIX_NODE_SIZE, U32(the.share->ranks.n));
	put(job, PMIX_LOCAL_PEERS, TEXT(xstrdup(ranks.v[node])));
	put(job, PMIX_LOCALLDR, RANK(the.share->ranks.v[0]));
	put(job, PMIX_TMPDIR, TEXT(the.folder));
	put(job, PMIX_NSDIR, TEXT(the.folder));
	put(job, PMIX_TDIR_RMCLEAN,
	    (pmix_value_t){ PMIX_BOOL, .data.flag = true });
	for (uint32_t i = 0; i < the.share->ranks.n; i++)
		describe_task(job, i, node);
	strs_free(&ranks);
}

static int check(pmix_status_t status, const char *call, struct err *err)
{
	return status == PMIX_SUCCESS || status == PMIX_OPERATION_SUCCEEDED
		       ? 0
		       : err_set(err, "libpmix failed to %s, with status %d",
				 call, status);
}

static int admit_task(uint32_t rank, struct err *err)
{
	pmix_proc_t proc = proc_of(rank);
	struct buf packed = { 0 };
	char **env = NULL;

	if (check(the.register_client(&proc, getuid(), getgid(), NULL, NULL,
				      NULL),
		  "admit a task", err) < 0 ||
	    check(the.setup_fork(&proc, &env), "prepare a task", err) < 0)
		return -1;
	env_pack(&packed, env);
	tell((struct mpi_word){ EX_ENVIRONMENT, rank, .data = packed });
	buf_free(&packed);
	return 0;
}

static int open_world(const struct mpi_word *e, struct err *err)
{
	static pmix_server_module_t module = { .client_connected = on_connected,
					       .client_finalized = on_finalized,
					       .abort = on_abort,
					       .fence_nb = on_fence,
					       .direct_modex = on_fetch };
	static struct buf server, job;
	uint32_t node;

	if (wire_get(mpi_world_schema, &the.world, e->data.p, e->data.len,
		     err) < 0)
		return -1;
	if (mkdir(the.folder, 0700) < 0)
		return err_set(err, "cannot make %s: %m", the.folder);
	world_expand(&the.world, &the.node_of_rank);
	node = the.node_of_rank.v[the.share->ranks.v[0]];
	put(&server, PMIX_SERVER_TMPDIR, TEXT(the.folder));
	put(&server, PMIX_SYSTEM_TMPDIR, TEXT(the.folder));
	put(&server, PMIX_HOSTNAME, TEXT(the.world.nodes.v[node]));
	describe_job(&job, node);
	/* The shared-memory stores need both ends to have the same libpmix. */
	setenv("PMIX_MCA_gds", "hash", false);
	if (check(the.init(&module, INFOS(server)), "start", err) < 0 ||
	    check(the.register_nspace(proc_of(0).nspace,
				      (int)the.share->ranks.n, INFOS(job), NULL,
				      NULL),
		  "register the step", err) < 0)
		return -1;
	for (uint32_t i = 0; i < the.share->ranks.n; i++)
		if (admit_task(the.share->ranks.v[i], err) < 0)
			return -1;
	return 0;
}

static int load(struct err *err)
{
	/* Its plugins find its symbols only if they are global. */
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL);

#define F(call) \
	if (!library || !(the.call = dlsym(library, "PMIx_server_" #call))) \
		return err_set(err, "%s", dlerror());
	CALLS(F)
#undef F
	return 0;
}

static int serve(struct err *err)
{
	struct buf in = { 0 }, held = { 0 };
	struct frame f;
	int rc = 0;

	while (rc == 0 && frame_read(CHILD_FD, &in, &f) > 0) {
		struct mpi_word *e =
			message_decode(MSG_EXCHANGE, f.data, f.len, err);

		if (!e)
			return -1;
		if (!exchange_join(e, &held))
			e->kind = 0;
		if (e->kind == EX_WORLD)
			rc = open_world(e, err);
		else if (e->kind == EX_ASK)
			take_question(e);
		else if (e->kind)
			take_answer(e);
		wire_free(mpi_word_schema, e);
	}
	return rc;
}

static _Noreturn void server_main(const struct shepherd *s, int socket)
{
	struct err err;
	sigset_t all;

	/* Signals for the step are not for us. */
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	dup2(socket, CHILD_FD);
	close_from(CHILD_FD + 1);
	prctl(PR_SET_NAME, "sluice-pmix");
	the.share = s->launch->share;
	if (identity_become(&s->user, s->launch->gid, &err) < 0 ||
	    load(&err) < 0 || serve(&err) < 0)
		tell((struct mpi_word){ EX_ENVIRONMENT, .code = -1,
					.data = { err.msg, strlen(err.msg) } });
	_exit(0);
}

int pmix_start(const struct shepherd *s, struct err *err)
{
	const struct run_id *run = &s->launch->run;
	int ends[2];
	pid_t pid;

	the.folder = xasprintf("/tmp/sluice-pmix.%u.%u.%jx", run->job,
			       run->step, (uintmax_t)random_u64());
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
	    (pid = fork()) < 0)
		return err_set(err, "cannot start the PMIx server: %m");
	if (pid == 0)
		server_main(s, ends[1]);
	close(ends[1]);
	return ends[0];
}

static int remove_entry(const char *path, const struct stat *st UNUSED,
			int kind UNUSED, struct FTW *at UNUSED)
{
	remove(path);
	return 0;
}

/* As the user, who could have put anything there. */
void pmix_clean_up(const struct shepherd *s)
{
	enum { OPEN_FOLDERS = 16 };
	struct err err;
	pid_t pid = the.folder && access(the.folder, F_OK) == 0 ? fork() : -1;

	if (pid == 0) {
		if (identity_become(&s->user, s->launch->gid, &err) == 0)
			nftw(the.folder, remove_entry, OPEN_FOLDERS,
			     FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
		_exit(0);
	}
	if (pid > 0)
		waitpid(pid, NULL, 0);
}
