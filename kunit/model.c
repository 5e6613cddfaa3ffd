// SPDX-License-Identifier: GPL-2.0
/* The model's tasks: what each is doing, and which of its calls are known to be open. */
#include "model.h"

static void add_recording(struct model *model, unsigned int index)
{
	struct model_recording *recording = kp_test_alloc(model->rig->test, sizeof(*recording));

	recording->model = model;
	recording->index = index;
	model->recordings[index] = recording;
}

void model_init(struct model *model, struct rig *rig, u64 seed)
{
	int i;

	memset(model, 0, sizeof(*model));
	model->rig = rig;
	model->seed = seed;
	model->now = rig->now;
	model->free_states = rig->core->limits.tasks + RIG_CPUS;
	model->free_deep_stacks = atomic_read(&rig->core->tasks.stacks[KP_STACK_DEEP].spare);
	for (i = 0; i < RIG_CPUS; i++)
		model->tasks[rig->cpus[i].running - rig->tasks].state = MODEL_RUNNING;
	add_recording(model, 0);
	model->recordings[0]->running = true;
	model->recordings[0]->settings = rig->recording->settings;
}

void model_free(struct model *model)
{
	struct model_recording *recording;

	model_for_each(recording, model)
		kunit_kfree(model->rig->test, recording);
}

static struct model_frame *top_of(struct model_task *task)
{
	return task->nr_frames ? &task->frames[task->nr_frames - 1] : NULL;
}

static int activity_of(struct model_task *task)
{
	if (task->state != MODEL_RUNNING)
		return task->state == MODEL_WAITING ? KP_CAUSE_WAIT : KP_CAUSE_SLEEP;
	return task->halted && top_of(task)->level == KP_LEVEL_TASK ? KP_CAUSE_SLEEP : MODEL_ON_CPU;
}

static void spend(struct model *model, struct model_task *task, int activity, s64 ticks)
{
	struct model_recording *recording;

	if (task->nr_frames)
		model_for_each(recording, model)
			model_spend(recording, task - model->tasks, activity, top_of(task)->level, ticks);
}

/* Catches up with the rig's clock, for all tasks but @busy. Returns how far. */
static s64 catch_up(struct model *model, const struct model_task *busy)
{
	s64 ticks = model->rig->now - model->now;
	struct model_task *task;

	model->now = model->rig->now;
	for (task = model->tasks; ticks && task < model->tasks + RIG_TASKS; task++)
		if (task != busy && task->nr_frames)
			spend(model, task, activity_of(task), ticks);
	return ticks;
}

/*
 * The current task has been in a hook. That is no call's time, while other tasks go on.
 * It is in the task's overhead if it was @for_first recording.
 */
static void hooked(struct model *model, bool for_first)
{
	s64 ticks = catch_up(model, model_current(model));
	struct model_recording *recording;

	if (model->alone && !(for_first && model_current(model)->has_state))
		return;
	model_for_each(recording, model)
		recording->parts[model_number(model)].sums.overhead += ticks;
}

static void traced(struct model *model)
{
	hooked(model, model_covers(model->recordings[0], model_number(model)));
}

void model_run(struct model *model, s64 ticks)
{
	rig_run(model->rig, ticks);
	catch_up(model, NULL);
}

static void push(struct model *model, unsigned long slot)
{
	const struct rig_activation *call = rig_top(model->rig);
	struct model_task *task = model_current(model);

	KUNIT_ASSERT_LT(model->rig->test, task->nr_frames, MODEL_FRAMES);
	task->frames[task->nr_frames++] = (struct model_frame){ call->level, slot, call->ret };
}

enum ending { RETURNED, MISSED, DIED };

static void pop(struct model *model, struct model_task *task, enum ending how)
{
	struct model_recording *recording;
	int number = task - model->tasks;
	const struct model_call *call;

	task->nr_frames--;
	model_for_each(recording, model) {
		call = model_innermost(recording, number);
		if (!call || call->frame != task->nr_frames)
			continue;
		if (how == MISSED)
			model_drop_call(recording, number, KP_LOST_NO_EXIT);
		else
			model_end_call(recording, number, how == RETURNED);
	}
}

/*
 * A call has provably returned if its slot is below the new call's. In the same slot
 * it could be a tail caller, unless the new call came from the same direct call site.
 */
static void drop_returned(struct model *model, struct model_task *task,
			  const struct rig_activation *call)
{
	while (task->nr_frames && top_of(task)->slot < call->slot)
		pop(model, task, MISSED);
	if (!call->direct || !task->nr_frames || top_of(task)->ret != call->ret)
		return;
	while (task->nr_frames && top_of(task)->slot == call->slot)
		pop(model, task, MISSED);
}

