/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_STAT_H
#define PM_CORE_STAT_H

#include <linux/limits.h>
#include <linux/types.h>

/* Why a call was not running. */
enum pm_away {
	PM_AWAY_SLEEP,
	PM_AWAY_WAIT,
	PM_AWAY_SOFTIRQ,
	PM_AWAY_HARDIRQ,
	PM_AWAY_NMI,
	PM_AWAYS
};

/**
 * struct pm_stat - Sums of calls on one path, in ticks.
 * @calls: Calls that ended.
 * @total: Their CPU time. Times are signed: with the hooks' average cost taken
 *	out, a short call can read below 0, and clamping it here would bias the sum.
 * @self: @total less that of the hooked calls that they made.
 * @span: What the clock read: @total, @away and the hooks' cost.
 * @min_fast: The least @total of a call that left by the fast path. Such a call
 *	was never away, so that is its wall time too.
 * @max_total: The greatest @total of any call.
 * @min_self: The least @self of one call.
 * @max_self: The greatest.
 * @away: Time not running, by &enum pm_away.
 * @min_slow: The least @total of a call that left by the slow path.
 * @min_wall: The least wall time of such a call.
 * @max_wall: The greatest.
 *
 * The fast path touches the first 64 bytes alone.
 */
struct pm_stat {
	s64 calls;
	s64 total;
	s64 self;
	s64 span;
	s64 min_fast;
	s64 max_total;
	s64 min_self;
	s64 max_self;
	s64 away[PM_AWAYS];
	s64 min_slow;
	s64 min_wall;
	s64 max_wall;
};

#define PM_STAT_BLANK ((struct pm_stat){ \
	.min_fast = S64_MAX, .min_self = S64_MAX, .min_slow = S64_MAX, .min_wall = S64_MAX })

/* What the fast and the slow path both add. Only one CPU may write @stat. */
static __always_inline void pm_stat_add_call(struct pm_stat *stat, s64 total, s64 self)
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
void pm_stat_share(struct pm_stat *shared, const struct pm_stat *from);

#endif
