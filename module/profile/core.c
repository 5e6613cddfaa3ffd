// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "lib/memory.h"
#include "core.h"

/* A CPU's view and that of its NMIs. A power of two, so that the allocator aligns it. */
#define VIEW_BYTES roundup_pow_of_two(2 * sizeof(struct kp_cpu))

/* on_suspend_resume() in engine/events.c needs a CPU's counts to be on one page. */
static_assert(2 * sizeof(struct kp_cpu) <= PAGE_SIZE);

static int add_cpu(struct kp_core *core, u32 id)
{
	struct kp_cpu *cpu, *pair = kp_alloc_node(VIEW_BYTES, kp_cpu_nid(id));
	unsigned int index;

	if (!pair)
		return -ENOMEM;
	for (cpu = pair; cpu < pair + 2; cpu++) {
		cpu->core = core;
		cpu->id = id;
		cpu->in_nmi = cpu != pair;
		cpu->nmi = pair + 1;
		for (index = 0; index < KP_PROFILES; index++)
			cpu->shares[index].in_nmi = cpu->in_nmi;
	}
	pair->next = pair->nmi;
	if (id)
		core->cpus[id - 1]->nmi->next = pair;
	core->cpus[id] = pair;
	return 0;
}

/* @online must outlast the core. NULL if memory is short. */
struct kp_core *kp_core_create(const struct kp_limits *limits, u32 nr_cpus,
			       const unsigned long *online, u32 khz)
{
	struct kp_core *core = kp_alloc(sizeof(*core));
	u32 i;

	if (!core)
		return NULL;
	core->serial = 1;
	core->online = online;
	core->limits = *limits;
	core->timebase = kp_timebase(khz);
	for (i = 0; i < KP_LEVELS; i++)
		core->roots[i] = (struct kp_node){ .level = i, .index = KP_NO_PROFILE };
	mutex_init(&core->grow_lock);
	/* The states of the CPUs' idle tasks do not count against the limit. */
	kp_tasks_init(&core->tasks, &core->roots[KP_LEVEL_TASK], limits->tasks + nr_cpus,
		      limits->depth);
	kp_counters_init(&core->counters);
	core->cpus = kp_alloc(nr_cpus * sizeof(*core->cpus));
	core->nr_cpus = nr_cpus;
	for (i = 0; i < nr_cpus; i++) {
		if (!core->cpus || add_cpu(core, i)) {
			kp_core_destroy(core);
			return NULL;
		}
	}
	return core;
}

void kp_core_destroy(struct kp_core *core)
{
	struct kp_shard *shard;
	u32 id;

	if (!core)
		return;
	while ((shard = core->shards)) {
		core->shards = shard->next;
		kp_shard_destroy(shard);
	}
	kp_counters_destroy(&core->counters);
	kp_tasks_empty(&core->tasks);
	mutex_destroy(&core->grow_lock);
	for (id = 0; core->cpus && id < core->nr_cpus; id++)
		kp_free(core->cpus[id], VIEW_BYTES);
	kp_free(core->cpus, core->nr_cpus * sizeof(*core->cpus));
	kp_free(core, sizeof(*core));
}

void kp_core_set_costs(struct kp_core *core, const struct kp_costs *costs)
{
	struct kp_task *task;
	u32 i, index;

	kp_tasks_for_each(task, i, &core->tasks)
		for (index = 0; task->id.key && index < KP_PROFILES; index++)
			kp_task_settle(task, index, &core->costs);
	core->costs = *costs;
}

/*
 * Once no profile is running and no call can return into a hook: drops the ghosts
 * and markers, and forgets which task is where.
 */
void kp_core_forget_tasks(struct kp_core *core)
{
	struct kp_task *task;
	struct kp_cpu *cpu;
	u32 i;

	kp_tasks_for_each(task, i, &core->tasks) {
		if (!task->id.key)
			continue;
		task->top = task->base;
		task->markers = 0;
		task->dials = 0;
		task->reserved = 0;
		task->out = false;
		task->paused = false;
	}
	kp_tasks_unwatch(&core->tasks);
	kp_for_each_cpu(cpu, core) {
		if (cpu->in_nmi)
			continue;
		cpu->task = NULL;
		cpu->owner = NULL;
		cpu->leaving = NULL;
		cpu->halted = false;
	}
}