void model_enter(struct model *model, int func, enum rig_how how)
{
	struct model_task *task = model_current(model);
	bool wanted = false, recorded = false;
	struct model_recording *recording;
	struct rig *rig = model->rig;
	enum rig_fate fate;

	fate = rig_enter(rig, func, how);
	model_for_each(recording, model)
		wanted |= model_wants(recording, model_number(model), func);
	/* A call that the gate turns away gives no task a state, and proves nothing. */
	if (wanted && fate != RIG_TURNED_AWAY) {
		if (!task->has_state && model->free_states) {
			task->has_state = true;
			model->free_states--;
		}
		if (rig_top(rig)->level == KP_LEVEL_TASK)
			drop_returned(model, task, rig_top(rig));
	}
	hooked(model, wanted && fate != RIG_TURNED_AWAY);
	model_for_each(recording, model)
		recorded |= model_begin_call(recording, model_number(model), func);
	if (recorded != (fate == RIG_RECORDED))
		KUNIT_FAIL_AND_ABORT(rig->test, "seed %llu, at %llu: a call of %c was %srecorded",
				     model->seed, model->now, 'a' + func, recorded ? "not " : "");
	if (recorded)
		push(model, rig_top(rig)->slot);
}

void model_return(struct model *model)
{
	struct rig_activation call = *rig_top(model->rig);
	struct model_task *task = model_current(model);

	rig_return(model->rig);
	if (!call.recorded)
		return;
	hooked(model, true);
	while (top_of(task)->slot != call.slot)
		pop(model, task, MISSED);
	pop(model, task, RETURNED);
}

void model_interrupt(struct model *model, enum kp_level level, bool marked)
{
	rig_interrupt(model->rig, level, marked);
	traced(model);
	if (marked && model_current(model)->nr_frames)
		push(model, 0);
}

void model_interrupt_end(struct model *model)
{
	enum kp_level level = rig_top(model->rig)->level;
	struct model_task *task = model_current(model);

	rig_interrupt_end(model->rig);
	traced(model);
	if (task->nr_frames && top_of(task)->level == level)
		task->nr_frames--;
}

void model_nmi(struct model *model, s64 ticks)
{
	struct model_task *task = model_current(model);

	rig_nmi(model->rig, ticks);
	catch_up(model, task);
	spend(model, task, KP_CAUSE_NMI, ticks);
}

void model_halt(struct model *model, bool halted)
{
	rig_halt(model->rig, halted);
	traced(model);
	model_current(model)->halted = halted && model->rig->core->running;
}

void model_die(struct model *model, int next)
{
	struct model_task *task = model_current(model);
	struct model_recording *recording;

	model_wake(model, next);
	rig_die(model->rig, &model->rig->tasks[next]);
	task->state = MODEL_SLEEPING;
	model->tasks[next].state = MODEL_RUNNING;
	while (task->nr_frames)
		pop(model, task, DIED);
	model_for_each(recording, model)
		model_bury(recording, task - model->tasks, next);
	model->free_states += task->has_state;
	model->free_deep_stacks += task->has_deep_stack;
	task->has_state = false;
	task->has_deep_stack = false;
}

void model_switch(struct model *model, int next, bool runnable)
{
	/*
	 * The engine cannot see the switch itself. It takes the next task to run from the
	 * clock's last reading, although the hook that read it had a little further to go.
	 */
	s64 unseen = model->now - model->rig->last_read;

	spend(model, &model->tasks[next], KP_CAUSE_WAIT, -unseen);
	spend(model, &model->tasks[next], MODEL_ON_CPU, unseen);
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
	traced(model);
}

void model_add(struct model *model, unsigned int index)
{
	rig_add(model->rig, index);
	add_recording(model, index);
}

void model_remove(struct model_recording *recording)
{
	struct model *model = recording->model;

	rig_use(model->rig, recording->index);
	rig_remove(model->rig);
	model->recordings[recording->index] = NULL;
	kunit_kfree(model->rig->test, recording);
}

void model_start(struct model_recording *recording, const struct rig_settings *settings)
{
	rig_use(recording->model->rig, recording->index);
	rig_start(recording->model->rig, settings);
	recording->settings = *settings;
	recording->running = true;
}

void model_stop(struct model_recording *recording)
{
	struct model *model = recording->model;
	bool others = false;
	int task;

	rig_use(model->rig, recording->index);
	rig_stop(model->rig);
	recording->running = false;
	for (task = 0; task < RIG_TASKS; task++) {
		recording->parts[task].cut_short |= recording->parts[task].depth;
		while (recording->parts[task].depth)
			model_drop_call(recording, task, KP_LOST_STOPPED);
	}
	model_for_each(recording, model)
		others |= recording->running;
	/* With the last recording, the engine forgets all that it knew of the tasks. */
	for (task = 0; !others && task < RIG_TASKS; task++) {
		model->tasks[task].nr_frames = 0;
		model->tasks[task].halted = false;
	}
}

void model_reset(struct model_recording *recording)
{
	rig_use(recording->model->rig, recording->index);
	rig_reset(recording->model->rig);
	model_clear(recording);
}
