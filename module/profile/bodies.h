/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the function that an address is in, so that a return address can name a caller. */
#ifndef KP_PROFILE_BODIES_H
#define KP_PROFILE_BODIES_H

#include <linux/types.h>

struct kp_profile;

/*
 * For a profile that rotates, after functions have been added to it. Sleeps. If memory is
 * short, the old index stays, and fewer callers are known.
 */
void kp_profile_index_bodies(struct kp_profile *profile);

/* Only while no hook can use the index. */
void kp_profile_forget_bodies(struct kp_profile *profile);

/* The selected function that holds @address, or NULL. In a slow event. */
struct kp_func *kp_bodies_find(const struct kp_profile *profile, unsigned long address);

#endif
