/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A naive profiler to hold the engine against. The engine subtracts clock readings
 * when a call ends; this adds each stretch of time, as it passes, to every open
 * call of every task. It has no shards, no gate and no hook costs to remove.
 *
 * Each recording is worked out from its own settings and its own calls alone. Two
 * things are known to all, whichever recording's hook found them out: that an interrupt
 * with no tracepoint has begun, and that a call has returned unseen.
 */
#ifndef KP_KUNIT_MODEL_H
#define KP_KUNIT_MODEL_H

#include "rig.h"

#define MODEL_PATHS	2000
/* Stands for a path when none was free. */
#define MODEL_SPILLED	KP_ROOT_TRUNCATED
/* A call that has returned unseen can stay on the stack, below a later one. */
#define MODEL_FRAMES	(4 * RIG_DEPTH)

/* The first KP_ROOTS paths are the roots, so 0 in @children means none. */
struct model_path {
	struct kp_figures sums;
	u16 children[RIG_FUNCS];
	bool used;
};

struct model_func {
	struct kp_func_view view;
	struct kp_figures spilled;
	u64 bins[KP_BINS];
};

/* An open call, as one recording has it. @frame is its place in &model_task.frames. */
struct model_call {
	struct kp_figures times;
	int frame;
	int func;
	int path;
	enum kp_level level;
	u64 entered;
};

/**
 * struct model_part - What one recording knows of one task.
 * @sums: The live task's figures. Their overhead is exact for a recording that is
 *	&model.alone, and otherwise the most that it may be: the cost of all hooks.
 * @exited: Those of the earlier tasks of its name.
 * @least_overhead: The calibrated cost of its recorded calls.
 * @cut_short: The recording stopped during a call, before the engine had charged that
 *	call's last time not running.
 * @depth: Entries in @calls.
 * @calls: Its open calls.
 */
struct model_part {
	struct kp_task_sums sums;
	struct kp_task_sums exited;
	s64 least_overhead;
	bool cut_short;
	int depth;
	struct model_call calls[RIG_DEPTH];
};

struct model_recording {
	struct model *model;
	unsigned int index;
	bool running;
	struct rig_settings settings;
	u64 slow_calls;
	s64 slowest;
	u32 nr_paths;
	struct kp_counts counts;
	struct model_part parts[RIG_TASKS];
	struct model_func funcs[RIG_FUNCS];
	struct model_path paths[KP_ROOTS + MODEL_PATHS];
};

/* A call that some recording took, or with no @slot an interrupt that a tracepoint showed. */
struct model_frame {
	enum kp_level level;
	unsigned long slot;
	unsigned long ret;
};

enum model_state { MODEL_SLEEPING, MODEL_WAITING, MODEL_RUNNING };

struct model_task {
	enum model_state state;
	bool halted;
	bool has_state;
	bool has_deep_stack;
	int nr_frames;
	struct model_frame frames[MODEL_FRAMES];
};

/* @alone: the first recording is the only one, and never stops. The others are NULL until added. */
struct model {
	struct rig *rig;
	u64 seed;
	u64 now;
	bool alone;
	u32 free_states;
	u32 free_deep_stacks;
	struct model_task tasks[RIG_TASKS];
	struct model_recording *recordings[KP_PROFILES];
};

#define model_for_each(recording, model)						\
	for (struct model_recording **at__ = (model)->recordings;			\
	     at__ < (model)->recordings + KP_PROFILES; at__++)				\
		for ((recording) = *at__; (recording); (recording) = NULL)

/* model.c. The model begins with the rig's first recording. */
void model_init(struct model *model, struct rig *rig, u64 seed);
void model_free(struct model *model);

/* Each plays an event on the rig's current CPU, and takes note of it. */
void model_run(struct model *model, s64 ticks);
void model_enter(struct model *model, int func, enum rig_how how);
void model_return(struct model *model);
void model_interrupt(struct model *model, enum kp_level level, bool marked);
void model_interrupt_end(struct model *model);
void model_nmi(struct model *model, s64 ticks);
void model_halt(struct model *model, bool halted);
void model_die(struct model *model, int next);
void model_wake(struct model *model, int task);

/* Follows rig_leave(). */
void model_switch(struct model *model, int next, bool runnable);

/* Each does the same to the rig's recording. Starting one that runs changes its settings. */
void model_add(struct model *model, unsigned int index);
void model_remove(struct model_recording *recording);
void model_start(struct model_recording *recording, const struct rig_settings *settings);
void model_stop(struct model_recording *recording);
void model_reset(struct model_recording *recording);

/* model_recording.c: what the events mean to one recording. @task is a task's number. */
#define MODEL_ON_CPU KP_CAUSES
void model_spend(struct model_recording *recording, int task, int activity, enum kp_level level,
		 s64 ticks);
bool model_covers(const struct model_recording *recording, int task);
bool model_wants(const struct model_recording *recording, int task, int func);
bool model_begin_call(struct model_recording *recording, int task, int func);
void model_end_call(struct model_recording *recording, int task, bool by_hook);
void model_drop_call(struct model_recording *recording, int task, enum kp_loss why);
void model_bury(struct model_recording *recording, int task, int parent);
void model_clear(struct model_recording *recording);

/*
 * model_check.c. Takes a snapshot, and ends the test if it differs. The engine charges
 * a task's time not running late, so that is compared only if all calls have @ended.
 */
void model_check(struct model_recording *recording, bool ended);

static inline int model_number(const struct model *model)
{
	return model->rig->cpu->running - model->rig->tasks;
}

static inline struct model_task *model_current(struct model *model)
{
	return &model->tasks[model_number(model)];
}

static inline struct model_call *model_innermost(struct model_recording *recording, int task)
{
	struct model_part *part = &recording->parts[task];

	return part->depth ? &part->calls[part->depth - 1] : NULL;
}

#endif
