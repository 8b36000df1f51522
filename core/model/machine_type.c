#include "core/model/machine_type.h"

#include <strings.h>

#include "core/text/quantity.h"

#define GIB UINT64_C(1024) /* in megabytes */

enum { CPUS_MAX = 4096 };

/* Types whose names do not give their size. */
static const struct {
	const char *provider, *name;
	struct machine_type is;
} singles[] = {
	{ "gce", "a2-highgpu-1g", { 12, 2, 85 * GIB, 1, "a100" } },
	{ "gce", "a2-highgpu-2g", { 24, 2, 170 * GIB, 2, "a100" } },
	{ "gce", "a2-highgpu-4g", { 48, 2, 340 * GIB, 4, "a100" } },
	{ "gce", "a2-highgpu-8g", { 96, 2, 680 * GIB, 8, "a100" } },
	{ "gce", "a2-megagpu-16g", { 96, 2, 1360 * GIB, 16, "a100" } },
	{ "gce", "a2-ultragpu-1g", { 12, 2, 170 * GIB, 1, "a100" } },
	{ "gce", "a2-ultragpu-2g", { 24, 2, 340 * GIB, 2, "a100" } },
	{ "gce", "a2-ultragpu-4g", { 48, 2, 680 * GIB, 4, "a100" } },
	{ "gce", "a2-ultragpu-8g", { 96, 2, 1360 * GIB, 8, "a100" } },
	{ "gce", "a3-highgpu-1g", { 26, 2, 234 * GIB, 1, "h100" } },
	{ "gce", "a3-highgpu-2g", { 52, 2, 468 * GIB, 2, "h100" } },
	{ "gce", "a3-highgpu-4g", { 104, 2, 936 * GIB, 4, "h100" } },
	{ "gce", "a3-highgpu-8g", { 208, 2, 1872 * GIB, 8, "h100" } },
	{ "gce", "a3-megagpu-8g", { 208, 2, 1872 * GIB, 8, "h100" } },
	{ "gce", "a3-ultragpu-8g", { 224, 2, 2952 * GIB, 8, "h200" } },
	{ "gce", "a4-highgpu-8g", { 224, 2, 3968 * GIB, 8, "b200" } },
	{ "gce", "g2-standard-4", { 4, 2, 16 * GIB, 1, "l4" } },
	{ "gce", "g2-standard-8", { 8, 2, 32 * GIB, 1, "l4" } },
	{ "gce", "g2-standard-12", { 12, 2, 48 * GIB, 1, "l4" } },
	{ "gce", "g2-standard-16", { 16, 2, 64 * GIB, 1, "l4" } },
	{ "gce", "g2-standard-24", { 24, 2, 96 * GIB, 2, "l4" } },
	{ "gce", "g2-standard-32", { 32, 2, 128 * GIB, 1, "l4" } },
	{ "gce", "g2-standard-48", { 48, 2, 192 * GIB, 4, "l4" } },
	{ "gce", "g2-standard-96", { 96, 2, 384 * GIB, 8, "l4" } },
	{ "azure", "Standard_HB60rs", { 60, 1, 228 * GIB } },
	{ "azure", "Standard_HB120rs_v2", { 120, 1, 456 * GIB } },
	{ "azure", "Standard_HB120rs_v3", { 120, 1, 448 * GIB } },
	{ "azure", "Standard_HB176rs_v4", { 176, 1, 704 * GIB } },
	{ "azure", "Standard_HB120-96rs_v3", { 96, 1, 448 * GIB } },
	{ "azure", "Standard_HB120-64rs_v3", { 64, 1, 448 * GIB } },
	{ "azure", "Standard_HB120-32rs_v3", { 32, 1, 448 * GIB } },
	{ "azure", "Standard_HB120-16rs_v3", { 16, 1, 448 * GIB } },
	{ "azure", "Standard_HB176-144rs_v4", { 144, 1, 704 * GIB } },
	{ "azure", "Standard_HB176-96rs_v4", { 96, 1, 704 * GIB } },
	{ "azure", "Standard_HB176-48rs_v4", { 48, 1, 704 * GIB } },
	{ "azure", "Standard_HB176-24rs_v4", { 24, 1, 704 * GIB } },
	{ "azure", "Standard_HC44rs", { 44, 1, 352 * GIB } },
	{ "azure", "Standard_HX176rs", { 176, 1, 1408 * GIB } },
	{ "azure", "Standard_NC4as_T4_v3", { 4, 1, 28 * GIB, 1, "t4" } },
	{ "azure", "Standard_NC8as_T4_v3", { 8, 1, 56 * GIB, 1, "t4" } },
	{ "azure", "Standard_NC16as_T4_v3", { 16, 1, 110 * GIB, 1, "t4" } },
	{ "azure", "Standard_NC64as_T4_v3", { 64, 1, 440 * GIB, 4, "t4" } },
	{ "azure", "Standard_NC6s_v3", { 6, 1, 112 * GIB, 1, "v100" } },
	{ "azure", "Standard_NC12s_v3", { 12, 1, 224 * GIB, 2, "v100" } },
	{ "azure", "Standard_NC24s_v3", { 24, 1, 448 * GIB, 4, "v100" } },
	{ "azure", "Standard_NC24rs_v3", { 24, 1, 448 * GIB, 4, "v100" } },
	{ "azure",
	  "Standard_NC24ads_A100_v4",
	  { 24, 1, 220 * GIB, 1, "a100" } },
	{ "azure",
	  "Standard_NC48ads_A100_v4",
	  { 48, 1, 440 * GIB, 2, "a100" } },
	{ "azure",
	  "Standard_NC96ads_A100_v4",
	  { 96, 1, 880 * GIB, 4, "a100" } },
	{ "azure",
	  "Standard_NC40ads_H100_v5",
	  { 40, 1, 320 * GIB, 1, "h100" } },
	{ "azure",
	  "Standard_NC80adis_H100_v5",
	  { 80, 1, 640 * GIB, 2, "h100" } },
	{ "azure", "Standard_ND96asr_v4", { 96, 1, 900 * GIB, 8, "a100" } },
	{ "azure",
	  "Standard_ND96amsr_A100_v4",
	  { 96, 1, 1900 * GIB, 8, "a100" } },
	{ "azure",
	  "Standard_ND96isr_H100_v5",
	  { 96, 1, 1900 * GIB, 8, "h100" } },
};

