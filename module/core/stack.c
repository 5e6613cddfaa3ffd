// SPDX-License-Identifier: GPL-2.0
#include <linux/thread_info.h>

#include "away.h"
#include "fast.h"
#include "recording.h"
#include "slow.h"
#include "stack.h"

static bool on_task_stack(const struct pm_task *task, unsigned long slot)
{
	return slot - task->id.stack < THREAD_SIZE;
}

/* Excludes @cost ticks from all open calls. */
static void add_overhead(struct pm_cpu *cpu, s64 cost, u64 now)
{
	cpu->task->overhead += cost;
	if (unlikely(cpu->halted))
		pm_away_settle(cpu, now);
}

/* Pops the top frame, handing its time away to the one below. */
static struct pm_frame *pop(struct pm_task *task)
{
	struct pm_frame *frame = task->top, *below = frame - 1;
	int why;

	WRITE_ONCE(task->top, below);
	task->markers -= !pm_frame_is_call(frame);
	if (frame->flags & PM_FRAME_AWAY)
		for (why = 0; why < PM_AWAYS; why++)
			pm_frame_charge(below, why, frame->away[why]);
	return below;
}

static void credit(struct pm_frame *below, const struct pm_frame *frame, s64 cpu_time)
{
	if (frame->flags & PM_FRAME_BOUNDARY)
		pm_frame_charge(below, pm_level_away(pm_frame_level(frame)), cpu_time);
	else
		below->children += cpu_time;
}

/*
 * Pops a frame whose end was not seen. Its callees keep their time, and the
 * rest stays with its caller.
 */
static void drop(struct pm_cpu *cpu, struct pm_task *task, enum pm_loss why)
{
	struct pm_frame *frame = task->top;

	/* pm_away_come_back() is going to look at the frame below instead. */
	if (task->out)
		task->left_children += frame[-1].children;
	credit(pop(task), frame, frame->children);
	task->out &= pm_task_in_call(task);
	if (!pm_frame_is_call(frame))
		return;
	pm_lose(cpu, why);
	task->unwinds += why != PM_LOST_STOPPED;
}

void pm_stack_abandon(struct pm_cpu *cpu, struct pm_task *task, enum pm_loss why)
{
	while (pm_task_in_call(task))
		drop(cpu, task, why);
	task->out = false;
	task->paused = false;
}

/* A frame holds the only copy of a return address, so this needs proof. */
static void drop_returned(struct pm_cpu *cpu, struct pm_task *task, const struct pm_call *call)
{
	while (pm_task_in_call(task)) {
		const struct pm_frame *top = task->top;

		if (!pm_frame_is_call(top) && (top->context & ~call->context))
			drop(cpu, task, PM_LOST_NO_EXIT);
		else if (top->slot < call->floor && on_task_stack(task, top->slot) &&
			 on_task_stack(task, call->slot))
			drop(cpu, task, PM_LOST_NO_EXIT);
		else
			break;
	}
}

/*
 * Only a bit that the caller's frame lacks begins an interrupt. One that has
 * gone does not end it: irq_exit_rcu() clears its bit and then makes calls.
 */
static enum pm_level level_of(const struct pm_frame *top, const struct pm_func *func, u32 context)
{
	u32 raised = context & ~top->context;

	if (raised & NMI_MASK)
		return PM_LEVEL_NMI;
	if (raised & HARDIRQ_MASK)
		return PM_LEVEL_HARDIRQ;
	if (func->level)
		return func->level;
	return raised ? PM_LEVEL_SOFTIRQ : pm_frame_level(top);
}

static bool make_room(struct pm_cpu *cpu, struct pm_task *task)
{
	struct pm_tasks *tasks = &cpu->rec->tasks;
	u32 depth = pm_task_depth(task);

	if (depth >= tasks->max_depth) {
		task->overflows++;
		pm_lose_call(cpu, PM_LOST_DEPTH);
		return false;
	}
	if (depth >= PM_SHALLOW_DEPTH && !task->deep && !pm_task_deepen(tasks, task)) {
		task->overflows++;
		pm_lose_call(cpu, PM_LOST_NO_STACK);
		return false;
	}
	task->deepest = max(task->deepest, task->base + depth + 1);
	return true;
}

