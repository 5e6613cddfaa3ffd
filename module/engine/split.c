// SPDX-License-Identifier: GPL-2.0
#include "profile/capture.h"
#include "profile/profile.h"
#include "split.h"

static __always_inline struct kp_split *split_of(const struct kp_cpu *cpu,
						 const struct kp_tally *plain)
{
	return cpu->core->profiles[plain->index]->captures->splits[plain->node->func->split - 1];
}

/* The tally beside @plain for the value in @word; NULL unless the fast path may use it. */
static __always_inline struct kp_tally *find_tally(const struct kp_cpu *cpu, struct kp_split *split,
						   const struct kp_tally *plain, unsigned long word)
{
	struct kp_value *value = kp_split_value(split, word, false);
	struct kp_tally *tally;

	/* See fast_key() in profile/keys.c. */
	tally = kp_table_find(&cpu->shard->table, plain->key.parent, kp_tally_ip((unsigned long)value));
	return tally && tally->exit ? tally : NULL;
}

/*
 * Takes the time since @began off the task's clock, and returns it. What lies outside the two
 * readings is taken to be as for other events: it too is a call, with registers to save.
 */
static __always_inline s64 charge(struct kp_cpu *cpu, unsigned int index, u64 began)
{
	s64 cost = kp_clock_tsc() - began + cpu->core->costs.event;

	cpu->task->overhead += cost;
	cpu->task->parts[index].overhead += cost;
	return cost;
}

/* Returns the tally with which to begin the call, or NULL for the slow path. */
asmlinkage struct kp_tally *kp_split_begin(struct kp_tally *plain, const unsigned long *args)
{
	u64 began = kp_clock_tsc();
	struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	struct kp_split *split = split_of(cpu, plain);
	struct kp_tally *tally = plain;

	if (split->expr.source == KP_FROM_RESULT)
		/* The trampoline has cleared the flags of the frame that it is about to push. */
		cpu->task->top[1].flags = KP_FRAME_SLOW;
	else
		tally = find_tally(cpu, split, plain, kp_argument(args, split->expr.source));
	charge(cpu, plain->index, began);
	return tally;
}

/*
 * For the top @frame, whose tally has KP_TALLY_SPLIT and whose only flag is KP_FRAME_SLOW.
 * Returns true if it now has the node of @result, and is fit for the fast exit. @now is the
 * exit's reading of the clock, which moves on by as much as the task's clock is held back.
 */
asmlinkage bool kp_split_end(struct kp_frame *frame, unsigned long result, u64 *now)
{
	struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	struct kp_split *split = split_of(cpu, frame->tally);
	unsigned int index = frame->tally->index;
	struct kp_tally *tally = NULL;

	/* The slow path may have flagged a frame that it pushed, or one with errors, for its own reasons. */
	if (split->expr.source == KP_FROM_RESULT && !frame->exit && !frame->has_pending)
		tally = find_tally(cpu, split, frame->tally, result);
	*now += charge(cpu, index, *now);
	if (!tally)
		return false;
	WRITE_ONCE(frame->node, tally->node);
	frame->tally = tally;
	frame->flags = 0;
	return true;
}
