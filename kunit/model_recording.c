// SPDX-License-Identifier: GPL-2.0
/* One recording's figures. Nothing here looks at another recording. */
#include <linux/thread_info.h>

#include "model.h"

/* The task has done @activity, a &enum kp_cause or MODEL_ON_CPU, with @level innermost. */
void model_spend(struct model_recording *recording, int task, int activity, enum kp_level level,
		 s64 ticks)
{
	int stolen = level == KP_LEVEL_HARDIRQ ? KP_CAUSE_HARDIRQ : KP_CAUSE_SOFTIRQ;
	struct model_call *call, *innermost = model_innermost(recording, task);
	struct model_part *part = &recording->parts[task];

	if (!innermost)
		return;
	for (call = part->calls; call <= innermost; call++) {
		if (activity != MODEL_ON_CPU)
			call->times.not_running[activity] += ticks;
		else if (call->level != level)
			call->times.not_running[stolen] += ticks;
		else
			call->times.total += ticks;
	}
	if (activity != MODEL_ON_CPU) {
		part->sums.not_running[activity] += ticks;
		return;
	}
	if (innermost->level == level)
		innermost->times.self += ticks;
	if (level != KP_LEVEL_TASK)
		part->sums.not_running[stolen] += ticks;
}

/* Whether one of @funcs is open at @level. */
static bool is_inside(const struct model_part *part, enum kp_level level, unsigned long funcs)
{
	int i;

	for (i = 0; i < part->depth; i++)
		if (part->calls[i].level == level && (funcs & BIT(part->calls[i].func)))
			return true;
	return false;
}

/* The call that would be the caller of one at @level, or NULL. */
static struct model_call *caller_at(struct model_recording *recording, int task, enum kp_level level)
{
	struct model_call *call = model_innermost(recording, task);

	return call && call->level == level ? call : NULL;
}

static bool has_func(const struct model_recording *recording, int func)
{
	return recording->running && (recording->settings.funcs & BIT(func));
}

bool model_covers(const struct model_recording *recording, int task)
{
	return !recording->settings.filtered || (recording->settings.tasks & BIT(task));
}

/* Whether its functions and its task filter take the call. "under" may still leave it out. */
bool model_wants(const struct model_recording *recording, int task, int func)
{
	return has_func(recording, func) && model_covers(recording, task);
}

static int child_path(struct model_recording *recording, int parent, int func)
{
	u16 *child = &recording->paths[parent].children[func];

	if (!*child && parent != MODEL_SPILLED &&
	    recording->nr_paths < recording->model->rig->core->limits.nodes) {
		for (*child = KP_ROOTS; recording->paths[*child].used; ++*child)
			;
		recording->paths[*child].used = true;
		recording->nr_paths++;
	}
	return *child ?: MODEL_SPILLED;
}

/* Why the call cannot have a frame, or KP_LOSSES if it can. */
static enum kp_loss find_room(struct model_recording *recording, int number)
{
	struct model *model = recording->model;
	struct model_task *task = &model->tasks[number];
	int depth = recording->parts[number].depth;

	if (depth == model->rig->core->limits.depth)
		return KP_LOST_DEPTH;
	if (depth < KP_SHALLOW_DEPTH || task->has_deep_stack)
		return KP_LOSSES;
	if (!model->free_deep_stacks)
		return KP_LOST_NO_STACK;
	model->free_deep_stacks--;
	task->has_deep_stack = true;
	return KP_LOSSES;
}

static bool admit(struct model_recording *recording, int task, int func, enum kp_level level)
{
	struct model_part *part = &recording->parts[task];
	unsigned long under = recording->settings.under;
	enum kp_loss why = KP_LOST_NO_STACK;

	if (!has_func(recording, func))
		return false;
	if (!model_wants(recording, task, func) ||
	    (under && !(under & BIT(func)) && !is_inside(part, level, under))) {
		recording->counts.skipped++;
		return false;
	}
	recording->counts.entered++;
	if (recording->model->tasks[task].has_state) {
		why = find_room(recording, task);
		if (why == KP_LOSSES)
			return true;
		part->sums.overflows++;
	}
	recording->counts.lost[why]++;
	return false;
}

