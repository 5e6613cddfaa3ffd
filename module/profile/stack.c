// SPDX-License-Identifier: GPL-2.0
#include <linux/thread_info.h>

#include "account.h"
#include "capture.h"
#include "deferred.h"
#include "keys.h"
#include "pair.h"
#include "profile.h"
#include "recorder.h"
#include "rotation.h"
#include "stack.h"

static bool on_task_stack(const struct kp_task *task, unsigned long slot)
{
	return slot - task->id.stack < THREAD_SIZE;
}

/*
 * Excludes @cost ticks from all open calls. While the CPU is halted, that time has
 * been charged as sleep already (see settle_halt() in switch.c), so it leaves the sleep.
 */
static void add_overhead(struct kp_cpu *cpu, s64 cost)
{
	struct kp_task *task = cpu->task;

	task->overhead += cost;
	if (likely(!cpu->halted))
		return;
	if (kp_task_in_call(task) && kp_frame_level(task->top) == KP_LEVEL_TASK)
		kp_frame_charge(task->top, KP_CAUSE_SLEEP, -cost);
	task->settled -= cost;
}

/* Gives a frame back to its profile. The outermost one hands its times to the task. */
static void leave_part(struct kp_task *task, struct kp_frame *frame, s64 cpu_time)
{
	unsigned int why, index = kp_frame_index(frame);
	struct kp_frame *caller = kp_frame_caller(frame);
	struct kp_part *part = &task->parts[index];
	enum kp_level level = kp_frame_level(frame);

	if (caller)
		caller->children += cpu_time;
	else if (level == KP_LEVEL_TASK)
		kp_stack_of(task->base)->cpu[index] += cpu_time;
	else if (kp_frame_follows_marker(frame))
		frame[-1].children += cpu_time;

	task->passes[index].room++;
	if (kp_task_depth(task, index))
		return;
	for (why = 0; why < KP_CAUSES; why++)
		part->not_running[why] += kp_frame_not_running(frame, why);
	if (level != KP_LEVEL_TASK)
		part->not_running[kp_level_cause(level)] += cpu_time;
}

/* Pops the top frame, which had @cpu_time, and hands its time not running to the one below. */
static void pop(struct kp_task *task, s64 cpu_time)
{
	struct kp_frame *frame = task->top, *below = frame - 1;
	int why;

	WRITE_ONCE(task->top, below);
	if (kp_frame_index(frame) != KP_NO_PROFILE)
		leave_part(task, frame, cpu_time);
	else if (kp_frame_is_call(frame))
		task->reserved--;
	else
		task->markers--;

	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			kp_frame_charge(below, why, frame->not_running[why]);
	if (frame->flags & KP_FRAME_BOUNDARY)
		kp_frame_charge(below, kp_level_cause(kp_frame_level(frame)), cpu_time);

	if (likely(!task->out))
		return;
	/* A call that the task made on its way out ran, and is no part of its absence. */
	if (below == task->left_top)
		task->left += cpu_time;
	task->left_top = min(task->left_top, below);
	task->out = kp_task_in_call(task);
}

/*
 * Pops a frame whose end was not seen. Its callees keep their time, and the
 * rest stays with its caller.
 */
void kp_stack_drop_top(struct kp_cpu *cpu, struct kp_task *task)
{
	struct kp_frame *frame = task->top;
	unsigned int index = kp_frame_index(frame);

	if (unlikely(frame->flags & KP_FRAME_RECORDED))
		kp_recorder_drop(task, frame);
	pop(task, frame->children);
	if (index == KP_NO_PROFILE)
		return;
	kp_lose(&cpu->shares[index], KP_LOST_NO_EXIT);
	task->parts[index].unwinds++;
	task->parts[index].overhead += cpu->core->costs.call[kp_frame_exit(frame)].outer;
}

void kp_stack_drop_all(struct kp_cpu *cpu, struct kp_task *task)
{
	while (kp_task_in_call(task))
		kp_stack_drop_top(cpu, task);
	task->paused = false;
}

/* A frame holds the only copy of a return address, so dropping one needs proof. */
static void drop_returned(struct kp_cpu *cpu, struct kp_task *task, const struct kp_call *call)
{
	while (kp_task_in_call(task)) {
		const struct kp_frame *top = task->top;

		if (!kp_frame_is_call(top) && (top->context & ~call->context))
			kp_stack_drop_top(cpu, task);
		else if (top->slot < call->floor && on_task_stack(task, top->slot) &&
			 on_task_stack(task, call->slot))
			kp_stack_drop_top(cpu, task);
		else
			break;
	}
}

