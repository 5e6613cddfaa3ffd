/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses the calls that a profile times when its "timing" is not "all", and adds those up.
 * Documentation/design.rst explains the method. The rules of stack.h apply.
 */
#ifndef KP_PROFILE_ROTATION_H
#define KP_PROFILE_ROTATION_H

#include "core.h"

/**
 * struct kp_choice - What is to become of a call.
 * @node: Its path, or NULL if no node is free.
 * @weight: See &struct kp_frame.
 * @role: Likewise.
 */
struct kp_choice {
	struct kp_node *node;
	u16 weight;
	enum kp_role role;
};

/*
 * For a call of @func from @site, under @caller (or NULL) whose path is @parent. Returns false if
 * it needs no frame, and has been counted.
 */
bool kp_rotation_choose(struct kp_cpu *cpu, struct kp_func *func, unsigned long site,
			const struct kp_frame *caller, struct kp_node *parent, u64 now,
			struct kp_choice *choice);

/*
 * For a @frame with a role, as it ends. Returns how many calls it stands for in its function's
 * histogram. A frame of KP_ROLE_EXACT is to be added to its path as well, like any other.
 */
u32 kp_rotation_end(struct kp_cpu *cpu, struct kp_frame *frame, s64 wall, s64 total, u64 now);

/* Whether all that @caller (or NULL) calls is to be timed. */
static inline bool kp_is_in_burst(const struct kp_task *task, const struct kp_frame *caller)
{
	return caller && caller->role == KP_ROLE_BURST && task->burst_left;
}

#endif
