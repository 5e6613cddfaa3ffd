// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>

#include "lib/memory.h"
#include "capture.h"
#include "recorder.h"
#include "refill.h"
#include "reset.h"
#include "slow.h"
#include "switch.h"
#include "ticket.h"
#include "tidy.h"
#include "trail.h"
#include "wait.h"

/*
 * Makes the frames of profile @index begin at @now, and leaves the others' times alone.
 *
 * A call's time not running is the sum over its own frame and all above it, and each open
 * interrupt above it is going to add its CPU time. So going down the stack, each frame
 * gets whatever makes that sum come out right: 0 for a frame that begins anew.
 */
static void restart_frames(struct kp_task *task, unsigned int index, u64 now)
{
	s64 before[KP_CAUSES] = {}, after[KP_CAUSES] = {}, cpu_time;
	struct kp_frame *frame;
	int why;

	for (frame = task->top; frame != task->base; frame--) {
		bool anew = kp_frame_index(frame) == index;

		kp_frame_charge(frame, KP_CAUSE_SLEEP, 0);
		cpu_time = kp_task_clock(task, now) - frame->start;
		for (why = 0; why < KP_CAUSES; why++) {
			before[why] += frame->not_running[why];
			cpu_time -= before[why];
			frame->not_running[why] = (anew ? 0 : before[why]) - after[why];
			after[why] += frame->not_running[why];
		}
		if (frame->flags & KP_FRAME_BOUNDARY) {
			why = kp_level_cause(kp_frame_level(frame));
			before[why] += cpu_time;
			after[why] += anew ? 0 : cpu_time;
		}
		if (!anew)
			continue;
		frame->start = kp_task_clock(task, now);
		frame->entered = now;
		frame->children = 0;
		frame->weight = 1;
		/* Trails and values go. */
		frame->has_pending = false;
		frame->value = 0;
		frame->node = kp_node_plain(frame->node);
		kp_tree_keep(frame->node);
	}
}

/* Returns how many calls of the profile it has open. */
static u32 clear_task(struct kp_profile *profile, struct kp_task *task, u64 now)
{
	u32 index = profile->index, depth = kp_task_depth(task, index);
	struct kp_task_sums sums;
	bool paused = task->paused;

	task->reserved -= task->passes[index].room;
	if (depth) {
		kp_switch_charge_so_far(task, now);
		kp_switch_resume(task, now);
		restart_frames(task, index, now);
		kp_recorder_rewind_task(task, index);
		if (paused)
			kp_switch_pause(task, now);
	}
	kp_task_clear_part(task, index);
	if (!depth)
		return 0;
	task->parts[index].granted = depth;
	task->parts[index].max_depth = depth;
	/* The entries of the open calls were paid for before the reset. */
	kp_task_sum(task, index, &profile->core->costs, &sums);
	task->parts[index].overhead = -sums.overhead;
	return depth;
}

static void clear_share(struct kp_share *share)
{
	share->counts = (struct kp_counts){};
	share->folded_entered = 0;
	share->folded_skipped = 0;
	share->dialled = (struct kp_dialled){};
	if (share->slow)
		share->slow->count = 0;
}

/* All that grows with the number of CPUs is done here, where they share the work. */
void kp_reset_part(struct kp_profile *profile, u32 id, u64 now)
{
	struct kp_core *core = profile->core;
	const struct kp_pool *states = &core->tasks.states;
	u32 each = DIV_ROUND_UP(kp_pool_count(states), core->nr_cpus), i = id * each;
	struct kp_task *task;
	u64 open = 0;

	clear_share(&core->cpus[id]->shares[profile->index]);
	clear_share(&core->cpus[id]->nmi->shares[profile->index]);
	if (!id && profile->waits)
		kp_waits_clear(profile->waits, now);
	for (; (task = kp_pool_next(states, &i)) && i < (id + 1) * each; i++)
		if (task->id.key)
			open += clear_task(profile, task, now);
	atomic64_add(open, &profile->reopened);
}

void kp_reset_rest(struct kp_profile *profile)
{
	struct kp_core *core = profile->core;
	struct kp_func *func;
	size_t i;

	kp_core_retire_shards(core);
	/* That has folded the dials, after the shares were cleared. */
	for (i = 0; core->counting && i < core->nr_cpus; i++)
		core->cpus[i]->shares[profile->index].dialled = (struct kp_dialled){};
	kp_rotation_clear(&profile->rotation);
	kp_recorder_clear(&profile->recorder);
	profile->since = core->serial;
	if (profile->exited)
		memset(profile->exited, 0, sizeof(*profile->exited));
	if (profile->trails)
		kp_trails_clear(profile->trails);
	kp_captures_clear(profile->captures);
	kp_sites_clear(&profile->sites);
	kp_resources_clear(&profile->resources);
	if (profile->tickets)
		kp_tickets_keep_origins(profile->tickets);
	if (profile->handoffs)
		kp_handoffs_prune(profile->handoffs);
	kp_tree_prune(&profile->tree);
	kp_funcs_for_each(func, i, &profile->funcs) {
		kp_tree_clear_func(func);
		func->partial = false;
		func->unseen = NULL;
	}
	core->cpus[0]->shares[profile->index].counts.entered = atomic64_xchg(&profile->reopened, 0);
	profile->generation++;
}

void kp_reset_finish(struct kp_profile *profile)
{
	kp_sites_sweep(&profile->sites);
	kp_captures_sweep(profile);
	if (profile->handoffs && !profile->tickets && !kp_pool_used(&profile->handoffs->pool)) {
		kp_handoffs_destroy(profile->handoffs);
		profile->handoffs = NULL;
	}
	if (!(profile->core->checking & kp_profile_bit(profile))) {
		kp_free(profile->trails, sizeof(*profile->trails));
		profile->trails = NULL;
	}
	if (!((profile->core->watching | profile->core->locking) & kp_profile_bit(profile))) {
		kp_free(profile->waits, sizeof(*profile->waits));
		profile->waits = NULL;
	}
	/* If this fails, the CPUs use the shared sums until a later one does not. */
	kp_core_refill(profile->core);
}
