// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"
#include "tree.h"

u8 kp_deferred_scope(const struct kp_core *core, const struct kp_frame *top, u8 covered)
{
	const struct kp_frame *frame = top;
	u8 scope = covered;

	if (!kp_core_picky(core))
		return covered;
	if (kp_frame_level(top) != KP_LEVEL_TASK)
		scope &= ~kp_core_picky(core);
	do
		scope |= frame->node->deferred << kp_frame_index(frame);
	while (!(frame--->flags & KP_FRAME_BOUNDARY));
	return scope;
}

/* The last frame of the innermost item of @means that is running in @context, or NULL. */
struct kp_frame *kp_deferred_find(const struct kp_task *task, enum kp_means means, u32 context)
{
	struct kp_frame *frame = task->top;

	do {
		if (kp_frame_has_means(frame, means) && frame->context == context &&
		    !(frame->flags & KP_FRAME_OVER))
			return frame;
	} while (!(frame--->flags & KP_FRAME_BOUNDARY));
	return NULL;
}

/* If the call of @frame is followed work or lies in some, notes in @call who deferred that and when. */
void kp_deferred_describe(const struct kp_frame *frame, struct kp_slow_call *call)
{
	unsigned int index = kp_frame_index(frame);

	while (!frame->node->deferred || kp_frame_index(frame) != index)
		if (frame--->flags & KP_FRAME_BOUNDARY)
			return;
	call->deferred = frame->ret;
	call->submitter = frame->slot & (BIT(KP_DEFERRED_PID_BITS) - 1);
}

/* Work is traced if a traced function is on the way to its @node. */
bool kp_deferred_is_traced(const struct kp_node *node)
{
	while (node->func && !node->func->traced)
		node = kp_node_above(node);
	return node->func;
}