/*
 * Only a bit that the caller's frame lacks begins an interrupt. One that has
 * gone does not end it: irq_exit_rcu() clears its bit and then makes calls.
 */
static enum kp_level level_of(const struct kp_frame *top, const struct kp_func *func, u32 context)
{
	u32 raised = context & ~top->context;

	if (raised & NMI_MASK)
		return KP_LEVEL_NMI;
	if (raised & HARDIRQ_MASK)
		return KP_LEVEL_HARDIRQ;
	if (func->level)
		return func->level;
	return raised ? KP_LEVEL_SOFTIRQ : kp_frame_level(top);
}

/* Takes a frame for profile @index, or counts the call as lost. This can move the stack. */
static bool make_room(struct kp_cpu *cpu, struct kp_task *task, unsigned int index)
{
	struct kp_tasks *tasks = &cpu->core->tasks;
	struct kp_part *part = &task->parts[index];
	bool too_deep = part->granted == tasks->max_depth;

	if (likely(task->passes[index].room)) {
		task->passes[index].room--;
		return true;
	}
	if (too_deep ||
	    (task->reserved == kp_stack_of(task->base)->capacity && !kp_task_deepen(tasks, task))) {
		part->overflows++;
		kp_lose_call(&cpu->shares[index], too_deep ? KP_LOST_DEPTH : KP_LOST_NO_STACK);
		return false;
	}
	task->reserved++;
	part->granted++;
	part->max_depth = max(part->max_depth, part->granted);
	return true;
}

static struct kp_frame *fill(struct kp_task *task, struct kp_node *node, u32 context,
			     u8 flags, u64 now)
{
	struct kp_frame *frame = task->top + 1;

	frame->node = node;
	frame->tally = NULL;
	frame->start = kp_task_clock(task, now);
	frame->entered = now;
	frame->children = 0;
	frame->state = 0;
	frame->context = context;
	frame->flags = flags;
	return frame;
}

static void publish(struct kp_task *task, struct kp_frame *frame)
{
	/* Pairs with kp_task_frames(). */
	smp_store_release(&task->top, frame);
}

/* With no node to say whether this is a recursive call, ask the stack. */
static void spill(struct kp_frame *frame, struct kp_func *func, enum kp_level level)
{
	struct kp_frame *outer = frame;

	frame->func = func;
	frame->level = level;
	/* A reader that sees the flag must see a function. */
	smp_wmb();
	frame->flags |= KP_FRAME_SPILLED;
	while ((outer = kp_frame_caller(outer)))
		if (kp_frame_func(outer) == func)
			frame->flags |= KP_FRAME_NESTED;
}

/* Finds who wants a call of @ip. For those that do not cover the task, it is out of scope. */
void kp_stack_ask(struct kp_cpu *cpu, unsigned long ip, u8 covered, struct kp_wanted *wanted)
{
	unsigned int index;

	wanted->profiles = 0;
	kp_for_each_index(index, cpu->core->running) {
		wanted->funcs[index] = kp_selected_func(cpu->core, index, ip);
		if (wanted->funcs[index] && (covered & BIT(index)))
			wanted->profiles |= BIT(index);
		else if (wanted->funcs[index])
			cpu->shares[index].counts.skipped++;
	}
}

/*
 * Pushes the frame of @func's profile, which is the call's first unless @flags has
 * KP_FRAME_TWIN. False if the call is out of that profile's scope, only counted, or lost.
 */
static bool push(struct kp_cpu *cpu, const struct kp_call *call, struct kp_func *func,
		 enum kp_level level, u8 flags, u64 now)
{
	struct kp_tree *tree = &cpu->core->profiles[func->index]->tree;
	struct kp_choice choice = {};
	struct kp_task *task = cpu->task;
	struct kp_frame *caller, *frame;
	struct kp_node *parent;
	enum kp_exit exit = call->exit ?: func->exit;

	caller = flags & KP_FRAME_BOUNDARY ? NULL : kp_frame_of(task->top, func->index);
	if ((!caller && level != KP_LEVEL_TASK && (kp_core_picky(cpu->core) & BIT(func->index))) ||
	    (kp_is_outside(cpu->core, func->index, caller) &&
	     !(func->under && kp_conditions_hold(cpu, func, call)))) {
		cpu->shares[func->index].counts.skipped++;
		return false;
	}
	if (unlikely(func->paired) && !kp_pairs_put(cpu, func, call, caller)) {
		cpu->shares[func->index].counts.skipped++;
		return false;
	}
	parent = caller ? caller->node : &tree->roots[level];
	if (unlikely(cpu->core->counting & BIT(func->index)) &&
	    !kp_rotation_choose(cpu, func, call->site, caller, parent, now, &choice))
		return false;
	if (!make_room(cpu, task, func->index))
		return false;

