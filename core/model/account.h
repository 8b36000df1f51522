/* core/model/account.h - associations, users and QOS, and what they have used.
 */
#pragma once

#include "core/base/idmap.h"
#include "core/base/list.h"
#include "core/base/map.h"
#include "core/model/limit.h"
#include "core/model/sums.h"
#include "core/text/value.h"

#define ROOT_ACCOUNT "root"
#define DEFAULT_QOS "normal"
#define SHARES_OF_PARENT UINT32_MAX

/* AccountingStorageEnforce */
enum account_rule {
	ENFORCE_ASSOCIATIONS = 1 << 0,
	ENFORCE_LIMITS = 1 << 1,
	ENFORCE_QOS = 1 << 2,
	ENFORCE_SAFE = 1 << 3,
	ENFORCE_WCKEYS = 1 << 4,
};

/* PrivateData */
enum private_data {
	PRIVATE_ACCOUNTS = 1 << 0,
	PRIVATE_EVENTS = 1 << 1,
	PRIVATE_JOBS = 1 << 2,
	PRIVATE_NODES = 1 << 3,
	PRIVATE_PARTITIONS = 1 << 4,
	PRIVATE_RESERVATIONS = 1 << 5,
	PRIVATE_USAGE = 1 << 6,
	PRIVATE_USERS = 1 << 7,
};

/* PriorityUsageResetPeriod */
enum reset_period {
	RESET_NONE,
	RESET_DAILY,
	RESET_WEEKLY,
	RESET_MONTHLY,
	RESET_QUARTERLY,
	RESET_YEARLY
};

/* The bits are stored: add at the end. */
enum qos_flag {
	QOS_DENY_ON_LIMIT = 1 << 0,
	QOS_NO_DECAY = 1 << 1,
	QOS_NO_RESERVE = 1 << 2,
	QOS_OVER_PART_QOS = 1 << 3,
	QOS_PARTITION_MAX_NODES = 1 << 4,
	QOS_PARTITION_MIN_NODES = 1 << 5,
	QOS_PARTITION_TIME_LIMIT = 1 << 6,
	QOS_REQUIRES_RESERVATION = 1 << 7,
	QOS_USAGE_FACTOR_SAFE = 1 << 8,
};

enum admin_level { LEVEL_NONE, LEVEL_OPERATOR, LEVEL_ADMIN };

/* The first three are a uint32_t of bits. */
extern const struct type type_account_rules, type_private_data, type_qos_flags;
extern const struct type type_reset_period; /* uint8_t */
extern const struct type type_period; /* uint32_t minutes; 0 stays 0 */
extern const struct type type_qos_name; /* char *, in lower case */
extern const struct type type_billing_weights; /* char *, checked */

/* What the job would be billed for each second: TRESBillingWeights applied to
 * it, or its CPUs if `weights` is NULL. */
uint64_t billing_of(const char *weights, const struct tres *tres, bool largest);

/* The running account of some set of jobs. Between two changes the usage
 * follows from the rate, so nothing has to visit a ledger as time passes. */
#define LEDGER(F) \
	F(1, I64, as_of) \
	F(2, EMBED(sums), used) /* seconds, decayed */

struct ledger {
	MEMBERS(LEDGER)
	/* In the controller: */
	uint32_t submitted; /* jobs and array tasks that have not ended */
	struct sums held; /* by those that have started */
	struct sums rate; /* by those that run, times their UsageFactor */
	struct sums ends; /* the rate, times the time at which each must end */
	bool no_decay;
	struct link dirty;
	char *key; /* under which it is stored; NULL if it is not */
};
DECLARE(ledger)

/* Where Fair Tree has placed an association. */
#define STANDING(F) \
	F(1, REAL, raw_usage) \
	F(2, REAL, norm_shares) /* these two among its siblings */ \
	F(3, REAL, effective_usage) \
	F(4, REAL, norm_usage) /* of the whole cluster's */ \
	F(5, REAL, level) \
	F(6, REAL, fair_share) /* from 0 to 1, of a user */
RECORD(standing, STANDING)

/* An account, or one user's place in an account. */
#define ASSOC(F) \
	F(1, U32, id) \
	F(2, U32, parent_id) \
	F(3, STR, account) \
	F(4, STR, user) /* NULL for the account itself */ \
	F(5, STR, partition) \
	F(6, BOOL, implicit) /* made for a user whom nobody has added */ \
	F(7, U32, shares) \
	F(8, STR, default_qos) \
	F(9, STRS, qos) /* its list, or +NAME and -NAME on its parent's */ \
	F(10, LIST(limit), limits) \
	F(11, STR, comment) \
	F(12, STR, description) /* these three of an account */ \
	F(13, STR, organization) \
	F(14, STRS, coordinators)

struct assoc {
	MEMBERS(ASSOC)
	struct assoc *parent;
	struct vec children;
	struct ledger ledger; /* of all that is beneath it too */
	struct standing standing;
};
DECLARE(assoc)

#define ACCOUNT_USER(F) \
	F(1, STR, name) \
	F(2, STR, default_account) \
	F(3, U8, admin_level) \
	F(4, STR, default_wckey) \
	F(5, STRS, wckeys)

struct account_user {
	MEMBERS(ACCOUNT_USER)
};
DECLARE(account_user)

#define QOS(F) \
	F(1, STR, name) \
	F(2, U32, id) \
	F(3, STR, description) \
	F(4, U32, priority) \
	F(5, U32, flags) \
	F(6, REAL, usage_factor) \
	F(8, STRS, preempt) \
	F(9, STR, preempt_mode) /* NULL for the cluster's */ \
	F(10, U32, grace_time) /* seconds */ \
	F(11, U32, exempt_time) \
	F(12, LIST(limit), limits)

struct qos {
	MEMBERS(QOS)
	struct ledger ledger;
	struct map by_user, by_account; /* struct ledger, by name */
};
DECLARE(qos)

/* These accept NULL. */
void assoc_free(struct assoc *assoc);
void qos_free(struct qos *qos);

/* What the books now count a job as. They keep it, and only until it ends. */
struct booking {
	struct assoc *assoc;
	struct qos *qos, *partition_qos;
	struct charge *charge; /* from its start */
	uint32_t tasks;
};
