// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"
#include "result.h"
#include "stack.h"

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

	do
		if (kp_frame_has_means(frame, means) && frame->context == context &&
		    !(frame->flags & KP_FRAME_OVER))
			return frame;
	while (!(frame--->flags & KP_FRAME_BOUNDARY));
	return NULL;
}

/*
 * The frames above @last hold return addresses, and so must stay. This sends the exit of the
 * call just above to the slow path, where kp_event_steer() then finds @last on top.
 */
static void end_later(const struct kp_task *task, struct kp_frame *last)
{
	struct kp_frame *frame;

	for (frame = kp_frame_first(last); frame <= last; frame++)
		frame->flags |= KP_FRAME_OVER;
	while (frame < task->top && (frame[1].flags & KP_FRAME_TWIN))
		frame++;
	frame->flags |= KP_FRAME_SLOW;
}

/*
 * The item whose last frame is @last has ended. It is not on top if the function whose
 * entry has shown that is hooked too.
 */
void kp_deferred_end(struct kp_cpu *cpu, struct kp_frame *last, u64 now)
{
	if (last == cpu->task->top)
		kp_stack_leave(cpu, last, 0, KP_NO_RESULT, now);
	else
		end_later(cpu->task, last);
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

/* No profile follows any more, so nothing will tell when the items that are running end. */
void kp_deferred_end_all(struct kp_core *core)
{
	struct kp_frame *frame;
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, &core->tasks) {
		if (!task->id.key)
			continue;
		while (kp_frame_is_deferred(task->top))
			kp_stack_drop_top(core->cpus[0], task);
		for (frame = task->top; frame != task->base; frame--)
			if (kp_frame_is_deferred(frame) && !(frame->flags & KP_FRAME_OVER))
				end_later(task, frame);
	}
}
