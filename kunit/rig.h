/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Plays calls, interrupts and context switches into the module's own engine, on the
 * simulated machine of machine/machine.h. Its clock moves only when it is told to.
 */
#ifndef KP_KUNIT_RIG_H
#define KP_KUNIT_RIG_H

#include "abi/render.h"
#include "abi/snapshot.h"
#include "machine/machine.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "profile/stack.h"
#include "profile/switch.h"
#include "helpers.h"

#define RIG_CPUS	MACHINE_CPUS
/* The first RIG_CPUS are the idle tasks, "idle0" and on; the next is "task0". */
#define RIG_TASKS	8
#define RIG_DEPTH	40
/* Each call takes this much of the machine's stack. */
#define RIG_FRAME_BYTES	64

/* They are named "a" to "f". The last is in the module "mod", and exits by swap. */
enum { FUNC_A, FUNC_B, FUNC_C, FUNC_D, FUNC_E, FUNC_F, RIG_FUNCS };
#define RIG_ALL_FUNCS	(BIT(RIG_FUNCS) - 1)
#define RIG_NO_FUNC	(-1)

/**
 * struct rig_options - What a test may choose. 0 gives a roomy default.
 * @limits: The core's.
 * @khz: The clock's rate; by default a tick is a nanosecond.
 * @shardless: A bit for each CPU that has only just come online, and so has no shard.
 * @fast: Leave the gate as the engine sets it. Otherwise every call finds it closed.
 * @costly: Hooks take time, and are calibrated exactly.
 * @probes: Calls come through kp_hook_enter(), as from an fprobe, and not through the
 *	trampoline. They always do on a machine that has none.
 * @monotonic: The TSC is not used, so the trampoline hands every call to C.
 */
struct rig_options {
	struct kp_limits limits;
	u32 khz;
	unsigned long shardless;
	bool fast;
	bool costly;
	bool probes;
	bool monotonic;
};

/* What became of a call. */
enum rig_fate { RIG_TURNED_AWAY, RIG_REFUSED, RIG_RECORDED };

/* How a function is reached. A tail call is a jump: return from the callee, then the caller. */
enum rig_how { RIG_DIRECT, RIG_INDIRECT, RIG_TAIL };

/* The code that served an entry or an exit. */
enum rig_way { RIG_BY_ASSEMBLY, RIG_BY_FAST_C, RIG_BY_SLOW_C, RIG_WAYS };

/**
 * struct rig_activation - A call or an interrupt, on the machine's own stack.
 * @func: The function, or RIG_NO_FUNC.
 * @slot: Where its return address is.
 * @ret: That address, as a hook is told it.
 * @sp: The stack pointer in its body.
 * @began: For an interrupt, when.
 * @level: What it runs in.
 * @context: The preempt count.
 * @frames: How many recordings took it.
 * @recorded: Its end is going to be seen.
 * @restored: The engine has stopped since it began.
 * @tail: It was reached by a tail call.
 * @direct: The instruction before the address in @slot was a direct call of @func.
 */
struct rig_activation {
	int func;
	unsigned long slot;
	unsigned long ret;
	unsigned long sp;
	u64 began;
	enum kp_level level;
	u32 context;
	u32 frames;
	bool recorded;
	bool restored;
	bool tail;
	bool direct;
};

/* @stack[0] stands for the task itself, and @stack[@depth] is running. */
struct rig_task {
	struct task_struct *task;
	u32 depth;
	struct rig_activation stack[RIG_DEPTH + 1];
};

struct rig_cpu {
	u32 id;
	struct kp_cpu *view;
	struct rig_task *running;
	void *irq_stack;
};

/**
 * struct rig_settings - What a recording takes. Each set has a bit for each member.
 * @funcs: Its functions.
 * @under: Those of them that it records only inside of; 0 for no such limit.
 * @filtered: It has a task filter.
 * @tasks: The tasks that this chooses, by their place in &rig.tasks.
 * @slow_ns: Its threshold for slow calls, or 0.
 */
struct rig_settings {
	unsigned long funcs;
	unsigned long under;
	bool filtered;
	unsigned long tasks;
	u64 slow_ns;
};

/**
 * struct rig_recording - What module/instance/ keeps for a recording.
 * @profile: Its profile, or NULL if this place is free.
 * @settings: Those that it last started with.
 * @family: Its task filter, or NULL.
 * @floors: For its snapshots.
 * @turned_away: What kp_engine_turned_away() showed at its last reset.
 * @funcs: Its table has all of the rig's functions, whichever it selects.
 */
struct rig_recording {
	struct kp_profile *profile;
	struct rig_settings settings;
	struct kp_family *family;
	struct kp_floors floors;
	u64 turned_away;
	struct kp_func *funcs[RIG_FUNCS];
};

