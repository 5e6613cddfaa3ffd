/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The table of hooked functions' ftrace ips, with the profiles that want each. It lets a
 * hook turn away a call that no profile wants for this task, and count it for those that
 * have the function, with interrupts on and no look at the profiles themselves.
 *
 * A bit too many only sends a call to the slow path, which decides. So bits are set
 * before a profile selects a function, and cleared after it has dropped it.
 */
#ifndef KP_ENGINE_IPS_H
#define KP_ENGINE_IPS_H

#include <linux/percpu.h>

#include "profile/shard.h"

/* A table has at most 1 << KP_IPS_BITS slots. */
#define KP_IPS_BITS 20

/**
 * union kp_ip_slot - One function. All text lies within 4 GiB.
 * @tag: The low half of its kp_tally_ip(), or 0 if the slot is free.
 * @profiles: Those that record it; and in the high byte, those that have it in "under".
 * @word: Both, for one store.
 */
union kp_ip_slot {
	struct {
		u32 tag;
		u16 profiles;
	};
	u64 word;
};

/**
 * struct kp_ips - The table, with linear probing. No slot becomes free again.
 * @mask: The number of slots less one, times the size of one.
 * @used: Slots that are taken, at most half of all.
 * @older: The table that it replaced. A hook may have been preempted in that one, so
 *	it is kept until the hooks stop.
 * @slots: The slots.
 */
struct kp_ips {
	u32 mask;
	u32 used;
	struct kp_ips *older;
	union kp_ip_slot slots[];
};

/* By set of profiles: calls of functions that just those record, which the table turned away. */
struct kp_turned_away {
	u64 calls[BIT(KP_PROFILES)];
};

/* Never NULL while anything is hooked. */
extern struct kp_ips *kp_ips;
extern struct kp_turned_away __percpu *kp_turned_away;

/* The slot of @tag, or else the free one where it belongs. */
static __always_inline union kp_ip_slot *kp_ips_slot(struct kp_ips *ips, u32 tag)
{
	u32 last = ips->mask / sizeof(*ips->slots), i = hash_32(tag, KP_IPS_BITS) & last;

	while (READ_ONCE(ips->slots[i].tag) != tag && READ_ONCE(ips->slots[i].tag))
		i = (i + 1) & last;
	return &ips->slots[i];
}

/* See &kp_ip_slot.profiles. All bits are set if @ip is not in the table. Safe in any context. */
static __always_inline u16 kp_ips_profiles(unsigned long ip)
{
	union kp_ip_slot slot = {
		.word = READ_ONCE(kp_ips_slot(READ_ONCE(kp_ips), kp_tally_ip(ip))->word),
	};

	return slot.tag == (u32)kp_tally_ip(ip) ? slot.profiles : U16_MAX;
}

/* The caller serialises these. */
int kp_ips_reserve(size_t more);
bool kp_ips_has(unsigned long ip);
void kp_ips_set(unsigned long ip, unsigned int index, bool selected, bool under);
void kp_ips_empty(void);

/* These may sleep. */
struct kp_turned_away __percpu *kp_turned_away_create(void);
void kp_turned_away_destroy(struct kp_turned_away __percpu *counts);
u64 kp_turned_away_sum(const struct kp_turned_away __percpu *counts, unsigned int index);

#endif
