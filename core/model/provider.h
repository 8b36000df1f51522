/* core/model/provider.h - what the controller asks of a provider, and what it
 * is told.
 *
 * `sluice provider-run` reads one encoded order up to the end of its standard
 * input, and writes one encoded result. It may take minutes, and several may
 * run at once. If it dies without a result, anything may have happened: list.
 *
 * Every machine carries the cluster's label and its set's name. No order sees
 * or touches one that lacks them, even if it has the name that was asked for.
 *
 *	create	makes the machines in `zone`. Each boots, and joins at its
 *		address with its token, under its own name. Some may fail while
 *		others are made; a failed one is left GONE, if that is possible.
 *	delete	removes them, wherever they are. One that is GONE is no error.
 *	stop	keeps only their disks.
 *	start	boots stopped ones, which come back with the key that they have.
 *	list	names no machines, and gives all of the set's, in every zone.
 */
#pragma once

#include "core/model/cloud_set.h"

enum provider_verb {
	PROVIDER_LIST,
	PROVIDER_CREATE,
	PROVIDER_DELETE,
	PROVIDER_STOP,
	PROVIDER_START,
};

enum vm_state {
	VM_UNKNOWN,
	VM_STARTING,
	VM_RUNNING,
	VM_STOPPING,
	VM_STOPPED, /* an evicted one may be this, or GONE */
	VM_GONE,
};

enum vm_fault {
	FAULT_NONE,
	FAULT_CAPACITY, /* another zone may have room */
	FAULT_QUOTA, /* another set may do */
	FAULT_THROTTLED, /* the same order may do, later */
	FAULT_EXISTS, /* the name is taken; by one of ours, unless it is GONE */
	FAULT_OTHER,
};

/* By value, and ending in NULL. */
extern const char *const provider_verbs[], *const vm_states[],
						   *const vm_faults[];

#define VM(F) \
	F(1, STR, name) \
	F(2, STR, address) /* in an order to create: where it joins */ \
	F(3, STR, token) /* the same; never in a result */ \
	F(4, STR, zone) /* this and the rest: in a result */ \
	F(5, U8, state) \
	F(6, U8, fault) \
	F(7, STR, message)
RECORD(vm, VM)

#define PROVIDER_ORDER(F) \
	F(1, U8, verb) \
	F(2, STR, cluster) /* its label; by default, made from its key */ \
	F(3, STR, home) /* the cluster's folder */ \
	F(4, REC(cloud_set), set) \
	F(5, STR, zone) /* to create in; NULL if the set names none */ \
	F(6, LIST(vm), machines)
RECORD(provider_order, PROVIDER_ORDER)

/* It has an item for each machine of the order, in the same order. A fault of
 * the whole order is also each one's. */
#define PROVIDER_RESULT(F) \
	F(1, LIST(vm), machines) \
	F(2, U8, fault) /* a list that has one says nothing */ \
	F(3, STR, message)
RECORD(provider_result, PROVIDER_RESULT)
