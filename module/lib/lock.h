/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A lock for one bucket, taken with interrupts off for a few instructions.
 * The kernel's spinlocks will not do: their slow path can be hooked, fires the
 * contention tracepoints, and sleeps on PREEMPT_RT. Never wait for one in an NMI.
 */
#ifndef KP_LIB_LOCK_H
#define KP_LIB_LOCK_H

#include <linux/atomic.h>
#include <linux/processor.h>

struct kp_lock {
	atomic_t held;
};

static __always_inline bool kp_trylock(struct kp_lock *lock)
{
	return !atomic_xchg_acquire(&lock->held, 1);
}

static __always_inline void kp_lock(struct kp_lock *lock)
{
	while (!kp_trylock(lock))
		while (atomic_read(&lock->held))
			cpu_relax();
}

static __always_inline void kp_unlock(struct kp_lock *lock)
{
	atomic_set_release(&lock->held, 0);
}

#endif
