// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "lib/memory.h"
#include "ips.h"

#define MIN_SLOTS 256

struct kp_ips *kp_ips __read_mostly;
struct kp_turned_away __percpu *kp_turned_away __read_mostly;

static size_t nr_slots(const struct kp_ips *ips)
{
	return ips ? ips->mask / sizeof(*ips->slots) + 1 : 0;
}

/* Makes room for @more ips that are not in the table yet. Sleeps. */
int kp_ips_reserve(size_t more)
{
	size_t i, slots, needed = more + (kp_ips ? kp_ips->used : 0);
	struct kp_ips *ips;

	if (kp_ips && 2 * needed <= nr_slots(kp_ips))
		return 0;
	slots = roundup_pow_of_two(max_t(size_t, 2 * needed, MIN_SLOTS));
	ips = slots <= BIT(KP_IPS_BITS) ? kp_alloc(struct_size(ips, slots, slots)) : NULL;
	if (!ips)
		return -ENOMEM;
	ips->mask = (slots - 1) * sizeof(*ips->slots);
	ips->older = kp_ips;
	/* Functions that nobody wants any more are left behind. */
	for (i = 0; i < nr_slots(kp_ips); i++) {
		if (kp_ips->slots[i].profiles) {
			*kp_ips_slot(ips, kp_ips->slots[i].tag) = kp_ips->slots[i];
			ips->used++;
		}
	}
	/* A hook that sees the table must see its slots. */
	smp_store_release(&kp_ips, ips);
	return 0;
}

bool kp_ips_has(unsigned long ip)
{
	return kp_ips && kp_ips_slot(kp_ips, kp_tally_ip(ip))->tag;
}

/* Sets the bits of profile @index. To select an @ip that is new, reserve room first. */
void kp_ips_set(unsigned long ip, unsigned int index, bool selected, bool under)
{
	union kp_ip_slot *slot, next = { .word = 0 };

	if (!selected && !kp_ips_has(ip))
		return;
	slot = kp_ips_slot(kp_ips, kp_tally_ip(ip));
	kp_ips->used += !slot->tag;
	next.tag = kp_tally_ip(ip);
	next.profiles = slot->profiles & ~((1 | 1 << KP_PROFILES) << index);
	if (selected)
		next.profiles |= (1 | under << KP_PROFILES) << index;
	WRITE_ONCE(slot->word, next.word);
}

/* Only while nothing is hooked. */
void kp_ips_empty(void)
{
	struct kp_ips *ips;

	while ((ips = kp_ips)) {
		kp_ips = ips->older;
		kp_free(ips, struct_size(ips, slots, nr_slots(ips)));
	}
}

/* NULL if memory is short. */
struct kp_turned_away __percpu *kp_turned_away_create(void)
{
	struct kp_turned_away __percpu *counts = alloc_percpu(struct kp_turned_away);

	if (counts)
		kp_memory_account(num_possible_cpus() * sizeof(*counts));
	return counts;
}

void kp_turned_away_destroy(struct kp_turned_away __percpu *counts)
{
	if (counts)
		kp_memory_account(-(long)(num_possible_cpus() * sizeof(*counts)));
	free_percpu(counts);
}

/* All that @counts has for the profiles that have had @index. */
u64 kp_turned_away_sum(const struct kp_turned_away __percpu *counts, unsigned int index)
{
	unsigned int cpu, set;
	u64 sum = 0;

	for_each_possible_cpu(cpu)
		for (set = 0; set < BIT(KP_PROFILES); set++)
			if (set & BIT(index))
				sum += READ_ONCE(per_cpu_ptr(counts, cpu)->calls[set]);
	return sum;
}
