#include "net/quota.h"

#include <sys/resource.h>

uint32_t quota_connections(void)
{
	static uint32_t most;
	struct rlimit files;

	if (!most)
		most = getrlimit(RLIMIT_NOFILE, &files) < 0
			       ? QUOTA_CONNECTIONS
			       : MIN(files.rlim_cur / 4, QUOTA_CONNECTIONS);
	return most;
}

struct quota *quota_take(struct idmap *all, uint32_t uid, struct err *err)
{
	struct quota *quota = idmap_get(all, uid);

	if (!quota) {
		quota = NEW(struct quota);
		*quota = (struct quota){ all, uid };
		idmap_put(all, uid, quota);
	}
	if (quota->connections >= quota_connections()) {
		err_set(err,
			"uid %u already has the limit of %u commands running at once",
			uid, quota_connections());
		return NULL;
	}
	quota->connections++;
	return quota;
}

void quota_return(struct quota *quota)
{
	if (quota && --quota->connections == 0) {
		idmap_del(quota->all, quota->uid);
		free(quota);
	}
}
