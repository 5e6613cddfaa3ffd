// SPDX-License-Identifier: GPL-2.0
#include <linux/thread_info.h>

#include "fast.h"
#include "profile.h"
#include "slow.h"
#include "stack.h"
#include "switch.h"

static bool on_task_stack(const struct kp_task *task, unsigned long slot)
{
	return slot - task->id.stack < THREAD_SIZE;
}

/* Excludes @cost ticks from all open calls. */
static void add_overhead(struct kp_cpu *cpu, s64 cost, u64 now)
{
	cpu->task->overhead += cost;
	if (unlikely(cpu->halted))
		kp_switch_settle(cpu, now);
}

/* Pops the top frame, handing its time away to the one below. */
static struct kp_frame *pop(struct kp_task *task)
{
	struct kp_frame *frame = task->top, *below = frame - 1;
	int why;

	WRITE_ONCE(task->top, below);
	task->markers -= !kp_frame_is_call(frame);
	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			kp_frame_charge(below, why, frame->not_running[why]);
	return below;
}

static void credit(struct kp_frame *below, const struct kp_frame *frame, s64 cpu_time)
{
	if (frame->flags & KP_FRAME_BOUNDARY)
		kp_frame_charge(below, kp_level_cause(kp_frame_level(frame)), cpu_time);
	else
		below->children += cpu_time;
}

/*
 * Pops a frame whose end was not seen. Its callees keep their time, and the
 * rest stays with its caller.
 */
static void drop(struct kp_cpu *cpu, struct kp_task *task, enum kp_loss why)
{
	struct kp_frame *frame = task->top;

	/* kp_switch_come_back() is going to look at the frame below instead. */
	if (task->out)
		task->left_children += frame[-1].children;
	credit(pop(task), frame, frame->children);
	task->out &= kp_task_in_call(task);
	if (!kp_frame_is_call(frame))
		return;
	kp_lose(cpu, why);
	task->unwinds += why != KP_LOST_STOPPED;
}

void kp_stack_abandon(struct kp_cpu *cpu, struct kp_task *task, enum kp_loss why)
{
	while (kp_task_in_call(task))
		drop(cpu, task, why);
	task->out = false;
	task->paused = false;
}