static struct pm_frame *fill(struct pm_task *task, struct pm_node *node, u32 context,
			     u8 flags, u64 now)
{
	struct pm_frame *frame = task->top + 1;

	frame->node = node;
	frame->start = pm_task_clock(task, now);
	frame->entered = now;
	frame->children = 0;
	frame->state = 0;
	frame->context = context;
	frame->flags = flags;
	return frame;
}

static void publish(struct pm_task *task, struct pm_frame *frame)
{
	/* Pairs with pm_task_frames(). */
	smp_store_release(&task->top, frame);
}

/* With no node to say whether this is a recursive call, ask the stack. */
static void spill(struct pm_task *task, struct pm_frame *frame, struct pm_func *func,
		  enum pm_level level)
{
	const struct pm_frame *outer = frame;

	frame->func = func;
	frame->level = level;
	/* A reader that sees the flag must see a function. */
	smp_wmb();
	frame->flags |= PM_FRAME_SPILLED;
	while (!(outer->flags & PM_FRAME_BOUNDARY) && --outer != task->base)
		if (pm_frame_func(outer) == func)
			frame->flags |= PM_FRAME_NESTED;
}

static void attach_tally(struct pm_cpu *cpu, struct pm_frame *frame)
{
	/* Pairs with give_shard(). */
	struct pm_shard *shard = smp_load_acquire(&cpu->shard);
	struct pm_tally *tally = shard ? pm_shard_take_tally(shard, frame->node) : NULL;

	/* A task on its way out could return on another CPU without being flagged as away. */
	if (tally && cpu->owner != cpu->leaving)
		frame->tally = tally;
	else
		frame->flags |= PM_FRAME_SLOW;
}

/* Returns the call's frame, or NULL if it is out of scope or counted as lost. */
struct pm_frame *pm_stack_enter(struct pm_cpu *cpu, const struct pm_call *call, u64 now)
{
	struct pm_func *func = pm_funcs_find(&cpu->rec->funcs, call->ip);
	struct pm_tree *tree = &cpu->rec->tree;
	struct pm_task *task = cpu->task;
	struct pm_node *parent, *node = NULL;
	struct pm_frame *frame;
	enum pm_level level;
	enum pm_exit exit;
	u8 flags = 0;

	if (unlikely(!func)) {
		pm_recording_fault(cpu->rec, "a function that was never hooked was entered");
		pm_lose_call(cpu, PM_LOST_UNSEEN);
		return NULL;
	}
	drop_returned(cpu, task, call);

	parent = task->top->node;
	level = level_of(task->top, func, call->context);
	if (level != pm_frame_level(task->top)) {
		parent = &tree->roots[level];
		flags = PM_FRAME_BOUNDARY;
	}
	if (cpu->rec->under && (flags || (task->top->flags & PM_FRAME_OUTSIDE))) {
		if (!READ_ONCE(func->under)) {
			cpu->counts.skipped++;
			return NULL;
		}
		flags |= PM_FRAME_SLOW;
	}
	if (!make_room(cpu, task))
		return NULL;

	if (parent != &tree->roots[PM_ROOT_TRUNCATED])
		node = pm_tree_child(tree, parent, func);
	exit = call->exit ?: func->exit;
	add_overhead(cpu, cpu->costs.call[exit].outer, now);
	frame = fill(task, node ?: &tree->roots[PM_ROOT_TRUNCATED], call->context,
		     flags | (call->exit ? PM_FRAME_SLOW : 0), now);
	frame->slot = call->slot;
	frame->ret = call->ret;
	frame->exit = exit;
	if (node)
		attach_tally(cpu, frame);
	else
		spill(task, frame, func, level);
	pm_note_stack_use(task, call->slot);
	cpu->counts.entered++;
	publish(task, frame);
	return frame;
}

