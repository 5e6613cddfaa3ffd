// SPDX-License-Identifier: GPL-2.0
/*
 * Times entry and exit on the real CPU, while User Mode Linux boots. Prints
 * "bench: NAME PICOSECONDS" for one call, in the fastest of many passes.
 */
#define pr_fmt(fmt) "bench: " fmt

#include <linux/init.h>
#include <linux/linkage.h>
#include <linux/sched/task_stack.h>
#include <linux/timekeeping.h>

#include "arch/x86/layout.h"
#include "arch/x86/trampoline.h"
#include "profile/fast.h"
#include "profile/stack.h"
#include "profile/switch.h"
#include "sites.h"

#define PATHS		(OUTERS * INNERS)
#define CALLS		(PATHS + OUTERS)	/* in a pass */
#define PASSES		300
/* Shares no factor with PATHS, so that its multiples visit each path once. */
#define SCATTER		7919
#define CLOCK_KHZ	2500000
#define GATE(member)	kp_gate[GATE_##member / sizeof(long)]

/* A run of calls of inner functions, @step bytes apart. */
struct inners {
	unsigned long first;
	unsigned long step;
	unsigned int count;
};

typedef void outer_fn(unsigned long ip, const struct inners *inners);

/* What sites.S needs. */
asmlinkage outer_fn bench_outer_body;
unsigned long kp_gate[GATE_SOFTIRQS / sizeof(long)];
const u32 kp_x86_context_mask = KP_CONTEXT_MASK;
void *bench_current;
u32 bench_preempt_count;
u64 kp_clock;
bool kp_under_map[1];

static struct kp_cpu *cpu;
static unsigned long surprises;		/* events that left the path being timed */

static __always_inline u64 read_clock(void)
{
	return __builtin_ia32_rdtsc();
}

static __always_inline u64 no_clock(void)
{
	return 0;
}

static __always_inline struct kp_frame *enter_slowly(unsigned long ip, unsigned long slot,
						     unsigned long ret)
{
	struct kp_call call = { .ip = ip, .slot = slot, .ret = ret, .floor = slot };

	return kp_stack_enter(cpu, &call, read_clock());
}

static __always_inline unsigned long exit_slowly(unsigned long slot)
{
	u64 now = read_clock();
	struct kp_frame *frame = kp_stack_find(cpu->task, slot, false);
	unsigned long ret = frame->ret;

	kp_stack_leave(cpu, frame, now);
	return ret;
}

/* A slow entry can replace the table. */
static void copy_table(void)
{
	GATE(CHAINS) = (unsigned long)cpu->shard->table.chains;
	GATE(CHAIN_MASK) = cpu->shard->table.mask * sizeof(void *);
}

asmlinkage unsigned int kp_x86_enter(unsigned long ip, unsigned long *slot)
{
	struct kp_frame *frame = enter_slowly(ip, (unsigned long)slot, *slot);
	enum kp_exit exit = frame ? kp_frame_exit(frame) : KP_EXIT_NONE;

	surprises++;
	copy_table();
	if (exit == KP_EXIT_SWAP)
		*slot = (unsigned long)kp_swap_return;
	return exit;
}

asmlinkage unsigned long kp_x86_exit(unsigned long slot)
{
	surprises++;
	return exit_slowly(slot);
}

asmlinkage void bench_outer_body(unsigned long ip, const struct inners *inners)
{
	unsigned int i;

	for (i = 0; i < inners->count; i++)
		((void (*)(void))(inners->first + i * inners->step))();
}

static void call_function(unsigned long ip, const struct inners *inners)
{
	((outer_fn *)ip)(ip, inners);
}

static __always_inline void call_fast(unsigned long ip, const struct inners *inners,
				      u64 (*clock)(void))
{
	unsigned long outer = (unsigned long)__builtin_frame_address(0), inner = outer - 64;
	unsigned int i;

	surprises += !kp_fast_enter(cpu, ip, outer, 0, 0, clock());
	for (i = 0; i < inners->count; i++) {
		if (!kp_fast_enter(cpu, inners->first + i * inners->step, inner, 0, 0, clock()))
			surprises++;
		barrier();
		if (!kp_fast_exit(cpu, inner, KP_EXIT_CALL, clock()))
			surprises++;
		barrier();
	}
	surprises += !kp_fast_exit(cpu, outer, KP_EXIT_CALL, clock());
}

static void fast_with_clock(unsigned long ip, const struct inners *inners)
{
	call_fast(ip, inners, read_clock);
}

static void fast_without_clock(unsigned long ip, const struct inners *inners)
{
	call_fast(ip, inners, no_clock);
}

