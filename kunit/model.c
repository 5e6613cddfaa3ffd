// SPDX-License-Identifier: GPL-2.0
#include <linux/thread_info.h>

#include "model.h"

#define RUNNING KP_CAUSES

void model_init(struct model *model, struct rig *rig, u64 seed)
{
	int i;

	memset(model, 0, sizeof(*model));
	model->rig = rig;
	model->seed = seed;
	model->now = rig->now;
	model->free_records = rig->profile->limits.tasks + RIG_CPUS;
	model->free_deep_stacks = atomic_read(&rig->profile->tasks.stacks.spare);
	for (i = 0; i < RIG_CPUS; i++)
		model->tasks[rig->cpus[i].running - rig->tasks].state = MODEL_RUNNING;
}

static struct model_frame *top_of(struct model_task *task)
{
	return task->nr_frames ? &task->frames[task->nr_frames - 1] : NULL;
}

static u32 depth_of(const struct model_task *task)
{
	u32 i, depth = 0;

	for (i = 0; i < task->nr_frames; i++)
		depth += task->frames[i].func != MODEL_MARKER;
	return depth;
}

static int activity_of(struct model_task *task)
{
	if (task->state != MODEL_RUNNING)
		return task->state == MODEL_WAITING ? KP_CAUSE_WAIT : KP_CAUSE_SLEEP;
	return task->halted && top_of(task)->level == KP_LEVEL_TASK ? KP_CAUSE_SLEEP : RUNNING;
}

static void spend(struct model_task *task, int activity, s64 ticks)
{
	struct model_frame *frame, *top = top_of(task);
	int stolen = top->level == KP_LEVEL_HARDIRQ ? KP_CAUSE_HARDIRQ : KP_CAUSE_SOFTIRQ;

	for (frame = task->frames; frame <= top; frame++) {
		if (activity != RUNNING)
			frame->times.not_running[activity] += ticks;
		else if (frame->level != top->level)
			frame->times.not_running[stolen] += ticks;
		else
			frame->times.total += ticks;
	}
	if (activity != RUNNING) {
		task->sums.not_running[activity] += ticks;
		return;
	}
	top->times.self += ticks;
	if (top->level != KP_LEVEL_TASK)
		task->sums.not_running[stolen] += ticks;
}

/* Catches up with the rig's clock, for all tasks but @busy. Returns how far. */
static s64 catch_up(struct model *model, const struct model_task *busy)
{
	s64 ticks = model->rig->now - model->now;
	struct model_task *task;

	model->now = model->rig->now;
	for (task = model->tasks; task < model->tasks + RIG_TASKS; task++)
		if (task != busy && task->nr_frames)
			spend(task, activity_of(task), ticks);
	return ticks;
}

/* The current task has been in a hook. That is nobody's time, while others go on. */
static void hooked(struct model *model)
{
	struct model_task *task = model_current(model);
	s64 ticks = catch_up(model, task);

	if (task->has_record)
		task->sums.overhead += ticks;
}

void model_run(struct model *model, s64 ticks)
{
	rig_run(model->rig, ticks);
	catch_up(model, NULL);
}

/* Whether one of @funcs is open at @level. */
static bool is_inside(const struct model_task *task, enum kp_level level, unsigned long funcs)
{
	int i;

	for (i = 0; i < task->nr_frames; i++)
		if (task->frames[i].level == level && (funcs & BIT(task->frames[i].func)))
			return true;
	return false;
}

/* The top frame's end was not seen, so its caller takes it for its own work. */
static void drop(struct model *model, struct model_task *task, enum kp_loss why)
{
	s64 self = task->frames[--task->nr_frames].times.self;

	if (task->nr_frames)
		top_of(task)->times.self += self;
	model->counts.lost[why]++;
	task->sums.unwinds++;
}

