// SPDX-License-Identifier: GPL-2.0
/* Builds the rig's machine, and takes it down. */
#include "machine/standins.h"

#include "engine/engine.h"
#include "engine/gate.h"
#include "rig.h"

/* The tasks' stacks lie in the middle, with interrupt stacks on both sides. */
#define STACKS_BYTES	((RIG_TASKS + RIG_CPUS) * THREAD_SIZE)
#define TSC_BEHIND	123456

static const struct kp_costs exact_costs = {
	.call[KP_EXIT_CALL] = { .inner = 17, .outer = 29 },
	.call[KP_EXIT_SWAP] = { .inner = 19, .outer = 37 },
	.twin = { .inner = 4, .outer = 6 },
	.slow_entry.inner = 5,
	.slow_exit.outer = 13,
	.refused = 61,
	.event = 11,
	.skipped = 7,
	.looked_up = 9,
	.passed = 15,
};

/* The engine exists once, and so can a rig. */
static struct rig *the_rig;

static void release(void *arg)
{
	struct rig *rig = arg;
	int i;

	if (rig->core) {
		kp_engine_stop();
		for (i = 0; i < KP_PROFILES; i++) {
			rig_use(rig, i);
			if (rig->profile)
				rig_remove(rig);
		}
		kp_engine_exit();
		kp_core_destroy(rig->core);
	}
	for (i = 0; i < RIG_TASKS; i++)
		kfree(rig->tasks[i].task);
	if (rig->stacks)
		free_pages_exact(rig->stacks, STACKS_BYTES);
	kfree(rig);
	the_rig = NULL;
}

void rig_destroy(struct rig *rig)
{
	kunit_release_action(rig->test, release, rig);
}

static void make_task(struct rig *rig, int number)
{
	struct task_struct *task = kzalloc(sizeof(*task), GFP_KERNEL);
	bool idle = number < RIG_CPUS;

	KUNIT_ASSERT_NOT_NULL(rig->test, task);
	task->stack = rig->stacks + (1 + number) * THREAD_SIZE;
	task->pid = idle ? 0 : 100 + number - RIG_CPUS;
	task->tgid = task->pid;
	task->group_leader = task;
	snprintf(task->comm, sizeof(task->comm), idle ? "idle%d" : "task%d",
		 idle ? number : number - RIG_CPUS);
	rig->tasks[number].task = task;
	rig->task_list[number] = task;
}

static void boot(struct rig *rig)
{
	int i;

	rig->stacks = alloc_pages_exact(STACKS_BYTES, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(rig->test, rig->stacks);
	for (i = 0; i < RIG_TASKS; i++)
		make_task(rig, i);
	for (i = 0; i < RIG_CPUS; i++) {
		rig->cpus[i] = (struct rig_cpu){
			.id = i,
			.running = i ? &rig->tasks[i] : rig_task(rig, 0),
			.irq_stack = rig->stacks + (i ? RIG_TASKS + i : 0) * THREAD_SIZE,
		};
		per_cpu(kp_gate, i) = (struct kp_gate){};
	}
	rig->cpu = rig->cpus;
	rig->now = 1000000;
	machine = (struct machine){
		.online = BIT(RIG_CPUS) - 1,
		.tasks = rig->task_list,
		.khz = rig->options.khz ?: USEC_PER_SEC,
		.tsc_behind = TSC_BEHIND,
		.costs = &rig->costs,
	};
	kp_clock = (struct kp_clock){ .tsc_offset = TSC_BEHIND };
	kp_clock_init();
	kp_clock_use(!rig->options.monotonic && IS_ENABLED(CONFIG_X86_64));
}

static void choose_costs(struct rig *rig)
{
	const struct rig_options *options = &rig->options;

	if (!options->costly)
		return;
	rig->costs = exact_costs;
	/*
	 * These pass before a slow entry or exit reads the clock. The rig can charge them only
	 * if it knows that any reading by C is the slow path's.
	 */
	if (options->fast && (options->probes || options->monotonic))
		return;
	rig->costs.slow_entry.outer = 3;
	rig->costs.slow_exit.inner = 2;
	rig->costs.missed = 8;
}

struct rig *rig_create(struct kunit *test, const struct rig_options *options)
{
	struct kp_limits limits = {
		.depth = options->limits.depth ?: RIG_DEPTH,
		.tasks = options->limits.tasks ?: RIG_TASKS,
		.nodes = options->limits.nodes ?: 256,
		.sites = options->limits.sites ?: 64,
		.resources = options->limits.resources ?: 256,
		.trace_mb = options->limits.trace_mb,
	};
	struct rig *rig;
	int i;

	if (the_rig)
		rig_destroy(the_rig);
	rig = kzalloc(sizeof(*rig), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, rig);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release, rig), 0);
	the_rig = rig;
	rig->test = test;
	rig->options = *options;
	rig->options.probes |= !MACHINE_HAS_TRAMPOLINE;
	rig->online = ~options->shardless;
	choose_costs(rig);
	boot(rig);

	rig->core = kp_core_create(&limits, RIG_CPUS, &rig->online, machine.khz);
	KUNIT_ASSERT_NOT_NULL(test, rig->core);
	for (i = 0; i < RIG_CPUS; i++)
		rig->cpus[i].view = rig->core->cpus[i];
	KUNIT_ASSERT_EQ(test, kp_engine_init(rig->core), 0);
	rig_add(rig, 0);
	rig_start(rig, &(struct rig_settings){ .funcs = RIG_ALL_FUNCS });
	return rig;
}
