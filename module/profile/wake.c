// SPDX-License-Identifier: GPL-2.0
#include <linux/irqflags.h>

#include "wake.h"

#define CAUSE_PROBES 16

const u64 kp_level_names[KP_LEVELS][2] = {
	[KP_LEVEL_SOFTIRQ] = { 0, KP_LEVEL_SOFTIRQ },
	[KP_LEVEL_HARDIRQ] = { 0, KP_LEVEL_HARDIRQ },
	[KP_LEVEL_NMI] = { 0, KP_LEVEL_NMI },
};

/* How much of @sleep came after @began. */
static s64 overlap(const struct kp_sleep *sleep, u64 began)
{
	return sleep->ended > began ? sleep->ended - max(sleep->began, began) : 0;
}

/*
 * A lock's waker is the last task to have held it. If that task itself spent most of the time
 * queueing for the lock, the one that it waited for is to blame.
 */
static struct kp_party find_holder(const struct kp_waits *waits, unsigned int index,
				   const struct kp_wake *wake, u64 began)
{
	const struct kp_wait_key *key;
	const struct kp_sleep *sleep;
	u32 age;

	for (age = 0; age < KP_RECENT_SLEEPS; age++) {
		sleep = kp_recent_sleep(wake->past, age);
		key = &waits->at[sleep->waits[index]].key;
		if (2 * overlap(sleep, began) > (s64)(wake->now - began) && key->lock == wake->lock &&
		    key->holder.words[0])
			return key->holder;
	}
	return kp_party_of(&wake->waker, index);
}

/* The waker of @wait slept for @ticks in the entry @cause. False if there is no room. */
static bool add_cause(struct kp_waits *waits, struct kp_wait *wait, u32 cause, s64 ticks)
{
	u32 probe, ids = wait->id << 16 | cause, first = hash_32(ids, KP_CAUSE_BITS);

	for (probe = 0; probe < CAUSE_PROBES; probe++) {
		struct kp_wait_cause *slot = &waits->causes[(first + probe) % ARRAY_SIZE(waits->causes)];
		u32 found = READ_ONCE(slot->ids) ?: cmpxchg(&slot->ids, 0, ids);

		if (found && found != ids)
			continue;
		atomic64_inc(&slot->count);
		atomic64_add(ticks, &slot->slept);
		if (wait->wanted) {
			WRITE_ONCE(waits->at[cause].wanted, true);
			/* Whoever finds the slot here must see its ids. */
			smp_store_release(&wait->last_cause, slot);
		}
		return true;
	}
	return false;
}

/*
 * Notes what the task that has just ended a sleep of @wait was itself asleep in since @began.
 * @past is that task's. Returns false if some of that is not known.
 */
bool kp_wake_blame(struct kp_waits *waits, unsigned int index, struct kp_wait *wait,
		   const struct kp_sleeper *past, u64 began)
{
	bool known = past->since <= began;
	const struct kp_sleep *sleep;
	u32 age, cause;

	for (age = 0; (sleep = kp_recent_sleep(past, age))->ended > began; age++) {
		if (age == KP_RECENT_SLEEPS) {
			known = false;
			break;
		}
		cause = sleep->waits[index];
		if (!cause || !add_cause(waits, wait, cause, overlap(sleep, began)))
			known = false;
		if (sleep->began <= began)
			break;
	}
	if (!known)
		atomic64_inc(&wait->blind);
	return known;
}

static void lose_wait(struct kp_share *share)
{
	unsigned long irq;

	/* A task that wakes itself has interrupts on. */
	raw_local_irq_save(irq);
	kp_lose(share, KP_LOST_WAITS);
	raw_local_irq_restore(irq);
}

/* Adds @wake to profile @index, and returns its entry or NULL. */
struct kp_wait *kp_wake_charge(struct kp_cpu *cpu, unsigned int index, const struct kp_wake *wake)
{
	struct kp_waits *waits = cpu->core->profiles[index]->waits;
	u64 began = max(wake->began, waits->since);
	struct kp_wait_key key = {
		.sleeper = kp_party_of(&wake->woken, index),
		.waker = kp_party_of(&wake->waker, index),
		.handler = wake->handler,
	};
	struct kp_wait *wait;

	if (!key.sleeper.node && wake->began == wake->now)
		return NULL;
	if (wake->lock && (cpu->core->locking & BIT(index))) {
		key.lock = wake->lock;
		key.kind = wake->kind;
		if (wake->released && wake->past)
			key.holder = find_holder(waits, index, wake, began);
	}
	wait = kp_waits_get(waits, &key);
	if (wait)
		kp_wait_count(wait, max_t(s64, wake->now - began, 0));
	else if (key.sleeper.node)
		lose_wait(&cpu->shares[index]);
	return wait;
}
