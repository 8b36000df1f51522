/* core/model/tres.h - trackable resources: amounts in all, and the part of one
 * node that a job or step holds.
 */
#pragma once

#include "core/model/usage.h"

/* Of a generic resource or a licence: "gres/gpu", "license/matlab". */
#define AMOUNT(F) \
	F(1, STR, name) \
	F(2, U64, count) \
	F(3, BITS, units) /* which ones, of a node's devices */
RECORD(amount, AMOUNT)

#define TRES(F) \
	F(1, U32, cpus) \
	F(2, U32, nodes) \
	F(3, U64, mem) /* megabytes */ \
	F(4, U64, billing) \
	F(5, LIST(amount), others)
RECORD(tres, TRES)

#define SHARE(F) \
	F(1, STR, name) /* of the node */ \
	F(2, BITS, cpus) /* numbered by socket, then core, then thread */ \
	F(3, U64, mem) \
	F(4, LIST(amount), gres) \
	F(20, BOOL, oversubscribed) /* other jobs may have its CPUs too */ \
	F(21, BOOL, user_only) /* no other user may have the node */ \
	F(5, U32, ntasks) \
	F(6, U32S, ranks) /* from here on, of a step only */ \
	F(7, U64, boot) /* the node's boot that the launch went to */ \
	F(8, BOOL, done) \
	F(22, BOOL, in_hook) /* of a job: its node has yet to answer */

struct share {
	MEMBERS(SHARE)
	struct node *node; /* in the controller; NULL if it has been removed */
	bool lent; /* its CPUs are not booked */
};
DECLARE(share)

/* Totals a list of struct share, and returns their nodes as a host list. */
char *shares_sum(const struct vec *shares, struct tres *sum);
/* cpu=2,mem=1G,node=1,billing=2; sacct has them in alphabetical order. */
void tres_print(struct buf *out, const struct tres *tres, bool alphabetical,
		char unit);
