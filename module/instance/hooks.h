/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the back end hooking the functions that any instance wants, which are the catalog's
 * entries with a bit in &kp_entry.wanted_by. All but kp_hooks_count() need &kp_control.lock.
 */
#ifndef KP_INSTANCE_HOOKS_H
#define KP_INSTANCE_HOOKS_H

#include "lib/error.h"

int kp_hooks_update(struct kp_error *err);
void kp_hooks_stop(void);

/* Call it when an entry that was hooked has left the catalog. */
void kp_hooks_note_departure(void);

/* How many functions are hooked. */
u32 kp_hooks_count(void);

#endif
