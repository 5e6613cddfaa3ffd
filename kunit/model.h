/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A naive profiler to hold the core against. The core subtracts clock readings
 * when a call ends; this adds each stretch of time, as it passes, to every open
 * call of every task. It has no shards, no pools and no hook costs to remove.
 */
#ifndef KP_KUNIT_MODEL_H
#define KP_KUNIT_MODEL_H

#include "rig.h"

#define MODEL_PATHS	2000
/* Stands for a function in a frame that marks an interrupt. */
#define MODEL_MARKER	RIG_FUNCS
/* Stands for a path when none was free. */
#define MODEL_SPILLED	KP_ROOT_TRUNCATED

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

struct model_frame {
	struct kp_figures times;
	int func;
	int path;
	enum kp_level level;
	unsigned long slot;
	unsigned long ret;
	u64 entered;
};

enum model_state { MODEL_SLEEPING, MODEL_WAITING, MODEL_RUNNING };

struct model_task {
	enum model_state state;
	bool halted;
	bool has_record;
	bool has_deep_stack;
	struct kp_task_sums sums;
	struct kp_task_sums folded;
	int nr_frames;
	struct model_frame frames[RIG_DEPTH + KP_FRAMES_EXTRA];
};

struct model {
	struct rig *rig;
	u64 seed;
	u64 now;
	unsigned long under;
	u64 slow_ns;
	u64 slow_calls;
	s64 slowest;
	u32 free_records;
	u32 free_deep_stacks;
	u32 nr_paths;
	struct kp_cpu_counts counts;
	struct model_task tasks[RIG_TASKS];
	struct model_func funcs[RIG_FUNCS];
	struct model_path paths[KP_ROOTS + MODEL_PATHS];
};

void model_init(struct model *model, struct rig *rig, u64 seed);

/* Each plays an event on the rig's current CPU, and takes note of it. */
void model_run(struct model *model, s64 ticks);
enum rig_fate model_enter(struct model *model, int func, enum rig_how how);
void model_return(struct model *model);
void model_interrupt(struct model *model, enum kp_level level, bool marked);
void model_interrupt_end(struct model *model);
void model_nmi(struct model *model, s64 ticks);
void model_halt(struct model *model, bool halted);
void model_die(struct model *model, int next);
void model_wake(struct model *model, int task);
void model_reset(struct model *model);

/* Follows rig_leave(). */
void model_switch(struct model *model, int next, bool runnable);

/*
 * Takes a snapshot, and ends the test if it differs. The core charges a task's
 * time away late, so that is compared only if all calls have @ended.
 */
void model_check(struct model *model, bool ended);

static inline struct model_task *model_current(struct model *model)
{
	return &model->tasks[model->rig->cpu->running - model->rig->tasks];
}

#endif