static void slow_with_clock(unsigned long ip, const struct inners *inners)
{
	unsigned long outer = (unsigned long)__builtin_frame_address(0), inner = outer - 64;
	unsigned int i;

	enter_slowly(ip, outer, 0);
	for (i = 0; i < inners->count; i++) {
		enter_slowly(inners->first + i * inners->step, inner, 0);
		exit_slowly(inner);
	}
	exit_slowly(outer);
}

static unsigned long function_at(const char *text, unsigned int number)
{
	return (unsigned long)text + number * FUNCTION_BYTES;
}

/* Makes the nodes in scattered order, or the prefetcher would know what comes next. */
static int grow_tree(void)
{
	unsigned int i;
	int err = 0;

	for (i = 0; i < PATHS && err >= 0; i++) {
		unsigned int path = i * SCATTER % PATHS;
		struct inners one = { function_at(bench_hooked, path % INNERS), 0, 1 };

		call_function(function_at(bench_hooked, INNERS + path / INNERS), &one);
		err = kp_profile_refill(cpu->profile);
	}
	return min(err, 0);
}

static int set_up(struct kp_profile *profile, enum kp_exit exit)
{
	struct kp_identity id = { .key = current, .stack = (unsigned long)task_stack_page(current) };
	struct kp_demand demand = { .functions = INNERS + OUTERS };
	unsigned int i;
	int err;

	for (i = 0; i < demand.functions; i++) {
		struct kp_func *func = kp_funcs_get(&profile->funcs, "function", "", i);

		if (!func)
			return -ENOMEM;
		func->exit = exit;
		func->hooked = true;
		err = kp_profile_add_func(profile, func, function_at(bench_hooked, i));
		if (err)
			return err;
	}
	err = kp_profile_expect(profile, &demand);
	if (err)
		return err;

	cpu = profile->cpus[0];
	kp_switch_begin_event(cpu, id.key, read_clock());
	cpu->task = kp_tasks_add(&profile->tasks, &id);
	if (!cpu->task)
		return -ENOMEM;
	bench_current = current;
	GATE(OPEN) = (unsigned long)current;
	GATE(CPU) = (unsigned long)cpu;
	GATE(TASK) = (unsigned long)cpu->task;
	copy_table();
	GATE(FAST_LIMIT) = cpu->fast_limit;
	GATE(TO_NS) = cpu->to_ns;
	return grow_tree();
}

/* A hot pass makes as many calls, but all on two paths. */
static void time_passes(const char *name, outer_fn *call, const char *text, bool spread)
{
	struct inners inners = { function_at(text, 0), spread * FUNCTION_BYTES, INNERS };
	u64 calls = cpu->task->calls, best = U64_MAX;
	unsigned int pass, i;

	for (pass = 0; pass < PASSES; pass++) {
		u64 start = ktime_get_ns();

		for (i = 0; i < OUTERS; i++)
			call(function_at(text, INNERS + spread * i), &inners);
		best = min(best, ktime_get_ns() - start);
		/* The first pass may use more stack than any before, which is noted slowly. */
		if (!pass)
			surprises = 0;
	}
	calls = cpu->task->calls - calls;
	if (surprises || calls != (text == bench_hooked ? PASSES * CALLS : 0))
		pr_err("%s failed: %llu calls, %lu off the path\n", name, calls, surprises);
	else
		pr_info("%s_%s %llu\n", name, spread ? "spread" : "hot", best * 1000 / CALLS);
}

static void time_both(const char *name, outer_fn *call, const char *text)
{
	time_passes(name, call, text, false);
	time_passes(name, call, text, true);
}

static void time_recording(enum kp_exit exit)
{
	struct kp_limits limits = { .depth = 128, .tasks = 8, .nodes = 2 * CALLS };
	struct kp_profile *profile = kp_profile_create(&limits, 1, cpumask_bits(cpu_online_mask),
						       CLOCK_KHZ);
	int err = profile ? set_up(profile, exit) : -ENOMEM;

	if (err) {
		pr_err("setting up failed with %d\n", err);
	} else if (exit == KP_EXIT_SWAP) {
		time_both("swap", call_function, bench_hooked);
	} else {
		pr_info("nodes %u\n", kp_pool_used(&profile->tree.nodes));
		time_both("plain", call_function, bench_plain);
		time_both("call", call_function, bench_hooked);
		time_both("fast", fast_with_clock, bench_hooked);
		time_both("clockless", fast_without_clock, bench_hooked);
		time_both("slow", slow_with_clock, bench_hooked);
	}
	if (profile)
		kp_profile_destroy(profile);
}

static int __init bench_init(void)
{
	time_recording(KP_EXIT_CALL);
	time_recording(KP_EXIT_SWAP);
	return 0;
}
late_initcall(bench_init);