/* A tail call shares its caller's slot and ends first, so search from the top. */
struct pm_frame *pm_stack_find(const struct pm_task *task, unsigned long slot, bool scope)
{
	struct pm_frame *frame;

	for (frame = task->top; frame != task->base; frame--) {
		bool is_scope = pm_frame_exit(frame) == PM_EXIT_SCOPE;

		if (frame->slot == slot && is_scope == scope)
			return frame;
		/* A scope that ends inside a call must not take that call's frame. */
		if (scope && !is_scope)
			break;
	}
	return NULL;
}

static void add_call(struct pm_stat *stat, const struct pm_frame *frame, s64 wall, s64 total,
		     u64 now)
{
	int why;

	stat->min_slow = min(stat->min_slow, total);
	stat->min_wall = min(stat->min_wall, wall);
	stat->max_wall = max(stat->max_wall, wall);
	pm_stat_add_call(stat, total, total - frame->children);
	if (frame->flags & PM_FRAME_NESTED)
		return;
	stat->total += total;
	stat->span += now - frame->entered;
	if (frame->flags & PM_FRAME_AWAY)
		for (why = 0; why < PM_AWAYS; why++)
			stat->away[why] += frame->away[why];
}

static struct pm_spill *spill_of(struct pm_func *func)
{
	if (!READ_ONCE(func->spilled))
		WRITE_ONCE(func->spilled, true);
	return func->spill;
}

/* For a call that has no tally on this CPU. Not inlined, for the sake of the stack. */
static noinline void add_shared_call(struct pm_cpu *cpu, const struct pm_frame *frame, s64 wall,
				     s64 total, u64 now)
{
	const struct pm_frame *caller = frame - 1;
	struct pm_stat one = PM_STAT_BLANK;

	add_call(&one, frame, wall, total, now);
	if (!(frame->flags & PM_FRAME_SPILLED)) {
		pm_stat_share(&frame->node->shared, &one);
		return;
	}
	pm_lose(cpu, PM_LOST_PATHS);
	pm_stat_share(&spill_of(frame->func)->shared, &one);
	if (!(frame->flags & PM_FRAME_BOUNDARY) && pm_frame_is_call(caller))
		atomic64_inc(caller->flags & PM_FRAME_SPILLED ?
			     &spill_of(caller->func)->spilled_children :
			     &caller->node->spilled_children);
}

static void add_shared_bin(struct pm_cpu *cpu, struct pm_func *func, unsigned int bin)
{
	struct pm_shared_histogram *histogram = pm_tree_histogram(&cpu->rec->tree, func);

	if (histogram)
		atomic64_inc(&histogram->bins[bin]);
	else
		pm_lose(cpu, PM_LOST_HISTOGRAM);
}

static void record(struct pm_cpu *cpu, const struct pm_frame *frame, s64 wall, s64 total, u64 now)
{
	unsigned int bin = pm_bucket(pm_ticks_to_shown_ns(&cpu->rec->timebase, wall));
	/* Pairs with give_shard(). */
	struct pm_shard *shard = smp_load_acquire(&cpu->shard);
	struct pm_tally *tally = NULL;
	u64 *count = NULL;

	cpu->task->calls++;
	if (shard && !(frame->flags & (PM_FRAME_SPILLED | PM_FRAME_SHARED)))
		tally = pm_shard_find_tally(shard, frame->node);
	if (likely(tally)) {
		add_call(&tally->stat, frame, wall, total, now);
		count = bin < PM_BLOCK_BINS ? &tally->bins[bin] :
					      pm_shard_bin(shard, frame->node->func, bin);
	} else {
		add_shared_call(cpu, frame, wall, total, now);
	}
	if (likely(count))
		++*count;
	else
		add_shared_bin(cpu, pm_frame_func(frame), bin);
	if (wall >= cpu->rec->slow_ticks)
		pm_slow_add(cpu, frame, wall, total, now);
}

