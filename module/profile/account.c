// SPDX-License-Identifier: GPL-2.0
#include "account.h"
#include "capture.h"
#include "deferred.h"
#include "profile.h"
#include "rotation.h"
#include "sleeps.h"
#include "slow.h"

static void add_call(struct kp_stat *stat, const struct kp_frame *frame, s64 wall, s64 total,
		     u64 now)
{
	int why;

	stat->min_slow = min(stat->min_slow, total);
	stat->min_wall = min(stat->min_wall, wall);
	stat->max_wall = max(stat->max_wall, wall);
	kp_stat_add_call(stat, total, total - frame->children);
	if (frame->flags & KP_FRAME_NESTED)
		return;
	stat->total += total;
	stat->span += now - frame->entered;
	if (frame->flags & KP_FRAME_NOT_RUNNING)
		for (why = 0; why < KP_CAUSES; why++)
			stat->not_running[why] += frame->not_running[why];
}

static struct kp_spill *spill_of(struct kp_func *func)
{
	if (!READ_ONCE(func->spilled))
		WRITE_ONCE(func->spilled, true);
	return func->spill;
}

/* For a call that has no tally on this CPU. Not inlined, for the sake of the stack. */
static noinline void add_shared_call(struct kp_share *share, struct kp_frame *frame, s64 wall,
				     s64 total, u64 now)
{
	struct kp_stat one = KP_STAT_BLANK;
	const struct kp_frame *caller;

	add_call(&one, frame, wall, total, now);
	if (!(frame->flags & KP_FRAME_SPILLED)) {
		kp_node_share(frame->node, &one);
		return;
	}
	kp_lose(share, KP_LOST_PATHS);
	kp_stat_share(&spill_of(frame->func)->shared, &one);
	caller = kp_frame_caller(frame);
	if (caller)
		atomic64_inc(caller->flags & KP_FRAME_SPILLED ?
			     &spill_of(caller->func)->spilled_children :
			     &kp_node_plain(caller->node)->spilled_children);
}

static void add_shared_bin(struct kp_profile *profile, struct kp_share *share,
			   struct kp_func *func, unsigned int bin, u32 calls)
{
	struct kp_shared_histogram *histogram = kp_tree_histogram(&profile->tree, func);

	if (histogram)
		atomic64_add(calls, &histogram->bins[bin]);
	else
		share->counts.lost[KP_LOST_HISTOGRAM] += calls;
}

void kp_describe_call(const struct kp_cpu *cpu, const struct kp_frame *frame, s64 wall, s64 total,
		      u64 now, struct kp_slow_call *call)
{
	int why;

	*call = (struct kp_slow_call){
		.wall = wall,
		.total = total,
		.self = total - frame->children,
		.ended = now,
		.began = frame->entered,
		.node = frame->node,
		.func = kp_frame_func(frame),
		.pid = cpu->task->id.pid,
		.cpu = cpu->id,
	};
	if (cpu->core->following)
		kp_deferred_describe(frame, call);
	for (why = 0; why < KP_CAUSES; why++)
		call->not_running[why] = kp_frame_not_running(frame, why);
	memcpy(call->name, cpu->task->id.name, KP_COMM_SIZE);
	if (cpu->core->watching & BIT(kp_frame_index(frame)))
		kp_sleeper_explain(cpu->task->sleeper, kp_frame_index(frame), frame->entered, call);
}

static noinline void add_slow_call(const struct kp_cpu *cpu, struct kp_share *share,
				   const struct kp_frame *frame, s64 wall, s64 total, u64 now)
{
	struct kp_slow_call call;

	/* A traced call's callees are in its trace, and would push it out of the list. */
	if ((frame->flags & KP_FRAME_LOGGED) && !kp_frame_func(frame)->traced)
		return;
	kp_describe_call(cpu, frame, wall, total, now, &call);
	kp_slow_add(share, &call);
}

void kp_account_call(struct kp_cpu *cpu, struct kp_frame *frame, struct kp_tally *tally, s64 wall,
		     s64 total, u64 now)
{
	unsigned int bin = kp_bin(kp_ticks_to_shown_ns(&cpu->core->timebase, wall));
	struct kp_profile *profile = cpu->core->profiles[kp_frame_index(frame)];
	struct kp_share *share = &cpu->shares[profile->index];
	u64 *count = NULL;

	if (unlikely(frame->role)) {
		u32 weight = kp_rotation_end(cpu, frame, wall, total, now);

		if (frame->role != KP_ROLE_EXACT) {
			if (weight)
				add_shared_bin(profile, share, kp_frame_func(frame), bin, weight);
			if (weight && wall >= profile->slow_ticks && !(frame->flags & KP_FRAME_SPILLED))
				add_slow_call(cpu, share, frame, wall, total, now);
			return;
		}
	}
	if (likely(tally)) {
		add_call(&tally->stat, frame, wall, total, now);
		count = bin < KP_BLOCK_BINS ? &tally->bins[bin] :
					      kp_shard_bin(cpu->shard, frame->node, bin);
	} else {
		add_shared_call(share, frame, wall, total, now);
	}
	if (likely(count)) {
		++*count;
	} else {
		add_shared_bin(profile, share, kp_frame_func(frame), bin, 1);
		if (frame->node->has_value)
			atomic64_inc(&frame->node->value->bins[bin]);
	}
	if (wall >= profile->slow_ticks)
		add_slow_call(cpu, share, frame, wall, total, now);
}
