/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What track=wakeups keeps for a task: when it fell asleep, and its latest sleeps. Those tell,
 * when it wakes another task, what held it up in turn.
 *
 * A task that has one of these is "watched". It need not be in any profile's scope. Its sleeps
 * name entries of wait.h by id, and a reset leaves those ids alone: a sleep that ended before
 * &kp_waits.since overlaps no later one, so its ids are never looked at.
 */
#ifndef KP_PROFILE_SLEEPER_H
#define KP_PROFILE_SLEEPER_H

#include "lib/pool.h"
#include "set.h"

#define KP_RECENT_SLEEPS 8

/**
 * struct kp_sleep - One sleep. Times are ticks of the real clock.
 * @began: When the task left its CPU.
 * @ended: When it was woken.
 * @waits: By profile, the id of the entry that it was added to, or 0.
 */
struct kp_sleep {
	u64 began;
	u64 ended;
	u16 waits[KP_PROFILES];
};

/**
 * struct kp_sleeper - A watched task. While @asleep is set, only its waker writes here, which
 * holds the task's pi_lock. Otherwise only the CPU that runs the task does.
 * @pooled: Its place in the pool.
 * @asleep: Since when it has been asleep, or 0.
 * @awake: When its latest sleep ended, or at first @since.
 * @since: When it began to be watched.
 * @handler: The work item's function that it is running, or 0.
 * @lock: The sleeping lock that it is waiting for, or 0.
 * @kind: The name of that lock's kind.
 * @waker: The pid of the task that ended its latest sleep; 0 for an interrupt.
 * @sleeps: Counts its sleeps. The latest is in @recent at this, modulo KP_RECENT_SLEEPS.
 * @logged: @sleeps when kp_sleeper_arrive() last ran.
 * @recent: Its latest sleeps.
 */
struct kp_sleeper {
	struct kp_pooled pooled;
	u64 asleep;
	u64 awake;
	u64 since;
	unsigned long handler;
	unsigned long lock;
	const char *kind;
	pid_t waker;
	u32 sleeps;
	u32 logged;
	struct kp_sleep recent[KP_RECENT_SLEEPS];
};

/* What a task that is not watched has. It is never asleep, and nothing is known of its past. */
extern struct kp_sleeper kp_unwatched;

/* The sleep that came @age before the latest. One that never was has an @ended of 0. */
static __always_inline const struct kp_sleep *kp_recent_sleep(const struct kp_sleeper *sleeper,
							      u32 age)
{
	return &sleeper->recent[(sleeper->sleeps - age) % KP_RECENT_SLEEPS];
}

/* @sleeper's task is back on a CPU. It may have been woken just before it was taken for asleep. */
static __always_inline void kp_sleeper_resume(struct kp_sleeper *sleeper)
{
	if (unlikely(sleeper->asleep))
		sleeper->asleep = 0;
}

#endif