/* Families whose names are HEAD, the number of CPUs, and one of some tails. The
 * largest of a family can have less memory than its ratio gives. */
static const struct family {
	const char *provider, *head, *tails;
	uint32_t threads, megabytes_per_cpu, most_gigabytes;
} families[] = {
	{ "gce", "n1-standard-", NULL, 2, 3840 },
	{ "gce", "n1-highmem-", NULL, 2, 6656 },
	{ "gce", "n1-highcpu-", NULL, 2, 921 },
	{ "gce", "e2-standard-", NULL, 2, 4 * GIB },
	{ "gce", "e2-highmem-", NULL, 2, 8 * GIB },
	{ "gce", "e2-highcpu-", NULL, 2, GIB },
	{ "gce", "n2-standard-", NULL, 2, 4 * GIB },
	{ "gce", "n2-highmem-", NULL, 2, 8 * GIB, 864 },
	{ "gce", "n2-highcpu-", NULL, 2, GIB },
	{ "gce", "n2d-standard-", NULL, 2, 4 * GIB },
	{ "gce", "n2d-highmem-", NULL, 2, 8 * GIB },
	{ "gce", "n2d-highcpu-", NULL, 2, GIB },
	{ "gce", "n4-standard-", NULL, 2, 4 * GIB },
	{ "gce", "n4-highmem-", NULL, 2, 8 * GIB },
	{ "gce", "n4-highcpu-", NULL, 2, 2 * GIB },
	{ "gce", "t2d-standard-", NULL, 1, 4 * GIB },
	{ "gce", "t2a-standard-", NULL, 1, 4 * GIB },
	{ "gce", "c2-standard-", NULL, 2, 4 * GIB },
	{ "gce", "c2d-standard-", NULL, 2, 4 * GIB },
	{ "gce", "c2d-highmem-", NULL, 2, 8 * GIB },
	{ "gce", "c2d-highcpu-", NULL, 2, 2 * GIB },
	{ "gce", "c3-standard-", "-lssd", 2, 4 * GIB },
	{ "gce", "c3-highmem-", NULL, 2, 8 * GIB },
	{ "gce", "c3-highcpu-", NULL, 2, 2 * GIB },
	{ "gce", "c3d-standard-", "-lssd", 2, 4 * GIB },
	{ "gce", "c3d-highmem-", "-lssd", 2, 8 * GIB },
	{ "gce", "c3d-highcpu-", NULL, 2, 1920 },
	{ "gce", "c4-standard-", "-lssd", 2, 3840 },
	{ "gce", "c4-highmem-", "-lssd", 2, 7680 },
	{ "gce", "c4-highcpu-", NULL, 2, 2 * GIB },
	{ "gce", "h3-standard-", NULL, 1, 4 * GIB },
	{ "gce", "h4d-standard-", NULL, 1, 3840 },
	{ "gce", "h4d-highmem-", "-lssd", 1, 7936 },
	{ "azure", "Standard_D",
	  "_v3,s_v3,_v4,s_v4,d_v4,ds_v4,a_v4,as_v4,_v5,s_v5,d_v5,ds_v5,as_v5,ads_v5,s_v6,ds_v6,as_v6,ads_v6",
	  2, 4 * GIB },
	{ "azure", "Standard_D", "ls_v5,lds_v5,ls_v6,lds_v6,als_v6,alds_v6", 2,
	  2 * GIB },
	{ "azure", "Standard_E", "_v3,s_v3", 2, 8 * GIB, 432 },
	{ "azure", "Standard_E", "_v4,s_v4,d_v4,ds_v4", 2, 8 * GIB, 504 },
	{ "azure", "Standard_E", "a_v4,as_v4,_v5,s_v5,d_v5,ds_v5,as_v5,ads_v5",
	  2, 8 * GIB, 672 },
	{ "azure", "Standard_F", "s_v2", 2, 2 * GIB },
};

