// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"
#include "deferred_end.h"
#include "result.h"
#include "stack.h"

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
