// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/irqflags.h>

#include "clock.h"
#include "sysfs_file.h"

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

/*
 * Refuses to hook so many @functions on a clock source that is read over a bus, at a
 * microsecond or so each time: the timer ticks alone could then take all of a CPU. Sleeps.
 */
int pm_clock_check_speed(u32 functions, struct pm_error *err)
{
	static const char *const slow[] = { "hpet", "acpi_pm", "pit" };
	char name[32] = "";
	struct file *file;
	loff_t pos = 0;

	if (!pm_clock_could_be_too_slow(functions))
		return 0;
	/* The clock source is not exported. See pm_sysfs_open() about lockdep. */
	lockdep_off();
	file = pm_sysfs_open("devices/system/clocksource/clocksource0/current_clocksource");
	if (!IS_ERR(file)) {
		kernel_read(file, name, sizeof(name) - 1, &pos);
		fput(file);
	}
	lockdep_on();
	if (sysfs_match_string(slow, name) < 0)
		return 0;
	return pm_fail(err, -E2BIG,
		       "%u functions are too many for the clock source %s, which is so slow to read that timer ticks could take all of a CPU: hook at most %d, or boot with a stable TSC",
		       functions, strim(name), PM_WIDE_FILTER);
}