/**
 * struct rig - The machine, and what the engine records on it.
 * @test: Its test.
 * @options: See &struct rig_options.
 * @costs: What the hooks cost.
 * @core: What the recordings share.
 * @recordings: By index. The first is there from the start, and takes every call.
 * @recording: The one that rig_use() has chosen, which is what other functions work on.
 * @profile: Its profile.
 * @funcs: Its functions.
 * @online: A bit for each CPU that is to have a shard.
 * @snap: The latest snapshot.
 * @now: The clock.
 * @read: What the latest event read from it on arrival.
 * @last_read: What it read last.
 * @arguments: With &rig_options.probes, the registers that an entry finds.
 * @result: Likewise, what an exit finds.
 * @served: Entries and exits, by &enum rig_way.
 * @in_hook: The test has taken the gate itself, so events may leave it busy.
 * @cpu: Where events happen; at first CPU 0, which runs "task0".
 * @cpus: Its CPUs.
 * @tasks: Its tasks.
 * @task_list: Their task_structs, for &machine.tasks.
 * @stacks: The memory of all stacks.
 */
struct rig {
	struct kunit *test;
	struct rig_options options;
	struct kp_costs costs;
	struct kp_core *core;
	struct rig_recording recordings[KP_PROFILES];
	struct rig_recording *recording;
	struct kp_profile *profile;
	struct kp_func **funcs;
	unsigned long online;
	struct kp_snapshot *snap;
	u64 now;
	u64 read;
	u64 last_read;
	unsigned long arguments[7];
	unsigned long result;
	u64 served[RIG_WAYS];
	bool in_hook;
	struct rig_cpu *cpu;
	struct rig_cpu cpus[RIG_CPUS];
	struct rig_task tasks[RIG_TASKS];
	struct task_struct *task_list[RIG_TASKS + 1];
	void *stacks;
};

/* It lasts until the test ends, the next is made, or rig_destroy(). */
struct rig *rig_create(struct kunit *test, const struct rig_options *options);
void rig_destroy(struct rig *rig);
#define RIG(test, ...) rig_create(test, &(struct rig_options){ __VA_ARGS__ })

/* rig_call.c */
unsigned long rig_address(struct rig *rig, int place);
struct rig_activation *rig_activate(struct rig *rig, int func);
enum rig_fate rig_enter(struct rig *rig, int func, enum rig_how how);
void rig_return(struct rig *rig);
void rig_call(struct rig *rig, int func, s64 ticks);

/* rig_event.c. Between the first two, the caller is the running CPU and may call the engine. */
void rig_begin_step(struct rig *rig);
void rig_end_step(struct rig *rig);
void rig_settle(struct rig *rig);
void rig_interrupt(struct rig *rig, enum kp_level level, bool marked);
void rig_interrupt_end(struct rig *rig);
void rig_nmi(struct rig *rig, s64 ticks);
void rig_halt(struct rig *rig, bool halted);
void rig_leave(struct rig *rig, struct rig_task *next, bool runnable);
void rig_die(struct rig *rig, struct rig_task *next);
void rig_wake(struct rig *rig, struct rig_task *task);
void rig_switch(struct rig *rig, struct rig_task *next, bool runnable);

/* rig_control.c */
void rig_use(struct rig *rig, unsigned int index);
void rig_add(struct rig *rig, unsigned int index);
void rig_remove(struct rig *rig);
void rig_start(struct rig *rig, const struct rig_settings *settings);
void rig_stop(struct rig *rig);
void rig_reset(struct rig *rig);
void rig_rehash(struct rig *rig);
void rig_set_under(struct rig *rig, unsigned long funcs);
void rig_set_slow(struct rig *rig, u64 ns);

struct kp_counter *rig_counter(struct rig *rig, const char *name, enum kp_counter_kind kind);
struct kp_site *rig_site(struct rig *rig, const struct kp_counter *counter, unsigned long ip);

static inline void rig_acquire(struct rig *rig, const struct kp_counter *counter,
			       struct kp_site *site, unsigned long key, u64 size)
{
	kp_resource_acquire(&rig->profile->resources, &rig->cpu->view->shares[rig->profile->index],
			    counter, site, key, size, rig->now);
}

static inline void rig_release(struct rig *rig, const struct kp_counter *counter, unsigned long key)
{
	kp_resource_release(&rig->profile->resources, &rig->cpu->view->shares[rig->profile->index],
			    counter, key);
}

/* rig_view.c. These take a snapshot, which ends the life of the one before. */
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

/* False in an interrupt that has made no call yet, and in a task that has made none. */
static inline bool rig_in_call(struct rig *rig)
{
	return rig->cpu->running->depth && rig_top(rig)->func != RIG_NO_FUNC;
}

static inline enum kp_exit rig_exit(int func)
{
	return func == FUNC_F ? KP_EXIT_SWAP : KP_EXIT_CALL;
}

/* What @cpu keeps for the recording. */
static inline struct kp_share *rig_share(struct rig *rig, int cpu)
{
	return &rig->core->cpus[cpu]->shares[rig->profile->index];
}

static inline void rig_begin(struct rig *rig, int func)
{
	rig_enter(rig, func, RIG_DIRECT);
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

static inline u64 rig_fast_events(struct rig *rig)
{
	return rig->served[RIG_BY_ASSEMBLY] + rig->served[RIG_BY_FAST_C];
}

static inline void rig_on(struct rig *rig, int cpu)
{
	rig->cpu = &rig->cpus[cpu];
}

#endif