/* A frame holds the only copy of a return address, so this needs proof. */
static void drop_returned(struct kp_cpu *cpu, struct kp_task *task, const struct kp_call *call)
{
	while (kp_task_in_call(task)) {
		const struct kp_frame *top = task->top;

		if (!kp_frame_is_call(top) && (top->context & ~call->context))
			drop(cpu, task, KP_LOST_NO_EXIT);
		else if (top->slot < call->floor && on_task_stack(task, top->slot) &&
			 on_task_stack(task, call->slot))
			drop(cpu, task, KP_LOST_NO_EXIT);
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

static bool make_room(struct kp_cpu *cpu, struct kp_task *task)
{
	struct kp_tasks *tasks = &cpu->profile->tasks;
	u32 depth = kp_task_depth(task);

	if (depth >= tasks->max_depth) {
		task->overflows++;
		kp_lose_call(cpu, KP_LOST_DEPTH);
		return false;
	}
	if (depth >= KP_SHALLOW_DEPTH && !task->deep && !kp_task_deepen(tasks, task)) {
		task->overflows++;
		kp_lose_call(cpu, KP_LOST_NO_STACK);
		return false;
	}
	task->deepest = max(task->deepest, task->base + depth + 1);
	return true;
}

static struct kp_frame *fill(struct kp_task *task, struct kp_node *node, u32 context,
			     u8 flags, u64 now)
{
	struct kp_frame *frame = task->top + 1;

	frame->node = node;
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
static void spill(struct kp_task *task, struct kp_frame *frame, struct kp_func *func,
		  enum kp_level level)
{
	const struct kp_frame *outer = frame;

	frame->func = func;
	frame->level = level;
	/* A reader that sees the flag must see a function. */
	smp_wmb();
	frame->flags |= KP_FRAME_SPILLED;
	while (!(outer->flags & KP_FRAME_BOUNDARY) && --outer != task->base)
		if (kp_frame_func(outer) == func)
			frame->flags |= KP_FRAME_NESTED;
}

static void attach_tally(struct kp_cpu *cpu, struct kp_frame *frame)
{
	/* Pairs with give_shard(). */
	struct kp_shard *shard = smp_load_acquire(&cpu->shard);
	struct kp_tally *tally = shard ? kp_shard_take_tally(shard, frame->node) : NULL;

	/* A task on its way out could return on another CPU without being flagged as away. */
	if (tally && cpu->owner != cpu->leaving)
		frame->tally = tally;
	else
		frame->flags |= KP_FRAME_SLOW;
}

/* Returns the call's frame, or NULL if it is out of scope or counted as lost. */
struct kp_frame *kp_stack_enter(struct kp_cpu *cpu, const struct kp_call *call, u64 now)
{
	struct kp_func *func = kp_funcs_find(&cpu->profile->funcs, call->ip);
	struct kp_tree *tree = &cpu->profile->tree;
	struct kp_task *task = cpu->task;
	struct kp_node *parent, *node = NULL;
	struct kp_frame *frame;
	enum kp_level level;
	enum kp_exit exit;
	u8 flags = 0;

	if (unlikely(!func)) {
		kp_profile_fault(cpu->profile, "a function that was never hooked was entered");
		kp_lose_call(cpu, KP_LOST_UNSEEN);
		return NULL;
	}
	drop_returned(cpu, task, call);

	parent = task->top->node;
	level = level_of(task->top, func, call->context);
	if (level != kp_frame_level(task->top)) {
		parent = &tree->roots[level];
		flags = KP_FRAME_BOUNDARY;
	}
	if (cpu->profile->under && (flags || (task->top->flags & KP_FRAME_OUTSIDE))) {
		if (!READ_ONCE(func->under)) {
			cpu->counts.skipped++;
			return NULL;
		}
		flags |= KP_FRAME_SLOW;
	}
	if (!make_room(cpu, task))
		return NULL;

	if (parent != &tree->roots[KP_ROOT_TRUNCATED])
		node = kp_tree_child(tree, parent, func);
	exit = call->exit ?: func->exit;
	add_overhead(cpu, cpu->costs.call[exit].outer, now);
	frame = fill(task, node ?: &tree->roots[KP_ROOT_TRUNCATED], call->context,
		     flags | (call->exit ? KP_FRAME_SLOW : 0), now);
	frame->slot = call->slot;
	frame->ret = call->ret;
	frame->exit = exit;
	if (node)
		attach_tally(cpu, frame);
	else
		spill(task, frame, func, level);
	kp_note_stack_use(task, call->slot);
	cpu->counts.entered++;
	publish(task, frame);
	return frame;
}

/* A tail call shares its caller's slot and ends first, so search from the top. */
struct kp_frame *kp_stack_find(const struct kp_task *task, unsigned long slot, bool scope)
{
	struct kp_frame *frame;

	for (frame = task->top; frame != task->base; frame--) {
		bool is_scope = kp_frame_exit(frame) == KP_EXIT_REGION;

		if (frame->slot == slot && is_scope == scope)
			return frame;
		/* A scope that ends inside a call must not take that call's frame. */
		if (scope && !is_scope)
			break;
	}
	return NULL;
}

static void add_call(struct kp_stat *stat, const struct kp_frame *frame, s64 wall, s64 total,
		     u64 now)
{
	int why;

	stat->min_slow = min(stat->min_slow, total);
	stat->min_wall = min(stat->min_wall, wall);
	stat->max_wall = max(stat->max_wall, wall);
	kp_stat_add_call(stat, total, total - frame->children);
	if (frame->flags & KP_FRAME_NESTED)
		return;
	stat->total += total;
	stat->span += now - frame->entered;
	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			stat->not_running[why] += frame->not_running[why];
}

static struct kp_spill *spill_of(struct kp_func *func)
{
	if (!READ_ONCE(func->spilled))
		WRITE_ONCE(func->spilled, true);
	return func->spill;
}

/* For a call that has no tally on this CPU. Not inlined, for the sake of the stack. */
static noinline void add_shared_call(struct kp_cpu *cpu, const struct kp_frame *frame, s64 wall,
				     s64 total, u64 now)
{
	const struct kp_frame *caller = frame - 1;
	struct kp_stat one = KP_STAT_BLANK;

	add_call(&one, frame, wall, total, now);
	if (!(frame->flags & KP_FRAME_SPILLED)) {
		kp_stat_share(&frame->node->shared, &one);
		return;
	}
	kp_lose(cpu, KP_LOST_PATHS);
	kp_stat_share(&spill_of(frame->func)->shared, &one);
	if (!(frame->flags & KP_FRAME_BOUNDARY) && kp_frame_is_call(caller))
		atomic64_inc(caller->flags & KP_FRAME_SPILLED ?
			     &spill_of(caller->func)->spilled_children :
			     &caller->node->spilled_children);
}

static void add_shared_bin(struct kp_cpu *cpu, struct kp_func *func, unsigned int bin)
{
	struct kp_shared_histogram *histogram = kp_tree_histogram(&cpu->profile->tree, func);

	if (histogram)
		atomic64_inc(&histogram->bins[bin]);
	else
		kp_lose(cpu, KP_LOST_HISTOGRAM);
}

static void record(struct kp_cpu *cpu, const struct kp_frame *frame, s64 wall, s64 total, u64 now)
{
	unsigned int bin = kp_bin(kp_ticks_to_shown_ns(&cpu->profile->timebase, wall));
	/* Pairs with give_shard(). */
	struct kp_shard *shard = smp_load_acquire(&cpu->shard);
	struct kp_tally *tally = NULL;
	u64 *count = NULL;

	cpu->task->calls++;
	if (shard && !(frame->flags & (KP_FRAME_SPILLED | KP_FRAME_SHARED)))
		tally = kp_shard_find_tally(shard, frame->node);
	if (likely(tally)) {
		add_call(&tally->stat, frame, wall, total, now);
		count = bin < KP_BLOCK_BINS ? &tally->bins[bin] :
					      kp_shard_bin(shard, frame->node->func, bin);
	} else {
		add_shared_call(cpu, frame, wall, total, now);
	}
	if (likely(count))
		++*count;
	else
		add_shared_bin(cpu, kp_frame_func(frame), bin);
	if (wall >= cpu->profile->slow_ticks)
		kp_slow_add(cpu, frame, wall, total, now);
}

static void end_top_frame(struct kp_cpu *cpu, u64 now)
{
	struct kp_task *task = cpu->task;
	struct kp_frame *frame = task->top;
	s64 wall, total;
	int why;

	wall = kp_task_clock(task, now) - frame->start;
	total = wall;
	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			total -= frame->not_running[why];
	if (kp_frame_is_call(frame))
		record(cpu, frame, wall, total, now);
	credit(pop(task), frame, total);
}

/* Ends the calls that a task has died in. No exit hook runs for them, so none costs anything. */
void kp_stack_end_all(struct kp_cpu *cpu, u64 now)
{
	while (kp_task_in_call(cpu->task))
		end_top_frame(cpu, now);
}

/* Ends @frame. Those above it can no longer return, and are dropped. */
void kp_stack_leave(struct kp_cpu *cpu, struct kp_frame *frame, u64 now)
{
	struct kp_task *task = cpu->task;

	while (task->top != frame)
		drop(cpu, task, KP_LOST_NO_EXIT);

	if (kp_frame_is_call(frame))
		add_overhead(cpu, cpu->costs.call[kp_frame_exit(frame)].inner, now);
	end_top_frame(cpu, now);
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
	if (task->markers == KP_FRAMES_EXTRA - 1) {
		kp_lose(cpu, KP_LOST_INTERRUPTS);
		return;
	}
	frame = fill(task, &cpu->profile->tree.roots[level], context,
		     KP_FRAME_MARKER | KP_FRAME_BOUNDARY | KP_FRAME_OUTSIDE, now);
	frame->slot = ULONG_MAX;
	task->markers++;
	publish(task, frame);
}

void kp_stack_unmark(struct kp_cpu *cpu, enum kp_level level, u64 now)
{
	struct kp_task *task = cpu->task;

	if (task && !kp_frame_is_call(task->top) && kp_frame_level(task->top) == level)
		kp_stack_leave(cpu, task->top, now);
}

/* Sorts the open calls into inside and outside after "under" has changed. */
void kp_stack_rescope(struct kp_task *task, bool under)
{
	struct kp_frame *frame;
	bool inside = false;

	for (frame = task->base + 1; frame <= task->top; frame++) {
		if (frame->flags & KP_FRAME_BOUNDARY)
			inside = false;
		if (!kp_frame_is_call(frame))
			continue;
		frame->flags &= ~KP_FRAME_OUTSIDE;
		if (!under || inside)
			continue;
		inside = kp_frame_func(frame)->under;
		frame->flags |= inside ? KP_FRAME_SLOW : KP_FRAME_OUTSIDE;
	}
}

/* Whether only an "under" function would be recorded now. */
bool kp_stack_outside(const struct kp_cpu *cpu)
{
	return cpu->profile->under && (!cpu->task || (cpu->task->top->flags & KP_FRAME_OUTSIDE));
}

/* Whether fast.h may serve cpu->task. It stays so until the next slow event. */
bool kp_stack_may_be_fast(const struct kp_cpu *cpu)
{
	if (!cpu->task || cpu->owner == cpu->leaving || kp_stack_outside(cpu))
		return false;
	/* Pairs with give_shard(). */
	if (!smp_load_acquire(&cpu->shard))
		return false;
	/* Callees of a spilled frame must spill too, which needs the slow path. */
	if (cpu->task->top->flags & KP_FRAME_SPILLED)
		return false;
	return !cpu->halted || kp_frame_level(cpu->task->top) != KP_LEVEL_TASK;
}
