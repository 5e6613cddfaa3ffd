/* SPDX-License-Identifier: GPL-2.0 */
/* The back ends that this kernel can have, and the choice among them. */
#ifndef KP_BACKEND_CHOICE_H
#define KP_BACKEND_CHOICE_H

#include "engine/backend.h"

/* Best first, ended by NULL. */
extern const struct kp_backend *const kp_backends[];

const struct kp_backend *kp_backend_find(const char *name, struct kp_error *err);

/* Calls that the kernel's mechanisms dropped, since the module was loaded. Not during an update. */
u64 kp_backends_missed(void);

#endif
