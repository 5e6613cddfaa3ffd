// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "bodies.h"
#include "capture.h"
#include "manage.h"
#include "recorder.h"
#include "slow.h"

/* The fast exit counts a call in the first block of its histogram, so it must end there. */
s64 kp_longest_fast_call(const struct kp_core *core)
{
	return div64_u64(kp_bin_low(KP_BLOCK_BINS) << KP_TIMEBASE_SHIFT, core->timebase.to_ns);
}

/* A stopped profile at @index, which must be free. NULL if memory is short. */
struct kp_profile *kp_profile_create(struct kp_core *core, unsigned int index)
{
	struct kp_profile *profile = kp_alloc(sizeof(*profile));
	const struct kp_limits *limits = &core->limits;

	if (!profile)
		return NULL;
	profile->core = core;
	profile->index = index;
	profile->generation = 1;
	profile->funcs.index = index;
	kp_tree_init(&profile->tree, index, limits->nodes);
	kp_rotation_init(&profile->rotation, limits->nodes);
	kp_recorder_init(&profile->recorder, limits->trace_mb);
	kp_sites_init(&profile->sites, limits->sites);
	/* What CPUs hold for themselves does not count against the limit. */
	kp_resources_init(&profile->resources, limits->resources + core->nr_cpus * KP_RESOURCE_CACHE);

	mutex_lock(&core->grow_lock);
	profile->since = core->serial;
	core->profiles[index] = profile;
	mutex_unlock(&core->grow_lock);
	/* No hook looks at a stopped profile's limit, so this needs no freeze. */
	kp_profile_set_slow(profile, 0);
	return profile;
}

/* kp_funcs_get(), but safe while a snapshot copies the table. */
struct kp_func *kp_profile_get_func(struct kp_profile *profile, const char *name,
				    const char *module, unsigned int instance)
{
	struct kp_func *func;

	mutex_lock(&profile->core->grow_lock);
	func = kp_funcs_get(&profile->funcs, name, module, instance);
	mutex_unlock(&profile->core->grow_lock);
	return func;
}

/*
 * Makes @func ready to be selected at @ip. If it had nodes under another address
 * or exit, kp_tree_rehash() must follow.
 */
int kp_profile_add_func(struct kp_profile *profile, struct kp_func *func, unsigned long ip)
{
	int ret;

	mutex_lock(&profile->core->grow_lock);
	ret = kp_tree_reserve(&profile->tree, func);
	mutex_unlock(&profile->core->grow_lock);
	if (!ret && !func->ip)
		kp_funcs_place(&profile->funcs, func, ip);
	return ret;
}

/* A threshold of 0 keeps no call. Any other needs kp_profile_keep_slow_calls() first. */
void kp_profile_set_slow(struct kp_profile *profile, u64 ns)
{
	struct kp_core *core = profile->core;
	s64 least = kp_longest_fast_call(core);
	unsigned int index;

	profile->slow_ticks = ns ? kp_ns_to_ticks(&core->timebase, ns) + 1 : S64_MAX;
	core->fast_limits[profile->index] = min(profile->slow_ticks, least);
	for (index = 0; index < KP_PROFILES; index++)
		if (core->profiles[index])
			least = min(least, core->fast_limits[index]);
	WRITE_ONCE(core->fast_limits[KP_PROFILES], least);
}

/* Sorts the profile's open calls into inside and outside of its "under" functions. */
static void sort_frames(struct kp_task *task, unsigned int index, bool under)
{
	struct kp_frame *frame;
	bool inside = false;

	for (frame = task->base + 1; frame <= task->top; frame++) {
		if (frame->flags & KP_FRAME_BOUNDARY)
			inside = false;
		if (kp_frame_index(frame) != index)
			continue;
		inside |= !under || kp_frame_func(frame)->under || frame->node->deferred;
		frame->flags &= ~KP_FRAME_OUTSIDE;
		frame->flags |= inside ? 0 : KP_FRAME_OUTSIDE;
	}
}

/*
 * Records its selected functions from now on: with @under, only inside those that have
 * that mark. Call it again whenever the marks have changed.
 */
void kp_profile_start(struct kp_profile *profile, bool under)
{
	struct kp_core *core = profile->core;
	u8 bit = kp_profile_bit(profile);
	struct kp_task *task;
	u32 i;

	if ((core->running & bit) && (under || (core->under & bit)))
		kp_tasks_for_each(task, i, &core->tasks)
			if (task->id.key)
				sort_frames(task, profile->index, under);
	core->under = under ? core->under | bit : core->under & ~bit;
	WRITE_ONCE(core->running, core->running | bit);
}

