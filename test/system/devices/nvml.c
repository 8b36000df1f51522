/* Stands in for libnvidia-ml.so.1, with as many cards as $CARDS says. */
#include <stdio.h>
#include <stdlib.h>

int nvmlInit_v2(void)
{
	return 0;
}

int nvmlShutdown(void)
{
	return 0;
}

int nvmlDeviceGetCount_v2(unsigned *count)
{
	*count = strtoul(getenv("CARDS") ?: "0", NULL, 10);
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **device)
{
	static unsigned cards[] = { 0, 1, 2, 3 };

	*device = &cards[index % 4];
	return 0;
}

int nvmlDeviceGetName(void *device, char *name, unsigned size)
{
	(void)device;
	return snprintf(name, size, "NVIDIA A100-SXM4") < 0;
}

int nvmlDeviceGetMinorNumber(void *device, unsigned *minor)
{
	*minor = *(unsigned *)device;
	return 0;
}

int nvmlDeviceGetCpuAffinity(void *device, unsigned words, unsigned long *mask)
{
	mask[0] = 1UL << *(unsigned *)device;
	return words == 0;
}
