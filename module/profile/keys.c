// SPDX-License-Identifier: GPL-2.0
#include "deferred.h"
#include "keys.h"
#include "profile.h"
#include "result.h"

#define ROOT_KEY 1UL

/* Of the profiles that cover @task, those that have a frame below @frame. */
static u8 open_below(const struct kp_task *task, const struct kp_frame *frame)
{
	u8 open = 0, covered = kp_keys_covered(task);

	while (frame != task->base && open != covered)
		open |= BIT(kp_frame_index(--frame)) & covered;
	return open;
}

/* The key that the first call of a task or an interrupt is found under. */
static struct kp_tally *root_key(const struct kp_task *task, const struct kp_frame *boundary)
{
	return (struct kp_tally *)(ROOT_KEY | kp_frame_level(boundary) << 1 |
				   kp_keys_covered(task) << 8 | open_below(task, boundary) << 16);
}

void kp_keys_mark(const struct kp_task *task, struct kp_frame *marker)
{
	marker->tally = root_key(task, marker);
}

void kp_keys_renew(struct kp_task *task, u64 keys)
{
	struct kp_frame *frame;

	task->keys = keys;
	for (frame = task->base; frame <= task->top; frame++) {
		if (kp_frame_is_call(frame)) {
			frame->tally = NULL;
			frame->flags |= KP_FRAME_SLOW;
		} else {
			kp_keys_mark(task, frame);
		}
	}
}

/* After a migration, frames have tallies of the CPU where they began. */
static bool has_own_key(const struct kp_cpu *cpu, const struct kp_frame *frame)
{
	return !kp_frame_is_call(frame) || (frame->tally && frame->tally->cpu == cpu->id);
}

/* Whether the frame's exit has work that only the slow path does, whenever it is called so. */
static bool always_ends_slowly(const struct kp_cpu *cpu, struct kp_frame *frame)
{
	unsigned int index = kp_frame_index(frame);
	const struct kp_func *func = frame->node->func;
	struct kp_frame *caller;

	if (!func || !func->selected || kp_func_is_region(func) || (cpu->core->counting & BIT(index)) ||
	    (frame->flags & (KP_FRAME_BOUNDARY | KP_FRAME_OUTSIDE | KP_FRAME_TRACED)))
		return true;
	if (func->paired || ((cpu->core->checking & BIT(index)) && kp_result_is_narrow(func->result)))
		return true;
	caller = kp_frame_caller(frame);
	if (kp_is_outside(cpu->core, index, caller))
		return true;
	/* In an interrupt, a profile's only open call adds to the task's time not running. */
	return !caller && frame->node->level != KP_LEVEL_TASK &&
	       !(open_below(cpu->task, frame) & BIT(index));
}

/*
 * Whether an entry of the same function from the same place would now push just the
 * frames from @first to @last. If so, @unserved gets the profiles that have the
 * function but would find the call out of scope.
 */
static bool can_repeat(const struct kp_cpu *cpu, struct kp_frame *first, struct kp_frame *last,
		       u8 *unserved)
{
	const struct kp_core *core = cpu->core;
	u8 served = 0, covered = kp_scope_at(core, first - 1, kp_keys_covered(cpu->task));
	const struct kp_func *func;
	struct kp_frame *frame;
	unsigned int index;

	for (frame = first; frame <= last; frame++) {
		if (always_ends_slowly(cpu, frame) || !frame->node->func->ip)
			return false;
		/* engine/split.c serves no twins. */
		if (frame->node->func->split && first != last)
			return false;
		/* Only the trampoline logs quickly, and only the plainest calls. */
		if ((frame->flags & KP_FRAME_LOGGED) && (first != last || frame->node->func->split))
			return false;
		served |= BIT(kp_frame_index(frame));
	}
	*unserved = 0;
	kp_for_each_index(index, core->running & ~served) {
		func = kp_selected_func(core, index, first->node->func->ip);
		if (!func)
			continue;
		if ((covered & BIT(index)) &&
		    (func->under || !kp_is_outside(core, index, kp_frame_of(first - 1, index))))
			return false;
		*unserved |= BIT(index);
	}
	return !(served & ~covered);
}

