/* core/accounts/books.h - the tree of associations, the users and the QOS, with
 * what their jobs hold and have used.
 *
 * A job's start or end touches the ledgers on its way to the root and those of
 * its QOS, and no others.
 */
#pragma once

#include "core/model/batch.h"
#include "core/model/site.h"

enum { ROOT_ASSOC_ID = 1, TREE_DEPTH_MAX = 64 };

/* What the books need of their host, which may change all three. */
struct books_host {
	const int64_t *now;
	struct site *const *site;
	struct batch *const *batch;
};

struct books {
	struct books_host host; /* zero in a command's copy */
	struct idmap assocs;
	struct assoc *root;
	struct map accounts; /* struct assoc, by name */
	struct map users; /* struct account_user, by name */
	struct map memberships; /* a user's name -> vec of struct assoc */
	struct map qos;
	uint32_t last_assoc_id, last_qos_id;

	struct list charges; /* one for each job that has started */
	struct list dirty_ledgers;
	bool reopening; /* what is being booked is in the ledgers already */
	bool time_matters; /* time alone may lift a limit that barred a job */

	int64_t ranked_at;
	bool edited; /* since then */
	uint64_t revision; /* counts the rankings that followed an edit */
	uint32_t top_qos_priority, top_assoc_priority;
};

/* books.c */

/* With the root account, the user root and the QOS normal. */
struct books *books_new(const struct books_host *host);
void books_free(struct books *b);

/* Each of these accepts NULL for a name, and returns NULL for none. */
struct assoc *books_account(const struct books *b, const char *name);
struct account_user *books_user(const struct books *b, const char *name);
struct qos *books_qos(const struct books *b, const char *name);
/* Exactly this one, which is not implicit. */
struct assoc *books_assoc(const struct books *b, const char *account,
			  const char *user, const char *partition);
struct assoc *books_implicit(const struct books *b, const char *user);
NONNULL const struct vec *books_memberships(const struct books *b,
					    const char *user);
/* Makes and stores the user's implicit association, unless there is one. */
NONNULL struct assoc *books_adopt(struct books *b, const char *user);

/* These take over a record, and hand it back. An association is in the tree
 * only between books_attach() and books_detach(), which move its usage too. */
void books_put_assoc(struct books *b, struct assoc *a);
void books_take_assoc(struct books *b, struct assoc *a);
void books_attach(struct books *b, struct assoc *a);
void books_detach(struct books *b, struct assoc *a);
void books_put_qos(struct books *b, struct qos *qos);

/* Adds the association and all beneath it: users, then accounts, by name. */
void assoc_list_tree(struct assoc *a, struct vec *out);
/* Whether it is that account or beneath it. */
bool assoc_within(const struct assoc *a, const char *account);
bool assoc_is_coordinated_by(const struct assoc *a, const char *user);
/* These look up the tree for what an association does not set itself. */
const struct limit *assoc_limit(const struct assoc *a, enum limit_kind kind,
				const char *resource);
uint32_t assoc_priority(const struct assoc *a);
const char *assoc_default_qos(const struct assoc *a);
bool assoc_has_qos(const struct assoc *a, const char *name);
/* What its jobs get: its default, else the only one it has, else "normal". */
const char *assoc_usual_qos(const struct books *b, const struct assoc *a);
bool qos_preempts(const struct qos *qos, const struct qos *victim);

/* stored.c: the books as a batch's entries */

/* The kinds are "assoc", "user", "qos", "usage" and "books". */
int books_restore(struct books *b, const struct entry *entry, struct err *err);
/* Builds the tree, once all records have been given. */
void books_link(struct books *b);
void books_save_assoc(struct books *b, struct assoc *a, bool removed);
void books_save_user(struct books *b, const struct account_user *user,
		     bool removed);
void books_save_qos(struct books *b, struct qos *qos, bool removed);
void books_save_ledgers(struct books *b);

/* usage.c */

/* What one job adds to its ledgers while it holds nodes. */
struct charge {
	struct link link;
	struct job *job;
	struct sums held;
	double factor; /* zero while it is suspended */
	bool suspended;
	int64_t end;
};

/* Brings the ledgers in line with the job as it is now. */
void books_note_job(struct books *b, struct job *j);
/* Whose account and QOS the job would count towards; enters nothing. */
struct booking booking_due(struct books *b, const struct job *j,
			   const struct partition *p);
/* Charges the association and QOS for a run that was over before it was known.
 */
void books_add_past(struct books *b, struct assoc *a, struct qos *qos,
		    const struct stint *run);
/* Sets the billing from the other resources. */
void books_bill(const struct books *b, const struct partition *p,
		struct tres *tres);
/* What the job has held since that was last recorded. It borrows. */
struct stint charge_stint(const struct books *b, const struct charge *charge);
/* The ledger that a QOS keeps on the association's user or account, or on all.
 */
NONNULL struct ledger *qos_ledger(struct qos *qos, enum scope scope,
				  const struct assoc *a);
/* Seconds of the resource, up to now. */
double ledger_used(const struct books *b, const struct ledger *ledger,
		   const char *resource);
/* Those that the running jobs may still use. */
double ledger_promised(const struct books *b, const struct ledger *ledger,
		       const char *resource);
/* Both of those, of all resources, added to the sums. */
void ledger_read(const struct books *b, const struct ledger *ledger,
		 struct sums *used, struct sums *promised);
void ledger_advance(struct books *b, struct ledger *ledger);
void ledger_add(struct books *b, struct ledger *ledger, struct ledger *part,
		int sign);
void ledger_reset(struct books *b, struct ledger *ledger);
/* Of an association and all beneath it; its ancestors are relieved too. */
void assoc_reset_usage(struct books *b, struct assoc *a);
/* A job without a time limit is taken to run for a year. */
int64_t promised_seconds(uint32_t time_limit);

/* fairtree.c */

/* Works out every standing and the top priorities. It does so at most once a
 * second, and for a large tree less often, up to PriorityCalcPeriod. */
void books_rank(struct books *b);

/* limits.c */

/* A limit that bars a job. Times are in minutes and sizes in megabytes. */
struct limit_hit {
	enum reason reason;
	enum limit_kind kind; /* NLIMIT_KINDS if it is barred by a rule */
	const char *resource;
	uint64_t limit, used, asked;
	const struct qos *qos; /* whose limit it is, if not the association's */
	const struct assoc *assoc;
	const struct partition *partition;
};

bool limits_apply(const struct books *b);
/* What keeps the job from starting in the partition now, or R_NONE. `given` is
 * what it would hold, or NULL for what it asks. `hit` may be NULL. */
enum reason limits_bar(struct books *b, const struct job *j,
		       const struct partition *p, const struct tres *given,
		       struct limit_hit *hit);
/* What keeps a job that would have this booking out of the queue. */
enum reason limits_refuse(struct books *b, const struct job *j,
			  const struct booking *as, const struct partition *p,
			  struct limit_hit *hit);
/* The budget that a running job has used up, or R_NONE. */
enum reason limits_spent(struct books *b, const struct job *j,
			 struct limit_hit *hit);
/* Minutes, or INFINITE. */
uint32_t limits_max_wall(struct books *b, const struct booking *as,
			 const struct partition *p);
void limit_describe(struct buf *out, const struct limit_hit *hit);
/* Whether a job that has not ended counts towards the limit. */
bool limit_counts(const struct limit_hit *hit, const struct job *j);