static int child_path(struct model *model, int parent, int func)
{
	u16 *child = &model->paths[parent].children[func];

	if (!*child && parent != MODEL_SPILLED && model->nr_paths < model->rig->profile->limits.nodes) {
		for (*child = KP_ROOTS; model->paths[*child].used; ++*child)
			;
		model->paths[*child].used = true;
		model->nr_paths++;
	}
	return *child ?: MODEL_SPILLED;
}

static void push(struct model *model, struct model_task *task, int func)
{
	const struct rig_activation *call = rig_top(model->rig);
	const struct model_frame *top = top_of(task);
	int parent = top && top->level == call->level ? top->path : call->level;

	task->frames[task->nr_frames++] = (struct model_frame){
		.func = func,
		.path = func == MODEL_MARKER ? parent : child_path(model, parent, func),
		.level = call->level,
		.slot = func == MODEL_MARKER ? 0 : call->slot,
		.ret = call->ret,
		.entered = model->rig->read,
	};
}

static bool take(u32 *free, bool *has)
{
	if (!*has && *free) {
		*has = true;
		--*free;
	}
	return *has;
}

static bool lose(struct model *model, enum kp_loss why)
{
	model->counts.entered++;
	model->counts.lost[why]++;
	return false;
}

static bool in_scope(struct model *model, struct model_task *task, int func)
{
	return !model->under || (model->under & BIT(func)) ||
	       is_inside(task, rig_top(model->rig)->level, model->under);
}

/*
 * A call has provably returned if its slot is below the new call's. In the same slot
 * it could be a tail caller, unless the new call came from the same direct call site.
 */
static void drop_returned(struct model *model, struct model_task *task,
			  const struct rig_activation *call)
{
	while (task->nr_frames && top_of(task)->slot < call->slot)
		drop(model, task, KP_LOST_NO_EXIT);
	if (!call->direct || !task->nr_frames || top_of(task)->ret != call->ret)
		return;
	while (task->nr_frames && top_of(task)->slot == call->slot)
		drop(model, task, KP_LOST_NO_EXIT);
}

/* Whether the call that has just reached the core should get a frame. */
static bool admit(struct model *model, struct model_task *task, int func)
{
	const struct rig_activation *call = rig_top(model->rig);
	bool in_call = task->nr_frames;

	if (!take(&model->free_records, &task->has_record))
		return lose(model, KP_LOST_NO_STACK);
	if (call->level == KP_LEVEL_TASK)
		drop_returned(model, task, call);
	/* The core learns too late that it has charged the start of this hook to dead calls. */
	if (task->halted && in_call && !task->nr_frames)
		task->sums.not_running[KP_CAUSE_SLEEP] += model->rig->read - model->now;
	if (!in_scope(model, task, func)) {
		model->counts.skipped++;
		return false;
	}
	if (depth_of(task) == model->rig->profile->limits.depth) {
		task->sums.overflows++;
		return lose(model, KP_LOST_DEPTH);
	}
	if (depth_of(task) == KP_SHALLOW_DEPTH &&
	    !take(&model->free_deep_stacks, &task->has_deep_stack)) {
		task->sums.overflows++;
		return lose(model, KP_LOST_NO_STACK);
	}
	return true;
}

enum rig_fate model_enter(struct model *model, int func, enum rig_how how)
{
	struct model_task *task = model_current(model);
	struct rig *rig = model->rig;
	enum rig_fate fate = rig_enter(rig, func, how);
	bool admitted;

	if (fate == RIG_TURNED_AWAY) {
		s64 ticks = catch_up(model, task);

		KUNIT_ASSERT_FALSE_MSG(rig->test, in_scope(model, task, func), "seed %llu",
				       model->seed);
		model->counts.skipped++;
		task->sums.overhead += task->nr_frames ? ticks : 0;
		return fate;
	}
	admitted = admit(model, task, func);
	KUNIT_ASSERT_EQ_MSG(rig->test, fate == RIG_RECORDED, admitted, "seed %llu", model->seed);
	hooked(model);
	if (!admitted)
		return fate;
	push(model, task, func);
	model->counts.entered++;
	task->sums.max_depth = max(task->sums.max_depth, depth_of(task));
	if (rig_top(rig)->level == KP_LEVEL_TASK)
		task->sums.max_stack = max_t(u32, task->sums.max_stack, (unsigned long)rig->cpu->running->task->stack +
					     THREAD_SIZE - rig_top(rig)->slot);
	return fate;
}

