/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KP_PROFILE_STAT_H
#define KP_PROFILE_STAT_H

#include <linux/limits.h>
#include <linux/types.h>

/* Why a call was not running. */
enum kp_cause {
	KP_CAUSE_SLEEP,
	KP_CAUSE_WAIT,
	KP_CAUSE_SOFTIRQ,
	KP_CAUSE_HARDIRQ,
	KP_CAUSE_NMI,
	KP_CAUSES
};

/**
 * struct kp_stat - Sums of calls on one path, in ticks.
 * @calls: Calls that ended.
 * @total: Their CPU time. Times are signed: with the hooks' average cost taken
 *	out, a short call can read below 0, and clamping it here would bias the sum.
 * @self: @total less that of the hooked calls that they made.
 * @span: What the clock read: @total, @not_running and the hooks' cost.
 * @min_fast: The least @total of a call that left by the fast path. Such a call
 *	was never away, so that is its wall time too.
 * @max_total: The greatest @total of any call.
 * @min_self: The least @self of one call.
 * @max_self: The greatest.
 * @not_running: Time not running, by &enum kp_cause.
 * @min_slow: The least @total of a call that left by the slow path.
 * @min_wall: The least wall time of such a call.
 * @max_wall: The greatest.
 *
 * The fast path touches the first 64 bytes alone.
 */
struct kp_stat {
	s64 calls;
	s64 total;
	s64 self;
	s64 span;
	s64 min_fast;
	s64 max_total;
	s64 min_self;
	s64 max_self;
	s64 not_running[KP_CAUSES];
	s64 min_slow;
	s64 min_wall;
	s64 max_wall;
};

#define KP_STAT_BLANK ((struct kp_stat){ \
	.min_fast = S64_MAX, .min_self = S64_MAX, .min_slow = S64_MAX, .min_wall = S64_MAX })

/* What the fast and the slow path both add. Only one CPU may write @stat. */
static __always_inline void kp_stat_add_call(struct kp_stat *stat, s64 total, s64 self)
{
	stat->calls++;
	stat->self += self;
	if (unlikely(total > stat->max_total))
		stat->max_total = total;
	if (unlikely(self < stat->min_self))
		stat->min_self = self;
	if (unlikely(self > stat->max_self))
		stat->max_self = self;
}

/* Adds @from to sums that any CPU may be adding to. Safe in any context. */
void kp_stat_share(struct kp_stat *shared, const struct kp_stat *from);

#endif
