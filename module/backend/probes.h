/* SPDX-License-Identifier: GPL-2.0 */
/* The back ends, and what the two portable ones share. */
#ifndef KP_BACKEND_PROBES_H
#define KP_BACKEND_PROBES_H

#include "engine/backend.h"
#include "kcompat/compat.h"

extern const struct kp_backend kp_ftrace_backend;
extern const struct kp_backend kp_fprobe_backend;
extern const struct kp_backend kp_kretprobe_backend;

/* While pinned, the kernel refuses kernel.ftrace_enabled=0. Neither nests. */
int kp_probes_pin_ftrace(struct kp_error *err);
void kp_probes_unpin_ftrace(void);

/* What the kernel allocates for a pool of @count open calls, each of @size. */
size_t kp_probes_pool_bytes(size_t count, size_t size);

#endif