static void add_call(struct kp_figures *sums, const struct kp_figures *call, bool inclusive)
{
	int why;

	sums->calls++;
	sums->self += call->self;
	if (!inclusive)
		return;
	sums->total += call->total;
	sums->overhead += call->overhead;
	for (why = 0; why < KP_CAUSES; why++)
		sums->not_running[why] += call->not_running[why];
}

static void add_extremes(struct kp_func_view *view, const struct kp_figures *call, s64 wall)
{
	bool first = !view->sums.calls;

	view->min_total = first ? call->total : min(view->min_total, call->total);
	view->min_wall = first ? wall : min(view->min_wall, wall);
	view->min_self = first ? call->self : min(view->min_self, call->self);
	view->max_total = max(view->max_total, call->total);
	view->max_self = max(view->max_self, call->self);
	view->max_wall = max(view->max_wall, wall);
}

static void finish_call(struct model *model, struct model_task *task)
{
	struct model_frame *frame = &task->frames[--task->nr_frames], *caller = top_of(task);
	bool outermost = !is_inside(task, frame->level, BIT(frame->func));
	struct model_func *func = &model->funcs[frame->func];
	struct kp_figures *times = &frame->times;
	s64 wall = times->total;
	int why;

	for (why = 0; why < KP_CAUSES; why++)
		wall += times->not_running[why];
	times->overhead = model->rig->read - frame->entered - wall;
	add_extremes(&func->view, times, wall);
	add_call(&func->view.sums, times, outermost);
	func->bins[kp_bin(wall)]++;
	if (frame->path == MODEL_SPILLED) {
		add_call(&func->spilled, times, outermost);
		model->counts.lost[KP_LOST_PATHS]++;
	} else {
		add_call(&model->paths[frame->path].sums, times, true);
	}
	if (caller && caller->level == frame->level && caller->func != MODEL_MARKER)
		model->funcs[caller->func].view.calls_made++;
	task->sums.calls++;
	task->sums.cpu += frame->level == KP_LEVEL_TASK ? times->self : 0;
	if (model->slow_ns && wall > model->slow_ns) {
		model->slow_calls++;
		model->slowest = max(model->slowest, wall);
	}
}

void model_return(struct model *model)
{
	struct rig_activation call = *rig_top(model->rig);
	struct model_task *task = model_current(model);

	rig_return(model->rig);
	if (!call.recorded)
		return;
	hooked(model);
	while (top_of(task)->slot != call.slot)
		drop(model, task, KP_LOST_NO_EXIT);
	finish_call(model, task);
}

void model_interrupt(struct model *model, enum kp_level level, bool marked)
{
	struct model_task *task = model_current(model);

	rig_interrupt(model->rig, level, marked);
	hooked(model);
	if (marked && task->nr_frames)
		push(model, task, MODEL_MARKER);
}

void model_interrupt_end(struct model *model)
{
	enum kp_level level = rig_top(model->rig)->level;
	struct model_task *task = model_current(model);

	rig_interrupt_end(model->rig);
	hooked(model);
	if (task->nr_frames && top_of(task)->level == level)
		task->nr_frames--;
}

void model_nmi(struct model *model, s64 ticks)
{
	struct model_task *task = model_current(model);

	rig_nmi(model->rig, ticks);
	catch_up(model, task);
	if (task->nr_frames)
		spend(task, KP_CAUSE_NMI, ticks);
}