static void end_top_frame(struct pm_cpu *cpu, u64 now)
{
	struct pm_task *task = cpu->task;
	struct pm_frame *frame = task->top;
	s64 wall, total;
	int why;

	wall = pm_task_clock(task, now) - frame->start;
	total = wall;
	if (frame->flags & PM_FRAME_AWAY)
		for (why = 0; why < PM_AWAYS; why++)
			total -= frame->away[why];
	if (pm_frame_is_call(frame))
		record(cpu, frame, wall, total, now);
	credit(pop(task), frame, total);
}

/* Ends the calls that a task has died in. No exit hook runs for them, so none costs anything. */
void pm_stack_end_all(struct pm_cpu *cpu, u64 now)
{
	while (pm_task_in_call(cpu->task))
		end_top_frame(cpu, now);
}

/* Ends @frame. Those above it can no longer return, and are dropped. */
void pm_stack_leave(struct pm_cpu *cpu, struct pm_frame *frame, u64 now)
{
	struct pm_task *task = cpu->task;

	while (task->top != frame)
		drop(cpu, task, PM_LOST_NO_EXIT);

	if (pm_frame_is_call(frame))
		add_overhead(cpu, cpu->costs.call[pm_frame_exit(frame)].inner, now);
	end_top_frame(cpu, now);
}

/*
 * An interrupt's handler begins. Its marker takes the time away from the open
 * calls, whether or not anything in it is hooked.
 */
void pm_stack_mark(struct pm_cpu *cpu, enum pm_level level, u32 context, u64 now)
{
	struct pm_task *task = cpu->task;
	struct pm_frame *frame;

	if (!task || !pm_task_in_call(task) || pm_frame_level(task->top) == level)
		return;
	if (task->markers == PM_FRAMES_EXTRA - 1) {
		pm_lose(cpu, PM_LOST_INTERRUPTS);
		return;
	}
	frame = fill(task, &cpu->rec->tree.roots[level], context,
		     PM_FRAME_MARKER | PM_FRAME_BOUNDARY | PM_FRAME_OUTSIDE, now);
	frame->slot = ULONG_MAX;
	task->markers++;
	publish(task, frame);
}

void pm_stack_unmark(struct pm_cpu *cpu, enum pm_level level, u64 now)
{
	struct pm_task *task = cpu->task;

	if (task && !pm_frame_is_call(task->top) && pm_frame_level(task->top) == level)
		pm_stack_leave(cpu, task->top, now);
}

/* Sorts the open calls into inside and outside after "under" has changed. */
void pm_stack_rescope(struct pm_task *task, bool under)
{
	struct pm_frame *frame;
	bool inside = false;

	for (frame = task->base + 1; frame <= task->top; frame++) {
		if (frame->flags & PM_FRAME_BOUNDARY)
			inside = false;
		if (!pm_frame_is_call(frame))
			continue;
		frame->flags &= ~PM_FRAME_OUTSIDE;
		if (!under || inside)
			continue;
		inside = pm_frame_func(frame)->under;
		frame->flags |= inside ? PM_FRAME_SLOW : PM_FRAME_OUTSIDE;
	}
}

/* Whether only an "under" function would be recorded now. */
bool pm_stack_outside(const struct pm_cpu *cpu)
{
	return cpu->rec->under && (!cpu->task || (cpu->task->top->flags & PM_FRAME_OUTSIDE));
}

/* Whether fast.h may serve cpu->task. It stays so until the next slow event. */
bool pm_stack_may_be_fast(const struct pm_cpu *cpu)
{
	if (!cpu->task || cpu->owner == cpu->leaving || pm_stack_outside(cpu))
		return false;
	/* Pairs with give_shard(). */
	if (!smp_load_acquire(&cpu->shard))
		return false;
	/* Callees of a spilled frame must spill too, which needs the slow path. */
	if (cpu->task->top->flags & PM_FRAME_SPILLED)
		return false;
	return !cpu->halted || pm_frame_level(cpu->task->top) != PM_LEVEL_TASK;
}