	if (!choice.role && parent != &tree->roots[KP_ROOT_TRUNCATED])
		choice.node = kp_tree_child(tree, parent, func);
	frame = fill(task, choice.node ?: &tree->roots[KP_ROOT_TRUNCATED], call->context, flags, now);
	frame->slot = call->slot;
	frame->ret = call->ret;
	frame->exit = exit;
	frame->role = choice.role;
	frame->weight = choice.weight;
	frame->value = 0;
	if (!choice.node)
		spill(frame, func, level);
	else if (unlikely(func->split))
		kp_split_enter(cpu->core->profiles[func->index], frame, call);
	if (unlikely(func->paired))
		kp_pairs_enter(cpu, frame, call);
	if (unlikely(cpu->core->tracing & BIT(func->index)))
		kp_recorder_enter(cpu, frame, kp_frame_caller(frame));
	/* On any other stack, this is more than the stack's size. */
	task->headroom[func->index] = min(task->headroom[func->index], call->slot - task->id.stack);
	cpu->shares[func->index].counts.entered++;
	publish(task, frame);
	return true;
}

/* kp_keys_attach(), but not for a call that stands for others, which no tally would get. */
static bool attach_if_needed(struct kp_cpu *cpu)
{
	struct kp_frame *top = cpu->task->top;

	if (likely(top->role <= KP_ROLE_EXACT) || (top->flags & KP_FRAME_TWIN))
		return kp_keys_attach(cpu);
	top->flags |= KP_FRAME_SLOW;
	return false;
}

/* Returns the call's first frame, or NULL if it gets none. Its last is the task's top. */
struct kp_frame *kp_stack_enter(struct kp_cpu *cpu, const struct kp_call *call,
				const struct kp_wanted *wanted, u64 now)
{
	const struct kp_func *func = wanted->funcs[__ffs(wanted->profiles)];
	s64 cost = cpu->core->costs.call[call->exit ?: func->exit].outer + call->lead;
	struct kp_task *task = cpu->task;
	enum kp_level level;
	unsigned int index;
	u8 flags;

	/* First, or on a halted CPU the frames that are dropped would keep it as sleep. */
	add_overhead(cpu, cost);
	drop_returned(cpu, task, call);
	level = level_of(task->top, func, call->context);
	flags = level != kp_frame_level(task->top) ? KP_FRAME_BOUNDARY : 0;
	kp_for_each_index(index, wanted->profiles)
		if (push(cpu, call, wanted->funcs[index], level, flags, now))
			flags = KP_FRAME_TWIN;
	if (flags != KP_FRAME_TWIN) {
		/* The caller counts all of a refused call's cost. */
		add_overhead(cpu, -cost);
		return NULL;
	}

	/* Pairs with give_shard(). */
	if (smp_load_acquire(&cpu->shard))
		kp_shard_grow(cpu->shard);
	attach_if_needed(cpu);
	/* A task on its way out could return on another CPU without being flagged for that. */
	if (call->exit || cpu->owner == cpu->leaving)
		task->top->flags |= KP_FRAME_SLOW;
	return kp_frame_first(task->top);
}

/* The level at which @call of @func would run. */
enum kp_level kp_stack_level(struct kp_cpu *cpu, const struct kp_func *func,
			     const struct kp_call *call)
{
	drop_returned(cpu, cpu->task, call);
	return level_of(cpu->task->top, func, call->context);
}

/*
 * Pushes one frame for deferred work, whose @node does not follow from the frames below and has
 * the level that kp_stack_level() gave. Returns false if there is no room.
 */
bool kp_stack_enter_node(struct kp_cpu *cpu, const struct kp_call *call, struct kp_node *node,
			 bool twin, u64 now)
{
	struct kp_task *task = cpu->task;
	u8 flags = twin ? KP_FRAME_TWIN : 0;
	struct kp_frame *frame;

	if (!make_room(cpu, task, node->index))
		return false;
	if (!twin)
		add_overhead(cpu, cpu->core->costs.call[call->exit].outer);
	if (node->level != kp_frame_level(task->top))
		flags = KP_FRAME_BOUNDARY;
	frame = fill(task, node, call->context, flags | KP_FRAME_SLOW, now);
	frame->slot = call->slot;
	frame->ret = call->ret;
	frame->exit = call->exit;
	if (unlikely(cpu->core->tracing & BIT(node->index)))
		kp_recorder_enter(cpu, frame, NULL);
	cpu->shares[node->index].counts.entered++;
	publish(task, frame);
	return true;
}

