/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lock for one bucket, taken with interrupts off for a few instructions.
 * The kernel's spinlocks will not do: their slow path can be hooked, fires the
 * contention tracepoints, and sleeps on PREEMPT_RT. Never wait for one in an NMI.
 */
#ifndef PM_CORE_LOCK_H
#define PM_CORE_LOCK_H

#include <linux/atomic.h>
#include <linux/processor.h>

struct pm_lock {
	atomic_t held;
};

static __always_inline bool pm_trylock(struct pm_lock *lock)
{
	return !atomic_xchg_acquire(&lock->held, 1);
}

static __always_inline void pm_lock(struct pm_lock *lock)
{
	while (!pm_trylock(lock))
		while (atomic_read(&lock->held))
			cpu_relax();
}

static __always_inline void pm_unlock(struct pm_lock *lock)
{
	atomic_set_release(&lock->held, 0);
}

#endif
