/* Does with libpmi2 what Intel MPI does through I_MPI_PMI_LIBRARY. */
#include <slurm/pmi2.h>
#include <stdio.h>

int main(void)
{
	char job[256], key[64], next[1024] = "", map[1024] = "",
				local[1024] = "";
	int spawned, size, rank, app, found, len;

	if (PMI2_Init(&spawned, &size, &rank, &app) ||
	    PMI2_Job_GetId(job, sizeof job))
		return 1;
	snprintf(key, sizeof key, "card%d", rank);
	snprintf(next, sizeof next, "a;b=%d", rank);
	if (PMI2_KVS_Put(key, next) || PMI2_KVS_Fence())
		return 2;
	snprintf(key, sizeof key, "card%d", (rank + 1) % size);
	if (PMI2_KVS_Get(job, PMI2_ID_NULL, key, next, sizeof next, &len) ||
	    PMI2_Info_GetJobAttr("PMI_process_mapping", map, sizeof map,
				 &found))
		return 3;
	if ((rank % 2 && PMI2_Info_PutNodeAttr("leader", key)) ||
	    PMI2_Info_GetNodeAttr("leader", local, sizeof local, &found, 1))
		return 4;
	printf("%d/%d %s %s %s\n", rank, size, next, map, local);
	return PMI2_Finalize();
}