/* A tail call shares its caller's slot and ends first, so search from the top. */
struct kp_frame *kp_stack_find(const struct kp_task *task, unsigned long slot, bool region)
{
	struct kp_frame *frame;

	for (frame = task->top; frame != task->base; frame--) {
		bool is_region = kp_frame_exit(frame) == KP_EXIT_REGION;

		if (frame->slot == slot && is_region == region)
			return frame;
		/* A region that ends inside a call must not take that call's frame. */
		if (region && !is_region)
			break;
	}
	return NULL;
}

/* With no exit hook, as when its task dies, a call has cost only what its entry did. */
static void end_top_frame(struct kp_cpu *cpu, bool has_tally, bool exit_hook, unsigned long result,
			  u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *frame = task->top;
	s64 wall = kp_task_clock(task, now) - frame->start, total = wall;
	unsigned int why, index = kp_frame_index(frame);

	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			total -= frame->not_running[why];
	if (index != KP_NO_PROFILE) {
		const struct kp_cost *cost = &cpu->core->costs.call[kp_frame_exit(frame)];

		kp_account_call(cpu, frame, has_tally ? frame->tally : NULL, wall, total, now);
		task->parts[index].calls++;
		task->parts[index].overhead += cost->outer + (exit_hook ? cost->inner : 0);
	}
	if (unlikely(cpu->core->tracing)) {
		if (frame->flags & KP_FRAME_RECORDED)
			kp_recorder_leave(cpu, frame, wall, total, result, now);
		if ((frame->flags & KP_FRAME_BOUNDARY) && (frame[-1].flags & KP_FRAME_RECORDED))
			kp_recorder_interrupt(cpu, frame, total);
	}
	pop(task, total);
}

/* Ends the calls that a task has died in. */
void kp_stack_end_all(struct kp_cpu *cpu, u64 now)
{
	while (kp_task_in_call(cpu->task))
		end_top_frame(cpu, kp_keys_attach(cpu), false, KP_NO_RESULT, now);
}

/*
 * Ends the call whose last frame is @frame. Those above it can no longer return, and are
 * dropped. @lead is what the hook cost before it read the clock, beyond &kp_cost.inner.
 */
void kp_stack_leave(struct kp_cpu *cpu, struct kp_frame *frame, s64 lead, unsigned long result,
		    u64 now)
{
	struct kp_frame *first = kp_frame_first(frame);
	struct kp_task *task = cpu->task;
	bool has_tallies;

	add_overhead(cpu, cpu->core->costs.call[kp_frame_exit(frame)].inner + lead);
	while (task->top != frame)
		kp_stack_drop_top(cpu, task);
	has_tallies = attach_if_needed(cpu);
	while (task->top >= first)
		end_top_frame(cpu, has_tallies, true, result, now);
}

/*
 * An interrupt's handler begins. Its marker takes the time away from the open
 * calls, whether or not anything in it is hooked.
 */
void kp_stack_mark(struct kp_cpu *cpu, enum kp_level level, u32 context, u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *frame;

	if (!task || !kp_task_in_call(task) || kp_frame_level(task->top) == level)
		return;
	if (task->markers == KP_MAX_MARKERS) {
		kp_lose_in_each(cpu, kp_keys_covered(task), KP_LOST_INTERRUPTS);
		return;
	}
	frame = fill(task, &cpu->core->roots[level], context, KP_FRAME_MARKER | KP_FRAME_BOUNDARY, now);
	frame->slot = ULONG_MAX;
	kp_keys_mark(task, frame);
	task->markers++;
	publish(task, frame);
}

void kp_stack_unmark(struct kp_cpu *cpu, enum kp_level level, u64 now)
{
	struct kp_task *task = cpu->task;

	if (task && !kp_frame_is_call(task->top) && kp_frame_level(task->top) == level)
		end_top_frame(cpu, false, false, KP_NO_RESULT, now);
}

/* Of the profiles in @covered, those that would record only an "under" function now. */
u8 kp_stack_outside(const struct kp_cpu *cpu, u8 covered)
{
	u8 outside = covered & cpu->core->under;
	unsigned int index;

	if (cpu->task)
		kp_for_each_index(index, outside)
			if (!kp_is_outside(cpu->core, index, kp_frame_of(cpu->task->top, index)))
				outside &= ~BIT(index);
	return outside;
}

/* Whether fast.h may serve cpu->task. It stays so until the next slow event. */
bool kp_stack_may_be_fast(const struct kp_cpu *cpu)
{
	/* Pairs with give_shard(). */
	if (!cpu->task || cpu->owner == cpu->leaving || !smp_load_acquire(&cpu->shard))
		return false;
	return !cpu->halted || kp_frame_level(cpu->task->top) != KP_LEVEL_TASK;
}
