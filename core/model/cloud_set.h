/* core/model/cloud_set.h - a node set whose machines a provider makes on
 * demand: a NodeSet line with a Provider.
 *
 * Its nodes are PREFIX1 to PREFIXn, all CLOUD, and a machine has its node's
 * name. The first `statics` of them are always kept running.
 */
#pragma once

#include "core/model/node.h"

enum on_idle { IDLE_DELETE, IDLE_DEALLOCATE };
enum set_placement { SET_SPREAD, SET_COMPACT };

#define SET_MOUNT(F) \
	F(1, STR, source) \
	F(2, STR, target) \
	F(3, STR, type) \
	F(4, STR, options)
RECORD(set_mount, SET_MOUNT)

/* Capacity that is set aside at the provider. */
#define SET_RESERVATION(F) \
	F(1, STR, name) \
	F(2, STR, project) /* its owner, if it is shared with us */ \
	F(3, STR, block) \
	F(4, STR, sub_block)
RECORD(set_reservation, SET_RESERVATION)

/* Providers' modules see each member by its name. */
#define CLOUD_SET(F) \
	F(1, STR, name) \
	F(2, STR, provider) \
	F(3, STR, prefix) \
	F(4, STR, machine_type) \
	F(5, STR, image) \
	F(6, U32, statics) \
	F(7, U32, dynamics) /* once read, within max_cores */ \
	F(8, U32, max_cores) \
	F(9, U32, group_size) /* nodes in a placement group, if compact */ \
	F(10, BOOL, spot) \
	F(11, REAL, max_price) \
	F(12, STRS, zones) /* in order of preference; may be empty */ \
	F(13, EMBED(set_reservation), reservation) \
	F(14, U8, placement) \
	F(15, U32, max_distance) \
	F(16, U64, memory) /* of the machine, in megabytes */ \
	F(17, U32, held_back) /* per cent of that */ \
	F(18, EMBED(hardware), hw) /* what jobs get */ \
	F(19, U8, on_idle) \
	F(20, LIST(set_mount), mounts) \
	F(21, STR, startup_script) /* a path, from slurm.conf's folder */ \
	F(22, STR, cloud_init) /* the same */ \
	F(23, REAL, cost) /* of a machine for an hour */ \
	F(24, U32, idle_seconds) /* before a machine goes; or INFINITE */ \
	F(25, U32, join_seconds) /* before one that has not joined goes */ \
	F(26, STR, join_address) /* the controller, as machines reach it */ \
	F(27, STR, binary) /* where machines get sluice */ \
	F(28, STR, project) /* or resource group */ \
	F(29, STR, subnet) \
	F(30, STR, identity) \
	F(31, U32, disk_gigabytes) \
	F(32, BOOL, public_address) \
	F(33, STRS, options) /* NAME=VALUE, for the provider */ \
	F(34, STR, features) \
	F(35, U32, weight) \
	F(36, STR, nodes) /* all of them, as a host list */ \
	F(37, BOOL, one_thread) /* the cores' other threads are switched off \
				 */
RECORD(cloud_set, CLOUD_SET)

/* The keys of its line. */
extern const struct setting cloud_set_settings[];

/* Checks a set whose keys have been read, and derives what they left out. */
int cloud_set_complete(struct cloud_set *set, struct err *err);
uint32_t cloud_set_size(const struct cloud_set *set);
/* A node's number in the set, from 1; zero if the name is not of its form. */
uint32_t cloud_set_number(const struct cloud_set *set, const char *node);
bool cloud_set_is_static(const struct cloud_set *set, const char *node);
NONNULL struct node *cloud_set_node(const struct cloud_set *set,
				    uint32_t number);