static bool in_family(const struct family *f, const char *name,
		      struct machine_type *out)
{
	size_t head = strlen(f->head);
	bool bare = str_eq(f->provider, "gce");
	uint64_t cpus;

	if (strncasecmp(name, f->head, head) != 0)
		return false;
	name += head;
	if (!scan_number(&name, CPUS_MAX, &cpus) || !cpus ||
	    !(*name ? list_has(f->tails, name) : bare))
		return false;
	*out = (struct machine_type){ cpus, cpus % f->threads ? 1 : f->threads,
				      cpus * f->megabytes_per_cpu };
	if (f->most_gigabytes)
		out->megabytes = MIN(out->megabytes, f->most_gigabytes * GIB);
	return true;
}

/* Compute Engine's [FAMILY-]custom-CPUS-MEGABYTES[-ext]. */
static bool is_custom(const char *name, struct machine_type *out)
{
	const char *p = str_after(strstr(name, "custom-") ?: "", "custom-");
	uint64_t cpus, megabytes;

	if (!p || !scan_number(&p, CPUS_MAX, &cpus) || !cpus || *p++ != '-' ||
	    !scan_number(&p, UINT32_MAX, &megabytes))
		return false;
	*out = (struct machine_type){ cpus, cpus % 2 ? 1 : 2, megabytes };
	return true;
}

bool machine_type_find(const char *provider, const char *name,
		       struct machine_type *out)
{
	if (!name)
		return false;
	for (size_t i = 0; i < LEN(singles); i++) {
		if (str_eq(singles[i].provider, provider) &&
		    str_ieq(singles[i].name, name)) {
			*out = singles[i].is;
			return true;
		}
	}
	for (size_t i = 0; i < LEN(families); i++)
		if (str_eq(families[i].provider, provider) &&
		    in_family(&families[i], name, out))
			return true;
	return str_eq(provider, "gce") && is_custom(name, out);
}

uint32_t largest_group(const char *provider, uint32_t distance)
{
	if (!str_eq(provider, "gce"))
		return 100;
	return distance == 1 ? 22 : distance == 2 ? 150 : 1500;
}