/* The rig's innermost call has just begun. Returns whether the recording takes it. */
bool model_begin_call(struct model_recording *recording, int task, int func)
{
	struct model_part *part = &recording->parts[task];
	struct rig *rig = recording->model->rig;
	const struct rig_activation *call = rig_top(rig);
	const struct model_call *caller = caller_at(recording, task, call->level);
	unsigned long stack = (unsigned long)rig->tasks[task].task->stack;

	if (!admit(recording, task, func, call->level))
		return false;
	part->calls[part->depth++] = (struct model_call){
		.frame = recording->model->tasks[task].nr_frames,
		.func = func,
		.path = child_path(recording, caller ? caller->path : call->level, func),
		.level = call->level,
		.entered = rig->read,
	};
	part->least_overhead += rig->costs.call[rig_exit(func)].outer;
	part->sums.max_depth = max_t(u32, part->sums.max_depth, part->depth);
	if (call->level == KP_LEVEL_TASK)
		part->sums.max_stack = max_t(u32, part->sums.max_stack, stack + THREAD_SIZE - call->slot);
	return true;
}

/* The innermost call's end is not seen, so its caller takes it for its own work. */
void model_drop_call(struct model_recording *recording, int task, enum kp_loss why)
{
	struct model_part *part = &recording->parts[task];
	const struct model_call *call = &part->calls[--part->depth];
	struct model_call *caller = caller_at(recording, task, call->level);

	if (caller)
		caller->times.self += call->times.self;
	recording->counts.lost[why]++;
	part->sums.unwinds += why == KP_LOST_NO_EXIT;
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

/* The innermost call ends: @by_hook, or because its task has died. */
void model_end_call(struct model_recording *recording, int task, bool by_hook)
{
	struct model_part *part = &recording->parts[task];
	struct model_call *call = &part->calls[--part->depth];
	struct model_call *caller = caller_at(recording, task, call->level);
	bool outermost = !is_inside(part, call->level, BIT(call->func));
	struct model_func *func = &recording->funcs[call->func];
	const struct rig *rig = recording->model->rig;
	struct kp_figures *times = &call->times;
	s64 wall = times->total;
	int why;

	for (why = 0; why < KP_CAUSES; why++)
		wall += times->not_running[why];
	times->overhead = rig->read - call->entered - wall;
	add_extremes(&func->view, times, wall);
	add_call(&func->view.sums, times, outermost);
	func->bins[kp_bin(wall)]++;
	if (call->path == MODEL_SPILLED) {
		add_call(&func->spilled, times, outermost);
		recording->counts.lost[KP_LOST_PATHS]++;
	} else {
		add_call(&recording->paths[call->path].sums, times, true);
	}
	if (caller)
		recording->funcs[caller->func].view.calls_made++;
	part->sums.calls++;
	part->sums.cpu += call->level == KP_LEVEL_TASK ? times->self : 0;
	part->least_overhead += by_hook ? rig->costs.call[rig_exit(call->func)].inner : 0;
	if (recording->settings.slow_ns && wall > recording->settings.slow_ns) {
		recording->slow_calls++;
		recording->slowest = max(recording->slowest, wall);
	}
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

/* @task has died, and @parent has forked the task that takes its place. */
void model_bury(struct model_recording *recording, int task, int parent)
{
	struct model_part *part = &recording->parts[task];

	if (part->sums.max_depth || part->sums.overflows)
		fold(&part->exited, &part->sums);
	part->sums = (struct kp_task_sums){};
	part->least_overhead = 0;
	__assign_bit(task, &recording->settings.tasks, recording->settings.tasks & BIT(parent));
}

/* Only the paths of open calls are left. Their callers' are among them. */
static void prune_paths(struct model_recording *recording)
{
	struct model_path *path, *paths = recording->paths, *end = paths + ARRAY_SIZE(recording->paths);
	const struct model_part *part;
	int i;

	for (path = paths; path < end; path++)
		path->used = false;
	for (part = recording->parts; part < recording->parts + RIG_TASKS; part++)
		for (i = 0; i < part->depth; i++)
			paths[part->calls[i].path].used = true;
	recording->nr_paths = 0;
	for (path = paths; path < end; path++) {
		path->sums = (struct kp_figures){};
		recording->nr_paths += path->used && path >= paths + KP_ROOTS;
		for (i = 0; i < RIG_FUNCS; i++)
			if (!paths[path->children[i]].used)
				path->children[i] = 0;
	}
}

/* A reset. Open calls begin anew. */
void model_clear(struct model_recording *recording)
{
	struct model_part *part;
	int i;

	prune_paths(recording);
	memset(recording->funcs, 0, sizeof(recording->funcs));
	recording->counts = (struct kp_counts){};
	recording->slow_calls = 0;
	recording->slowest = 0;
	for (part = recording->parts; part < recording->parts + RIG_TASKS; part++) {
		part->exited = (struct kp_task_sums){};
		part->sums = (struct kp_task_sums){ .max_depth = part->depth };
		part->least_overhead = 0;
		part->cut_short = false;
		recording->counts.entered += part->depth;
		for (i = 0; i < part->depth; i++) {
			part->calls[i].times = (struct kp_figures){};
			part->calls[i].entered = recording->model->now;
		}
	}
}
