/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Charges a wake-up to the pair of the sleeper's path and the waker's. This runs in the waker
 * with preemption off, which keeps a freeze out, and needs no gate: it only reads frames.
 */
#ifndef KP_PROFILE_WAKE_H
#define KP_PROFILE_WAKE_H

#include "profile.h"
#include "wait.h"

/**
 * struct kp_actor - One side of a wake-up, before it is told apart by profile.
 * @top: Its innermost frame, or NULL. The woken task may be changing its frames on another CPU.
 * @name: Its name, as in &struct kp_party.
 */
struct kp_actor {
	struct kp_frame *top;
	const char *name;
};

/**
 * struct kp_wake - A wake-up.
 * @woken: The task that is woken.
 * @waker: The task or interrupt that wakes it.
 * @handler: See &struct kp_wait_key.
 * @past: If the waker is a task, its sleeps; else NULL.
 * @began: When the sleep began. A task can be woken before it has left its CPU: then it is @now.
 * @now: The time.
 * @lock: The lock that the woken task is waiting for, or 0.
 * @kind: That lock's kind.
 * @released: The waker has released that lock, rather than sent a signal.
 */
struct kp_wake {
	struct kp_actor woken;
	struct kp_actor waker;
	unsigned long handler;
	const struct kp_sleeper *past;
	u64 began;
	u64 now;
	unsigned long lock;
	const char *kind;
	bool released;
};

/* The names of interrupts, by &enum kp_level. */
extern const u64 kp_level_names[KP_LEVELS][2];

/* As kp_frame_of(@frame, @index)->node, but it reads each node only once. */
static __always_inline struct kp_node *kp_path_at(const struct kp_frame *frame, u8 index)
{
	struct kp_node *node;

	for (;; frame--) {
		node = READ_ONCE(frame->node);
		if (likely(node->index == index))
			return node;
		if (frame->flags & KP_FRAME_BOUNDARY)
			return NULL;
	}
}

static inline struct kp_party kp_party_of(const struct kp_actor *actor, unsigned int index)
{
	return (struct kp_party){
		.node = actor->top ? kp_path_at(actor->top, index) : NULL,
		.words = { kp_name_word(actor->name, 0), kp_name_word(actor->name, 1) },
	};
}

/* The common case of kp_wake_blame(): one sleep overlaps, with the same cause as the last time. */
static __always_inline bool kp_wake_blame_quickly(unsigned int index, const struct kp_wait *wait,
						  const struct kp_sleeper *past, u64 began)
{
	const struct kp_sleep *sleep = kp_recent_sleep(past, 0);
	struct kp_wait_cause *cause = READ_ONCE(wait->last_cause);

	/* The sleeps of &kp_unwatched have the id 0, which no cause has. */
	if (sleep->began > began || !cause || lower_16_bits(cause->ids) != sleep->waits[index])
		return false;
	atomic64_inc(&cause->count);
	atomic64_add(past->awake - began, &cause->slept);
	return true;
}

struct kp_wait *kp_wake_charge(struct kp_cpu *cpu, unsigned int index, const struct kp_wake *wake);
bool kp_wake_blame(struct kp_waits *waits, unsigned int index, struct kp_wait *wait,
		   const struct kp_sleeper *past, u64 began);

#endif
