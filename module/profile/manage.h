/* SPDX-License-Identifier: GPL-2.0 */
/* Makes, starts, stops and frees profiles. The caller serialises all of these. */
#ifndef KP_PROFILE_MANAGE_H
#define KP_PROFILE_MANAGE_H

#include "profile.h"

/* These sleep. */
struct kp_profile *kp_profile_create(struct kp_core *core, unsigned int index);
struct kp_func *kp_profile_get_func(struct kp_profile *profile, const char *name,
				    const char *module, unsigned int instance);
int kp_profile_add_func(struct kp_profile *profile, struct kp_func *func, unsigned long ip);

/* These sleep, and need a profile that is stopped and has just been reset. Keep snapshots out. */
void kp_profile_shrink(struct kp_profile *profile);
void kp_profile_destroy(struct kp_profile *profile);

/* Only while frozen. Retire the shards in the same freeze. */
void kp_profile_start(struct kp_profile *profile, bool under);
void kp_profile_stop(struct kp_profile *profile);

/* Only while frozen. */
void kp_profile_set_slow(struct kp_profile *profile, u64 ns);

/* In ticks. A call this long leaves by the slow path, whatever its profile. */
s64 kp_longest_fast_call(const struct kp_core *core);

#endif
