/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock: the TSC while the kernel trusts it, else the monotonic clock. Both
 * count in the same ticks and take over from each other without a step, so
 * calls can stay open across a change.
 */
#ifndef PM_HOOKS_CLOCK_H
#define PM_HOOKS_CLOCK_H

#include <linux/ktime.h>
#include <linux/timex.h>

#include "../core/error.h"
#include "../core/timebase.h"

/**
 * struct pm_clock - The clock.
 * @tsc_offset: Added to the TSC.
 * @tsc: The TSC is in use.
 * @mono_offset: Added to the monotonic clock, once that is in ticks.
 * @timebase: The length of a tick.
 * @khz: Ticks in a millisecond.
 */
struct pm_clock {
	u64 tsc_offset;
	bool tsc;
	u64 mono_offset;
	struct pm_timebase timebase;
	u32 khz;
};

extern struct pm_clock pm_clock;

void pm_clock_init(void);
bool pm_clock_tsc_usable(void);
void pm_clock_use(bool tsc);
int pm_clock_check_speed(u32 functions, struct pm_error *err);

/* A filter this wide has much of the timer tick in it: "*" reads the clock 200 times in each. */
#define PM_WIDE_FILTER 1000

/* Only x86 has slow clock sources to fall back on. */
static inline bool pm_clock_could_be_too_slow(u32 functions)
{
	return IS_ENABLED(CONFIG_X86) && functions > PM_WIDE_FILTER && !READ_ONCE(pm_clock.tsc);
}

static __always_inline u64 pm_clock_tsc(void)
{
#ifdef CONFIG_X86_64
	return rdtsc() + pm_clock.tsc_offset;
#else
	return 0;
#endif
}

/* The clock source's own functions may be hooked: hold the gate, or be able to recurse. */
static __always_inline u64 pm_clock_now(void)
{
	if (IS_ENABLED(CONFIG_X86_64) && likely(READ_ONCE(pm_clock.tsc)))
		return pm_clock_tsc();
	return pm_ns_to_ticks(&pm_clock.timebase, ktime_get_mono_fast_ns()) + pm_clock.mono_offset;
}

#endif