/* Turns the task's frames of one profile into ghosts, and returns how many they were. */
static u32 make_ghosts(struct kp_core *core, struct kp_task *task, unsigned int index)
{
	struct kp_part *part = &task->parts[index];
	u32 ghosts = kp_task_depth(task, index);
	struct kp_task_sums sums;
	struct kp_frame *frame;

	kp_recorder_forget_task(task, index);
	/* The task keeps what the open calls have gathered. */
	kp_task_settle(task, index, &core->costs);
	kp_task_sum(task, index, &core->costs, &sums);
	kp_stack_of(task->base)->cpu[index] = sums.cpu;
	memcpy(part->not_running, sums.not_running, sizeof(part->not_running));
	part->overhead = sums.overhead;
	task->reserved -= task->passes[index].room;
	task->passes[index].room = 0;
	part->granted = 0;

	for (frame = task->top; ghosts && frame != task->base; frame--) {
		if (kp_frame_index(frame) != index)
			continue;
		frame->exit = kp_frame_exit(frame);
		frame->role = KP_ROLE_NONE;
		frame->node = &core->roots[kp_frame_level(frame)];
		frame->flags &= ~(KP_FRAME_SPILLED | KP_FRAME_NESTED | KP_FRAME_OUTSIDE);
	}
	return ghosts;
}

/* Its open calls are counted as lost. Those of the other profiles go on. */
void kp_profile_stop(struct kp_profile *profile)
{
	struct kp_core *core = profile->core;
	struct kp_counts *counts = &core->cpus[0]->shares[profile->index].counts;
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, &core->tasks)
		if (task->id.key)
			counts->lost[KP_LOST_STOPPED] += make_ghosts(core, task, profile->index);
	core->under &= ~kp_profile_bit(profile);
	core->following &= ~kp_profile_bit(profile);
	core->tracing &= ~kp_profile_bit(profile);
	WRITE_ONCE(core->running, core->running & ~kp_profile_bit(profile));
}

static void free_what_hooks_fill(struct kp_profile *profile)
{
	struct kp_share *share;
	struct kp_cpu *cpu;

	kp_for_each_cpu(cpu, profile->core) {
		share = &cpu->shares[profile->index];
		kp_free(share->slow, sizeof(*share->slow));
		share->slow = NULL;
	}
	kp_free(profile->exited, sizeof(*profile->exited));
	profile->exited = NULL;
}

/* Gives back its memory. Paths that hold live resources keep the tree alive. */
void kp_profile_shrink(struct kp_profile *profile)
{
	mutex_lock(&profile->core->grow_lock);
	free_what_hooks_fill(profile);
	kp_rotation_empty(&profile->rotation);
	kp_profile_forget_bodies(profile);
	kp_pool_empty(&profile->recorder.chunks);
	if (!kp_pool_used(&profile->tree.nodes)) {
		kp_tree_empty(&profile->tree);
		kp_funcs_empty(&profile->funcs);
	}
	mutex_unlock(&profile->core->grow_lock);
}

/* No counter may feed it any more, since before that reset, and it must time every call. */
void kp_profile_destroy(struct kp_profile *profile)
{
	struct kp_core *core = profile->core;
	struct kp_counter *counter;
	struct kp_cpu *cpu;

	mutex_lock(&core->grow_lock);
	core->profiles[profile->index] = NULL;
	list_for_each_entry(counter, &core->counters.all, list)
		counter->listed &= ~kp_profile_bit(profile);
	free_what_hooks_fill(profile);
	kp_for_each_cpu(cpu, core)
		cpu->shares[profile->index] = (struct kp_share){ .in_nmi = cpu->in_nmi };
	mutex_unlock(&core->grow_lock);

	kp_captures_destroy(profile);
	kp_handoffs_destroy(profile->handoffs);
	kp_resources_empty(&profile->resources);
	kp_sites_destroy(&profile->sites);
	kp_rotation_empty(&profile->rotation);
	kp_profile_forget_bodies(profile);
	kp_pool_empty(&profile->recorder.chunks);
	kp_tree_empty(&profile->tree);
	kp_funcs_empty(&profile->funcs);
	kp_free(profile, sizeof(*profile));
}
