/* store/shelf.h - the folder that two controllers share, on NFS or its kin.
 *
 * It holds epoch.N, which is fenced by losing its group's read permission, and
 * snapshot.N, a copy of the database from after epoch N began.
 */
#pragma once

#include "core/cluster/journal.h"

#define SHELF_FOLDER "sluice" /* in StateSaveLocation */

/* The shelf borrows the path. */
struct shelf shelf_at(const char *folder);

struct epoch_signs {
	bool fenced;
	int64_t touched; /* changes while its leader lives; not our clock's */
};

int shelf_look(const char *folder, uint64_t epoch, struct epoch_signs *signs,
	       struct err *err);
NONNULL char *shelf_snapshot_path(const char *folder, uint64_t epoch);
char *shelf_newest_snapshot(const char *folder); /* NULL if there is none */
/* Once snapshot.EPOCH is there: removes what no follower needs any more. */
void shelf_prune(const char *folder, uint64_t epoch);
