/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PM_CORE_STAT_H
#define PM_CORE_STAT_H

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
 * struct pm_stat - One CPU's sums for one call path, in ticks.
 * @calls: Calls that returned.
 * @total: Their CPU time. Times are signed: with the hooks' average cost taken
 *	out, a short call can read below 0, and clamping it here would bias the sum.
 * @self: @total less that of the hooked calls that they made.
 * @span: What the clock read: @total, @away and the hooks' cost.
 * @min_total: The least @total of one call.
 * @max_total: The greatest.
 * @min_self: The least @self of one call.
 * @max_self: The greatest.
 * @away: Time not running, by &enum pm_away.
 * @max_wall: The longest call among those that took the slow path. The others
 *	were never away, so @max_total covers them.
 * @spilled_children: Calls made from here that got no node.
 *
 * Only the owning CPU writes, with interrupts off. The fast path touches the
 * first cache line alone.
 */
struct pm_stat {
	u64 calls;
	s64 total;
	s64 self;
	s64 span;
	s64 min_total;
	s64 max_total;
	s64 min_self;
	s64 max_self;
	s64 away[PM_AWAYS];
	s64 max_wall;
	u64 spilled_children;
} __aligned(64);

static __always_inline void pm_stat_add_call(struct pm_stat *stat, s64 total, s64 self)
{
	stat->calls++;
	stat->self += self;
	if (unlikely(total < stat->min_total))
		stat->min_total = total;
	if (unlikely(total > stat->max_total))
		stat->max_total = total;
	if (unlikely(self < stat->min_self))
		stat->min_self = self;
	if (unlikely(self > stat->max_self))
		stat->max_self = self;
}

#endif
