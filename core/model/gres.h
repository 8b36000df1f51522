/* core/model/gres.h - generic resources, as text: what a job asks for, and what
 * a node's Gres= says that it has.
 */
#pragma once

#include "core/model/spec.h"
#include "core/model/tres.h"
#include "core/text/value.h"

#define GRES_COUNT_MAX (UINT64_C(1) << 40)
enum { GRES_KINDS_MAX = 12 }; /* in one list */

/* --gres-flags */
enum gres_flag { GRES_ENFORCE_BINDING = 1, GRES_DISABLE_BINDING = 2 };

#define GRES(F) \
	F(1, STR, name) \
	F(2, STR, type) /* NULL: any */ \
	F(3, U64, count) \
	F(4, BOOL, no_consume)
RECORD(gres, GRES)

/* Adds a struct gres for each item of a list like gpu:a100:2,gres/nic=1.
 * Accepts NULL and "none". */
int gres_parse(const char *text, struct vec *list, struct err *err);
/* The list as a spec keeps it: gres/gpu:a100:2. NULL if it is empty. */
char *gres_text(const struct vec *list);
/* The sum of the counts of that name in the text. */
uint64_t gres_count(const char *text, const char *name);
/* 8, 4K or 2G, in powers of 1024. */
bool gres_scan_count(const char *text, uint64_t *count);
/* Whether it is a part of a GPU. */
bool gres_is_slice(const char *name);
bool spec_asks_for_gpus(const struct spec *spec);
/* Checks the spec's lists, and derives tasks from GPUs or GPUs from tasks. */
int spec_complete_gres(struct spec *spec, struct err *err);

/* Whether an amount named like gres/gpu:a100 is of that name, and of that type
 * unless it is NULL. */
bool amount_is(const struct amount *amount, const char *name, const char *type);
bool amount_is_slices(const struct amount *amount);
/* The amount of that name in the list; it is added if there is none. */
NONNULL struct amount *amount_in(struct vec *amounts, const char *name);
uint64_t share_gres_count(const struct share *share, const char *name);
/* Adds the share's resources to the total, without their types. */
void tres_add_gres(struct tres *sum, const struct share *share);
/* gpu:a100:2(IDX:0-1),nic:1 */
void amounts_print(struct buf *out, const struct vec *amounts);

/* Options. Each changes its own names in a list, and leaves the others. */
extern const struct type type_gres, type_gpus; /* char * */
extern const struct type type_gpus_per_node,
	type_tres_per_task; /* struct spec */
extern const struct type type_gres_flags; /* uint8_t */
/* The SLURM_GPUS* variables that repeat a request. */
void gres_request_vars(struct strs *vars, const struct spec *spec);