void model_halt(struct model *model, bool halted)
{
	rig_halt(model->rig, halted);
	hooked(model);
	model_current(model)->halted = halted;
}

static void fold(struct kp_task_sums *to, const struct kp_task_sums *from)
{
	int why;

	to->exited++;
	to->calls += from->calls;
	to->cpu += from->cpu;
	to->overhead += from->overhead;
	to->overflows += from->overflows;
	to->unwinds += from->unwinds;
	to->max_depth = max(to->max_depth, from->max_depth);
	to->max_stack = max(to->max_stack, from->max_stack);
	for (why = 0; why < KP_CAUSES; why++)
		to->not_running[why] += from->not_running[why];
}

void model_die(struct model *model, int next)
{
	struct model_task *task = model_current(model);

	model_wake(model, next);
	rig_die(model->rig, &model->rig->tasks[next]);
	task->state = MODEL_SLEEPING;
	model->tasks[next].state = MODEL_RUNNING;
	while (task->nr_frames)
		finish_call(model, task);
	if (task->sums.max_depth)
		fold(&task->folded, &task->sums);
	model->free_records += task->has_record;
	model->free_deep_stacks += task->has_deep_stack;
	task->has_record = false;
	task->has_deep_stack = false;
	task->sums = (struct kp_task_sums){};
}

void model_switch(struct model *model, int next, bool runnable)
{
	/*
	 * The engine cannot see the switch itself. It takes the next task to run from the
	 * clock's last reading, although the hook that read it had a little further to go.
	 */
	s64 unseen = model->now - model->rig->last_read;

	if (model->tasks[next].nr_frames) {
		spend(&model->tasks[next], KP_CAUSE_WAIT, -unseen);
		spend(&model->tasks[next], RUNNING, unseen);
	}
	model_current(model)->state = runnable ? MODEL_WAITING : MODEL_SLEEPING;
	model->rig->cpu->running = &model->rig->tasks[next];
	model->tasks[next].state = MODEL_RUNNING;
}

void model_wake(struct model *model, int task)
{
	if (model->tasks[task].state != MODEL_SLEEPING)
		return;
	rig_wake(model->rig, &model->rig->tasks[task]);
	/* The woken task waits from the moment when the hook reads the clock. */
	model->tasks[task].state = MODEL_WAITING;
	hooked(model);
}

/* Only the paths of open calls are left. Their callers' are among them. */
static void prune_paths(struct model *model)
{
	struct model_path *path, *end = model->paths + ARRAY_SIZE(model->paths);
	struct model_task *task;
	int i;

	for (path = model->paths; path < end; path++)
		path->used = false;
	for (task = model->tasks; task < model->tasks + RIG_TASKS; task++)
		for (i = 0; i < task->nr_frames; i++)
			model->paths[task->frames[i].path].used = true;
	model->nr_paths = 0;
	for (path = model->paths; path < end; path++) {
		path->sums = (struct kp_figures){};
		model->nr_paths += path->used && path >= model->paths + KP_ROOTS;
		for (i = 0; i < RIG_FUNCS; i++)
			if (!model->paths[path->children[i]].used)
				path->children[i] = 0;
	}
}

void model_reset(struct model *model)
{
	struct model_task *task;
	int i;

	rig_reset(model->rig);
	prune_paths(model);
	memset(model->funcs, 0, sizeof(model->funcs));
	model->counts = (struct kp_cpu_counts){};
	model->slow_calls = 0;
	model->slowest = 0;
	for (task = model->tasks; task < model->tasks + RIG_TASKS; task++) {
		task->folded = (struct kp_task_sums){};
		task->sums = (struct kp_task_sums){ .max_depth = depth_of(task) };
		model->counts.entered += depth_of(task);
		for (i = 0; i < task->nr_frames; i++) {
			task->frames[i].times = (struct kp_figures){};
			task->frames[i].entered = model->now;
		}
	}
}
