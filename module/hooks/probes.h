/* SPDX-License-Identifier: GPL-2.0 */
/* The back ends, and what the two portable ones share. */
#ifndef PM_HOOKS_PROBES_H
#define PM_HOOKS_PROBES_H

#include "../compat.h"
#include "backend.h"

extern const struct pm_backend pm_ftrace_backend;
extern const struct pm_backend pm_fprobe_backend;
extern const struct pm_backend pm_kretprobe_backend;

/* While pinned, the kernel refuses kernel.ftrace_enabled=0. Neither nests. */
int pm_probes_pin_ftrace(struct pm_error *err);
void pm_probes_unpin_ftrace(void);

/* What the kernel allocates for a pool of @count open calls, each of @size. */
size_t pm_probes_pool_bytes(size_t count, size_t size);

#endif
