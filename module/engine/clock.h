/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The clock: the TSC while the kernel trusts it, else the monotonic clock. Both
 * count in the same ticks and take over from each other without a step, so
 * calls can stay open across a change.
 *
 * On arm64, "the TSC" is the CPU's virtual counter. That may run as slowly as 1 MHz, and
 * a hook's cost must be known to a fraction of a step, so each step counts as many ticks.
 */
#ifndef KP_ENGINE_CLOCK_H
#define KP_ENGINE_CLOCK_H

#include <linux/ktime.h>
#include <linux/timex.h>

#include "lib/error.h"
#include "lib/timebase.h"

#define KP_COUNTER_NAME (IS_ENABLED(CONFIG_ARM64) ? "arch_counter" : "tsc")

/**
 * struct kp_clock - The clock.
 * @tsc_offset: Added to the TSC.
 * @step: On arm64, the ticks in one step of the counter.
 * @tsc: The TSC is in use.
 * @mono_offset: Added to the monotonic clock, once that is in ticks.
 * @timebase: The length of a tick.
 * @khz: Ticks in a millisecond.
 */
struct kp_clock {
	u64 tsc_offset;
	u64 step;
	bool tsc;
	u64 mono_offset;
	struct kp_timebase timebase;
	u32 khz;
};

extern struct kp_clock kp_clock;

void kp_clock_init(void);
bool kp_clock_tsc_usable(void);
void kp_clock_use(bool tsc);
int kp_clock_check_speed(u32 functions, struct kp_error *err);

/* A filter this wide has much of the timer tick in it: "*" reads the clock 200 times in each. */
#define KP_WIDE_FILTER 1000

/* Only x86 has slow clock sources to fall back on. */
static inline bool kp_clock_could_be_too_slow(u32 functions)
{
	return IS_ENABLED(CONFIG_X86) && functions > KP_WIDE_FILTER && !READ_ONCE(kp_clock.tsc);
}

static __always_inline u64 kp_clock_tsc(void)
{
#ifdef CONFIG_X86_64
	return rdtsc() + kp_clock.tsc_offset;
#elif defined(CONFIG_ARM64)
	return arch_timer_read_cntvct_el0() * kp_clock.step + kp_clock.tsc_offset;
#else
	return 0;
#endif
}

/* The clock source's own functions may be hooked: hold the gate, or be able to recurse. */
static __always_inline u64 kp_clock_now(void)
{
	if (likely(READ_ONCE(kp_clock.tsc)))
		return kp_clock_tsc();
	return kp_ns_to_ticks(&kp_clock.timebase, ktime_get_mono_fast_ns()) + kp_clock.mono_offset;
}

#endif
