/* SPDX-License-Identifier: GPL-2.0 */
/* The core counts in ticks of whatever clock feeds it, and converts on read. */
#ifndef KP_LIB_TIMEBASE_H
#define KP_LIB_TIMEBASE_H

#include <linux/math.h>
#include <linux/math64.h>
#include <linux/time64.h>

#define KP_TIMEBASE_SHIFT	28
/* The slowest and fastest clocks whose factors fit 32 bits. */
#define KP_TIMEBASE_MIN_KHZ	100000
#define KP_TIMEBASE_MAX_KHZ	15000000

/**
 * struct kp_timebase - Factors, scaled by KP_TIMEBASE_SHIFT.
 * @to_ns: Nanoseconds in a tick.
 * @to_ticks: Ticks in a nanosecond.
 */
struct kp_timebase {
	u32 to_ns;
	u32 to_ticks;
};

static inline struct kp_timebase kp_timebase(u32 khz)
{
	return (struct kp_timebase){
		.to_ns = DIV_ROUND_CLOSEST_ULL((u64)NSEC_PER_MSEC << KP_TIMEBASE_SHIFT, khz),
		.to_ticks = DIV_ROUND_CLOSEST_ULL((u64)khz << KP_TIMEBASE_SHIFT, NSEC_PER_MSEC),
	};
}

/* Rounds to nearest, and keeps the sign, so that sums stay unbiased. */
static inline s64 kp_ticks_to_ns(const struct kp_timebase *base, s64 ticks)
{
	s64 ns = (mul_u64_u32_shr(abs(ticks), base->to_ns, KP_TIMEBASE_SHIFT - 1) + 1) >> 1;

	return ticks < 0 ? -ns : ns;
}

/* For a figure that is shown: a negative time is noise around 0. */
static inline u64 kp_ticks_to_shown_ns(const struct kp_timebase *base, s64 ticks)
{
	return ticks > 0 ? kp_ticks_to_ns(base, ticks) : 0;
}

static inline u64 kp_ns_to_ticks(const struct kp_timebase *base, u64 ns)
{
	return mul_u64_u32_shr(ns, base->to_ticks, KP_TIMEBASE_SHIFT);
}

#endif
