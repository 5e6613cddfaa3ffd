// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/irqflags.h>

#include "clock.h"

struct pm_clock pm_clock __read_mostly;

static u32 trusted_tsc_khz(void)
{
#ifdef CONFIG_X86_64
	if (!check_tsc_unstable() && tsc_khz >= PM_TIMEBASE_MIN_KHZ &&
	    tsc_khz <= PM_TIMEBASE_MAX_KHZ)
		return tsc_khz;
#endif
	return 0;
}

void pm_clock_init(void)
{
	pm_clock.tsc = trusted_tsc_khz();
	pm_clock.khz = trusted_tsc_khz() ?: NSEC_PER_MSEC;
	pm_clock.timebase = pm_timebase(pm_clock.khz);
}

/* The kernel refines its figure soon after boot; a real change of rate is larger. */
bool pm_clock_tsc_usable(void)
{
	return abs((s64)trusted_tsc_khz() - pm_clock.khz) < pm_clock.khz / 500;
}

void pm_clock_use(bool tsc)
{
	unsigned long flags;
	u64 mono;

	if (tsc == pm_clock.tsc)
		return;
	local_irq_save(flags);
	mono = pm_ns_to_ticks(&pm_clock.timebase, ktime_get_mono_fast_ns());
	if (tsc)
		pm_clock.tsc_offset += mono + pm_clock.mono_offset - pm_clock_tsc();
	else
		pm_clock.mono_offset = pm_clock_tsc() - mono;
	/* Whoever sees the new clock must see its offset. */
	smp_store_release(&pm_clock.tsc, tsc);
	local_irq_restore(flags);
}
