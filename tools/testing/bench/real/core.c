// SPDX-License-Identifier: GPL-2.0
/*
 * Times entry and exit on the real CPU, while User Mode Linux boots. Prints
 * "bench: NAME PICOSECONDS" for one call, in the fastest of many passes.
 * The engine is the module's own, on the stand-ins of the KUnit suites.
 */
#define pr_fmt(fmt) "bench: " fmt

#include "machine/standins.h"

#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/ips.h"
#include "profile/fast.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "sites.h"

#define PATHS		(OUTERS * INNERS)
#define CALLS		(PATHS + OUTERS)	/* in a pass */
#define PASSES		300
/* Shares no factor with PATHS, so that its multiples visit each path once. */
#define SCATTER		7919
#define CLOCK_KHZ	2500000

/* A run of calls of inner functions, @step bytes apart. */
struct inners {
	unsigned long first;
	unsigned long step;
	unsigned int count;
};

typedef void outer_fn(unsigned long ip, const struct inners *inners);

/* What sites.S needs. */
asmlinkage outer_fn bench_outer_body;

static struct kp_cpu *cpu;
/* Events that left the path being timed. The engine reads the clock in C only for those. */
#define surprises machine.clock.c_reads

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
	u64 now = read_clock();
	struct kp_wanted wanted;

	kp_stack_ask(cpu, ip, cpu->core->running, &wanted);
	return kp_stack_enter(cpu, &call, &wanted, now);
}

static __always_inline unsigned long exit_slowly(unsigned long slot)
{
	u64 now = read_clock();
	struct kp_frame *frame = kp_stack_find(cpu->task, slot, false);
	unsigned long ret = frame->ret;

	kp_stack_leave(cpu, frame, 0, 0, now);
	return ret;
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

static noinline void enter_off_path(unsigned long ip, unsigned long slot)
{
	surprises++;
	enter_slowly(ip, slot, 0);
}

static noinline void exit_off_path(unsigned long slot)
{
	surprises++;
	exit_slowly(slot);
}

static __always_inline void call_fast(unsigned long ip, const struct inners *inners,
				      u64 (*clock)(void))
{
	unsigned long outer = (unsigned long)__builtin_frame_address(0), inner = outer - 64;
	unsigned int i;

	if (!kp_fast_enter(cpu, ip, outer, 0, 0, clock()))
		enter_off_path(ip, outer);
	for (i = 0; i < inners->count; i++) {
		if (!kp_fast_enter(cpu, inners->first + i * inners->step, inner, 0, 0, clock()))
			enter_off_path(inners->first + i * inners->step, inner);
		barrier();
		if (!kp_fast_exit(cpu, inner, clock()))
			exit_off_path(inner);
		barrier();
	}
	if (!kp_fast_exit(cpu, outer, clock()))
		exit_off_path(outer);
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

		machine_enter(0, 0);
		call_function(function_at(bench_hooked, INNERS + path / INNERS), &one);
		machine_leave();
		err = kp_core_refill(cpu->core);
	}
	return min(err, 0);
}

static void unhook(void)
{
}

static void frozen_start(void *profile)
{
	unsigned int i;

	for (i = 0; i < INNERS + OUTERS; i++)
		kp_ips_set(function_at(bench_hooked, i), 0, true, false);
	kp_profile_start(profile, false);
}

static int set_up(struct kp_profile *profile, enum kp_exit exit)
{
	static const struct kp_backend backend = { .name = "bench", .stop = unhook };
	struct kp_error error;
	unsigned int i;
	int err;

	for (i = 0; i < INNERS + OUTERS; i++) {
		struct kp_func *func = kp_funcs_get(&profile->funcs, "function", "", i);

		if (!func)
			return -ENOMEM;
		func->exit = exit;
		func->selected = true;
		err = kp_profile_add_func(profile, func, function_at(bench_hooked, i));
		if (err)
			return err;
	}
	err = kp_profile_expect(profile, INNERS + OUTERS, 0) ?: kp_engine_start(&backend, &error) ?:
	      kp_ips_reserve(INNERS + OUTERS);
	if (err)
		return err;
	cpu = profile->core->cpus[0];
	kp_freeze(frozen_start, NULL, profile);
	return grow_tree();
}

static u64 calls_ended(void)
{
	struct kp_task_sums sums;

	kp_task_sum(cpu->task, 0, &cpu->core->costs, &sums);
	return sums.calls;
}

/* A hot pass makes as many calls, but all on two paths. */
static void time_passes(const char *name, outer_fn *call, const char *text, bool spread)
{
	struct inners inners = { function_at(text, 0), spread * FUNCTION_BYTES, INNERS };
	u64 calls = calls_ended(), best = U64_MAX;
	unsigned int pass, i, spoilt = 0;

	for (pass = 0; pass < PASSES; pass++) {
		u64 start;

		surprises = 0;
		machine_enter(0, 0);
		start = ktime_get_ns();
		for (i = 0; i < OUTERS; i++)
			call(function_at(text, INNERS + spread * i), &inners);
		/* A call that the host interrupts is too long for the fast path, and spoils its pass. */
		if (!surprises)
			best = min(best, ktime_get_ns() - start);
		spoilt += !!surprises;
		machine_leave();
	}
	calls = calls_ended() - calls;
	if (spoilt == PASSES || calls != (text == bench_hooked ? PASSES * CALLS : 0))
		pr_err("%s failed: %llu calls, and %u passes left the path\n", name, calls, spoilt);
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
	struct kp_core *core = kp_core_create(&limits, 1, &machine.online, CLOCK_KHZ);
	struct kp_profile *profile = core ? kp_profile_create(core, 0) : NULL;
	int err = profile ? kp_engine_init(core) ?: set_up(profile, exit) : -ENOMEM;

	if (err) {
		pr_err("setting up failed with %d\n", err);
		return;
	}
	if (exit == KP_EXIT_SWAP) {
		time_both("swap", call_function, bench_hooked);
	} else {
		pr_info("nodes %u\n", kp_pool_used(&profile->tree.nodes));
		time_both("plain", call_function, bench_plain);
		time_both("call", call_function, bench_hooked);
		time_both("fast", fast_with_clock, bench_hooked);
		time_both("clockless", fast_without_clock, bench_hooked);
		time_both("slow", slow_with_clock, bench_hooked);
	}
	kp_engine_stop();
	kp_engine_exit();
	kp_profile_destroy(profile);
	kp_core_destroy(core);
}

static int __init bench_init(void)
{
	static struct task_struct *tasks[2];
	static const struct kp_costs no_costs;

	tasks[0] = current;
	machine = (struct machine){
		.online = 1, .running = { current }, .tasks = tasks, .khz = CLOCK_KHZ, .costs = &no_costs,
	};
	kp_clock_init();
	time_recording(KP_EXIT_CALL);
	time_recording(KP_EXIT_SWAP);
	return 0;
}
late_initcall(bench_init);
