// SPDX-License-Identifier: GPL-2.0
#include <linux/cache.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/irqflags.h>

#include "kcompat/sysfs_file.h"
#include "clock.h"

struct kp_clock kp_clock __read_mostly;

#ifdef CONFIG_ARM64

/* Some counters now and then read wrong, and the kernel's own clock works around that. */
static bool counter_has_erratum(void)
{
#ifdef CONFIG_ARM_ARCH_TIMER_OOL_WORKAROUND
	const struct arch_timer_erratum_workaround *workaround;
	int cpu;

	for_each_possible_cpu(cpu) {
		workaround = READ_ONCE(per_cpu(timer_unstable_counter_workaround, cpu));
		if (workaround && workaround->read_cntvct_el0)
			return true;
	}
#endif
	return false;
}

/* So many that a tick is at most a nanosecond. */
static u32 ticks_in_step(void)
{
	return DIV_ROUND_UP(NSEC_PER_SEC, arch_timer_get_cntfrq() ?: 1);
}

/*
 * Firmware can set CNTFRQ_EL0 wrongly, and the device tree then has the true rate. The
 * kernel does not export the rate that it uses, but derives loops_per_jiffy from it.
 */
static u32 trusted_tsc_khz(void)
{
	u32 hz = arch_timer_get_cntfrq();

	if (!hz || hz / HZ != loops_per_jiffy || counter_has_erratum())
		return 0;
	return DIV_ROUND_CLOSEST_ULL((u64)hz * ticks_in_step(), MSEC_PER_SEC);
}

#else

static u32 ticks_in_step(void)
{
	return 1;
}

static u32 trusted_tsc_khz(void)
{
#ifdef CONFIG_X86_64
	if (!check_tsc_unstable() && tsc_khz >= KP_TIMEBASE_MIN_KHZ &&
	    tsc_khz <= KP_TIMEBASE_MAX_KHZ)
		return tsc_khz;
#endif
	return 0;
}

#endif

void kp_clock_init(void)
{
	kp_clock.step = ticks_in_step();
	kp_clock.tsc = trusted_tsc_khz();
	kp_clock.khz = trusted_tsc_khz() ?: NSEC_PER_MSEC;
	kp_clock.timebase = kp_timebase(kp_clock.khz);
}

/* The kernel refines its figure soon after boot; a real change of rate is larger. */
bool kp_clock_tsc_usable(void)
{
	return abs((s64)trusted_tsc_khz() - kp_clock.khz) < kp_clock.khz / 500;
}

void kp_clock_use(bool tsc)
{
	unsigned long flags;
	u64 mono;

	if (tsc == kp_clock.tsc)
		return;
	local_irq_save(flags);
	mono = kp_ns_to_ticks(&kp_clock.timebase, ktime_get_mono_fast_ns());
	if (tsc)
		kp_clock.tsc_offset += mono + kp_clock.mono_offset - kp_clock_tsc();
	else
		kp_clock.mono_offset = kp_clock_tsc() - mono;
	/* Whoever sees the new clock must see its offset. */
	smp_store_release(&kp_clock.tsc, tsc);
	local_irq_restore(flags);
}

/*
 * Refuses to hook so many @functions on a clock source that is read over a bus, at a
 * microsecond or so each time: the timer ticks alone could then take all of a CPU. Sleeps.
 */
int kp_clock_check_speed(u32 functions, struct kp_error *err)
{
	static const char *const slow[] = { "hpet", "acpi_pm", "pit" };
	char name[32] = "";
	struct file *file;
	loff_t pos = 0;

	if (!kp_clock_could_be_too_slow(functions))
		return 0;
	/* The clock source is not exported. See kp_sysfs_open() about lockdep. */
	lockdep_off();
	file = kp_sysfs_open("devices/system/clocksource/clocksource0/current_clocksource");
	if (!IS_ERR(file)) {
		kernel_read(file, name, sizeof(name) - 1, &pos);
		fput(file);
	}
	lockdep_on();
	if (sysfs_match_string(slow, name) < 0)
		return 0;
	return kp_fail(err, -E2BIG,
		       "%u functions are too many for the clock source %s, which is so slow to read that timer ticks could take all of a CPU: hook at most %d, or boot with a stable TSC",
		       functions, strim(name), KP_WIDE_FILTER);
}
