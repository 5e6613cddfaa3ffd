/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives frames their tallies. The rules of stack.h apply.
 *
 * A tally is found under the key of the frame below, which is that frame's own tally.
 * So a key stands for the whole stack up to there, with the frames of all profiles, and
 * decides which profiles want a callee and where their callers' frames are. The base
 * and the markers have odd numbers for keys, which also say which profiles cover the task.
 *
 * The tally of a call that the fast path may repeat is filed under the function's
 * address. Any other is filed under its node, where the fast path never looks.
 */
#ifndef KP_PROFILE_KEYS_H
#define KP_PROFILE_KEYS_H

#include "core.h"

void kp_keys_renew(struct kp_task *task, u64 keys);
void kp_keys_mark(const struct kp_task *task, struct kp_frame *marker);
bool kp_keys_attach(struct kp_cpu *cpu);

/*
 * Begins every slow event of cpu->task, which the profiles in @covered cover. After
 * shards have been retired, no frame's tally may be touched until this has run. Returns
 * whether the keys had to be made anew.
 */
static __always_inline bool kp_keys_check(struct kp_cpu *cpu, u8 covered)
{
	u64 keys = cpu->core->serial << KP_PROFILES | covered;

	if (likely(cpu->task->keys == keys))
		return false;
	kp_keys_renew(cpu->task, keys);
	return true;
}

/* The profiles that covered @task at its last kp_keys_check(). */
static inline u8 kp_keys_covered(const struct kp_task *task)
{
	return task->keys;
}

#endif
