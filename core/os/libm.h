/* core/os/libm.h - the functions of libm that we and the static libraries call
 * are reached through dlopen(), at their first use. Loading it at every start
 * would take a tenth of an sbatch's time.
 */
#pragma once

/* For a daemon, whose C library may be upgraded before that use, and for Lua's
 * C modules, which count on their host to have it. */
void libm_load(void);
