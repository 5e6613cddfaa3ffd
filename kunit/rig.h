/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A make-believe machine with a recording of its own. It plays events into the
 * core as module/hooks/ does, on a clock that moves only when it is told to.
 */
#ifndef KP_KUNIT_RIG_H
#define KP_KUNIT_RIG_H

#include "abi/render.h"
#include "profile/stack.h"
#include "profile/switch.h"
#include "helpers.h"

#define RIG_CPUS	3
/* The first RIG_CPUS are the idle tasks, "idle0" and on; the next is "task0". */
#define RIG_TASKS	8
#define RIG_DEPTH	40
/* Each call takes this much of the machine's stack. */
#define RIG_FRAME_BYTES	64

/* They are named "a" to "f". The last is in the module "mod", and exits by swap. */
enum { FUNC_A, FUNC_B, FUNC_C, FUNC_D, FUNC_E, FUNC_F, RIG_FUNCS };

/**
 * struct rig_options - What a test may choose. 0 gives a roomy default.
 * @limits: The recording's.
 * @khz: The clock's rate; by default a tick is a nanosecond.
 * @offline: A bit for each CPU that is offline at first.
 * @fast: Try profile/fast.h first.
 * @costly: Hooks take time, and are calibrated exactly.
 */
struct rig_options {
	struct kp_limits limits;
	u32 khz;
	unsigned long offline;
	bool fast;
	bool costly;
};

/* What became of a call. */
enum rig_fate { RIG_TURNED_AWAY, RIG_REFUSED, RIG_RECORDED };

/* A call, or with no @func an interrupt, on the machine's own stack. */
struct rig_activation {
	struct kp_func *func;
	unsigned long slot;
	enum kp_level level;
	u32 context;
	bool recorded;
	bool tail;
};

/*
 * @stack[0] stands for the task itself, and @stack[@depth] is running. With a
 * @pass, a switch to it leaves the gate open.
 */
struct rig_task {
	struct kp_identity id;
	bool pass;
	u32 depth;
	struct rig_activation stack[RIG_DEPTH + 1];
};

/* See &struct kp_gate for all but @view and @running. */
struct rig_cpu {
	struct kp_cpu *view;
	struct rig_task *running;
	struct rig_task *open;
	bool skip;
	u64 skipped;
};

/**
 * struct rig - The machine.
 * @test: Its test.
 * @options: See &struct rig_options.
 * @profile: Its recording.
 * @online: A bit for each CPU that is online.
 * @snap: The latest snapshot.
 * @now: The clock.
 * @read: What the latest event read from it on arrival.
 * @fast_events: Entries and exits that profile/fast.h served.
 * @cpu: Where events happen; at first CPU 0, which runs "task0".
 * @cpus: Its CPUs.
 * @tasks: Its tasks.
 * @funcs: The hooked functions.
 */
struct rig {
	struct kunit *test;
	struct rig_options options;
	struct kp_profile *profile;
	unsigned long online;
	struct kp_snapshot *snap;
	u64 now;
	u64 read;
	u64 fast_events;
	struct rig_cpu *cpu;
	struct rig_cpu cpus[RIG_CPUS];
	struct rig_task tasks[RIG_TASKS];
	struct kp_func *funcs[RIG_FUNCS];
};

/* It lasts until the test ends, or until rig_destroy(). */
struct rig *rig_create(struct kunit *test, const struct rig_options *options);
void rig_destroy(struct rig *rig);
#define RIG(test, ...) rig_create(test, &(struct rig_options){ __VA_ARGS__ })

enum rig_fate rig_enter(struct rig *rig, int func, bool tail);
void rig_return(struct rig *rig);
void rig_call(struct rig *rig, int func, s64 ticks);
void rig_interrupt(struct rig *rig, enum kp_level level, bool marked);
void rig_interrupt_end(struct rig *rig);
void rig_nmi(struct rig *rig, s64 ticks);
void rig_halt(struct rig *rig, bool halted);
void rig_leave(struct rig *rig, struct rig_task *next, bool runnable);
void rig_die(struct rig *rig, struct rig_task *next);
void rig_wake(struct rig *rig, struct rig_task *task);
void rig_switch(struct rig *rig, struct rig_task *next, bool runnable);

void rig_reset(struct rig *rig);
void rig_rehash(struct rig *rig);
void rig_set_under(struct rig *rig, unsigned long funcs);
void rig_set_slow(struct rig *rig, u64 ns);

struct kp_counter *rig_counter(struct rig *rig, const char *name, enum kp_counter_kind kind);
struct kp_site *rig_site(struct rig *rig, const struct kp_counter *counter, unsigned long ip);

/* These take a snapshot, which ends the life of the one before. */
struct kp_snapshot *rig_snapshot(struct rig *rig);
const struct kp_func_view *rig_view(struct rig *rig, int func);

/* These look in the latest snapshot. A path is written "[hardirq];a;b". */
const struct kp_figures *rig_path(struct rig *rig, const char *path);
const struct kp_task_view *rig_task_view(struct rig *rig, const char *name, bool exited);
const struct kp_site_view *rig_site_view(struct rig *rig, const struct kp_site *site);

static inline struct rig_task *rig_task(struct rig *rig, int number)
{
	return &rig->tasks[RIG_CPUS + number];
}

static inline struct rig_activation *rig_top(struct rig *rig)
{
	return &rig->cpu->running->stack[rig->cpu->running->depth];
}

static inline void rig_begin(struct rig *rig, int func)
{
	rig_enter(rig, func, false);
}

static inline void rig_run(struct rig *rig, s64 ticks)
{
	rig->now += ticks;
}

/* The running call or interrupt ends, and no hook sees it. */
static inline void rig_escape(struct rig *rig)
{
	rig->cpu->running->depth--;
}

static inline void rig_on(struct rig *rig, int cpu)
{
	rig->cpu = &rig->cpus[cpu];
}

#endif