/* Where the exit of @frame, which is no boundary, adds its CPU time. */
static s64 *credit_of(const struct kp_task *task, struct kp_frame *frame)
{
	struct kp_frame *caller = kp_frame_caller(frame);

	if (caller)
		return &caller->children;
	if (frame->node->level == KP_LEVEL_TASK)
		return &kp_stack_of(task->base)->cpu[kp_frame_index(frame)];
	if (kp_frame_follows_marker(frame))
		return &frame[-1].children;
	/* The boundary takes an interrupt's time as a whole. This word is unused in a fast call. */
	return &frame->not_running[0];
}

/* Readies the tallies of a call's frames for the fast path, if their distances fit. */
static void open_to_fast_path(const struct kp_task *task, struct kp_frame *first,
			      struct kp_frame *last, u8 unserved)
{
	struct kp_frame *frame;
	long credit;

	for (frame = first; frame <= last; frame++) {
		credit = credit_of(task, frame) - (s64 *)frame;
		if (credit < S16_MIN)
			return;
		frame->tally->credit = credit;
		frame->tally->key.twin = frame < last ? frame[1].tally : NULL;
	}
	first->tally->unserved = unserved;
	first->tally->exit = first->node->exit | (first == last ? 0 : KP_TALLY_TWINS) |
			     (first->flags & KP_FRAME_LOGGED ? KP_TALLY_LOGGED : 0);
}

/* Under what the tally of a call that can be repeated is filed. */
static unsigned long fast_key(const struct kp_node *node)
{
	return kp_tally_ip(node->has_value ? (unsigned long)node->value : node->func->ip);
}

/*
 * Readies what the trampoline finds first for a call of a split function: the tally of the
 * node with no value, which is beside that of @frame or is its own.
 */
static void open_split(struct kp_cpu *cpu, struct kp_shard *shard, struct kp_frame *frame, u8 unserved)
{
	struct kp_node *node = frame->node;
	struct kp_tally *plain;

	node = kp_tree_child(&cpu->core->profiles[node->index]->tree, node->parent, node->func);
	plain = node ? kp_shard_take_tally(shard, frame->tally->key.parent, fast_key(node), node) : NULL;
	if (!plain)
		return;
	plain->unserved = unserved;
	plain->exit = node->exit | KP_TALLY_SPLIT;
	if (plain != frame->tally)
		open_to_fast_path(cpu->task, frame, frame, unserved);
}

static void attach_call(struct kp_cpu *cpu, struct kp_shard *shard, struct kp_frame *first,
			struct kp_frame *last)
{
	struct kp_tally *key = first[-1].tally;
	struct kp_frame *frame;
	u8 unserved;
	bool fast;

	if (first->flags & KP_FRAME_BOUNDARY)
		key = root_key(cpu->task, first);
	fast = key && can_repeat(cpu, first, last, &unserved);
	for (frame = first; frame <= last; frame++) {
		unsigned long ip = fast && frame == first ? fast_key(frame->node) :
							    (unsigned long)frame->node;

		if (frame->flags & KP_FRAME_SPILLED)
			key = NULL;
		key = key ? kp_shard_take_tally(shard, key, ip, frame->node) : NULL;
		frame->tally = key;
	}
	if (fast && key && !first->tally->exit) {
		if (first->node->func->split)
			open_split(cpu, shard, first, unserved);
		else
			open_to_fast_path(cpu->task, first, last, unserved);
	}
	if (!key || !fast || !first->tally->exit || (first->tally->exit & KP_TALLY_SPLIT))
		last->flags |= KP_FRAME_SLOW;
}

/*
 * Gives the top frame, and any below it that lack one, a tally of this CPU's. Returns
 * whether the top frame has one now. If not, it is flagged for the slow path.
 */
bool kp_keys_attach(struct kp_cpu *cpu)
{
	/* Pairs with give_shard(). */
	struct kp_shard *shard = cpu->offline ? NULL : smp_load_acquire(&cpu->shard);
	struct kp_frame *last, *first, *top = cpu->task->top;

	if (unlikely(!shard)) {
		top->flags |= KP_FRAME_SLOW;
		return false;
	}
	if (has_own_key(cpu, top))
		return true;
	first = kp_frame_first(top);
	while (!(first->flags & KP_FRAME_BOUNDARY) && !has_own_key(cpu, first - 1))
		first = kp_frame_first(first - 1);
	for (; first <= top; first = last + 1) {
		for (last = first; last < top && (last[1].flags & KP_FRAME_TWIN); last++)
			;
		attach_call(cpu, shard, first, last);
	}
	return top->tally;
}
