/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One profile's table of waits, for track=wakeups and track=locks. An entry adds up either the
 * sleeps that one waker ended on one path, or the waits for one lock on one path.
 *
 * All CPUs share the table, and add to it without a lock. Entries are never removed, except
 * that a reset empties the table. So its pointers to nodes cannot outlive a pruned tree.
 */
#ifndef KP_PROFILE_WAIT_H
#define KP_PROFILE_WAIT_H

#include <linux/hash.h>
#include <linux/kallsyms.h>

#include "exited.h"
#include "tree.h"

/* Ids run from 1 to KP_WAITS - 1. */
#define KP_WAITS		16384
#define KP_WAIT_BITS		14
#define KP_CAUSE_BITS		14
#define KP_SAVED_NAMES		256
#define KP_SAVED_NAME_SIZE	160

/* As &kp_wait_key.handler: the entry has whole waits for a lock, and so has no waker. */
#define KP_WHOLE_WAIT		ULONG_MAX
/* As &kp_wait_key.lock: any lock that came when the table was nearly full. */
#define KP_OTHER_LOCK		1UL

/**
 * struct kp_party - Who slept, woke a task, or held a lock.
 * @node: Its path, or NULL if it was in none of the profile's calls.
 * @words: @name, in a form that is quick to compare.
 * @name: A task's name. For an interrupt, @words[0] is 0 and @words[1] is its &enum kp_level.
 */
struct kp_party {
	struct kp_node *node;
	union {
		u64 words[2];
		char name[KP_COMM_SIZE];
	};
};

/**
 * struct kp_wait_key - What the waits of one entry have in common. It has no padding.
 * @sleeper: Who waited.
 * @waker: Who ended the sleep.
 * @handler: The address of the function that the waker was run for: that of an interrupt, a
 *	timer or a work item. Or else one more than the number of a softirq, 0, or KP_WHOLE_WAIT.
 * @lock: The address of the lock that was waited for, KP_OTHER_LOCK or 0. It is never followed.
 * @kind: With a @lock, the name of its kind. It is a constant of this module's.
 * @holder: With a @lock, who held it. All 0 if that is not known.
 */
struct kp_wait_key {
	struct kp_party sleeper;
	struct kp_party waker;
	unsigned long handler;
	unsigned long lock;
	const char *kind;
	struct kp_party holder;
};

/**
 * struct kp_wait - An entry.
 * @key: Constant until a reset.
 * @count: Wake-ups, or whole waits. An entry with none is not in use.
 * @slept: Their time asleep, in ticks.
 * @blind: Wake-ups by a task whose own sleeps in that time were not all known.
 * @whole_ns: With KP_WHOLE_WAIT, the time from finding the lock taken to having it.
 * @next: Its hash chain, which grows at the end by compare-and-swap.
 * @plain_handler: @key.handler, for kp_waits_find(). It is KP_WHOLE_WAIT instead if the entry has
 *	a lock or a saved name, which spares that function two tests.
 * @last_cause: The latest of its causes, if it is @wanted; else NULL. It saves a search.
 * @id: Its index in &kp_waits.at.
 * @saved_handler: If not 0, @key.handler's module is gone, and this indexes &kp_waits.saved.
 *	The entry then takes no more waits, which would be those of another module.
 * @saved_lock: Likewise for @key.lock.
 * @wanted: Its sleeps are inside recorded calls, or have held up some that are.
 */
struct kp_wait {
	struct kp_wait_key key;
	atomic64_t count;
	atomic64_t slept;
	union {
		atomic64_t blind;
		atomic64_t whole_ns;
	};
	struct kp_wait *next;
	unsigned long plain_handler;
	struct kp_wait_cause *last_cause;
	u16 id;
	u8 saved_handler;
	u8 saved_lock;
	bool wanted;
};

/**
 * struct kp_wait_cause - How long the waker of one entry was itself asleep in another.
 * @ids: The former's id in the upper half and the latter's in the lower, or 0 if this is free.
 * @count: The waker's sleeps that overlapped a sleep which it then ended.
 * @slept: The overlaps, in ticks.
 */
struct kp_wait_cause {
	u32 ids;
	atomic64_t count;
	atomic64_t slept;
};

/**
 * struct kp_waits - The table.
 * @since: When it was emptied, or last began to take wake-ups. Sleeps count from then.
 * @used: The highest id that has been handed out.
 * @nr_saved: The highest index in use in @saved. Under &kp_control.lock, as is @scratch.
 * @chains: Entries by hash.
 * @at: By id.
 * @causes: By hash, with linear probing.
 * @saved: Names from modules that are gone, as sprint_symbol() gave them. The last stays empty.
 * @scratch: Room for sprint_symbol().
 */
struct kp_waits {
	u64 since;
	atomic_t used;
	u32 nr_saved;
	struct kp_wait *chains[1 << KP_WAIT_BITS];
	struct kp_wait at[KP_WAITS];
	struct kp_wait_cause causes[1 << KP_CAUSE_BITS];
	char saved[KP_SAVED_NAMES][KP_SAVED_NAME_SIZE];
	char scratch[KSYM_SYMBOL_LEN];
};

static inline enum kp_level kp_party_level(const struct kp_party *party)
{
	return party->words[0] || party->words[1] >= KP_LEVELS ? KP_LEVEL_TASK : party->words[1];
}

/* The kernel pads a task's name with NULs, so equal names have equal words. */
static __always_inline u64 kp_name_word(const char *name, unsigned int which)
{
	u64 word;

	__builtin_memcpy(&word, name + which * sizeof(word), sizeof(word));
	return word;
}

static __always_inline bool kp_party_is(const struct kp_party *party, const struct kp_node *node,
					const char *name)
{
	return party->node == node && party->words[0] == kp_name_word(name, 0) &&
	       party->words[1] == kp_name_word(name, 1);
}

/* Kernel threads' names often differ only at the end, so both words count. */
static __always_inline u64 kp_party_sum(const struct kp_node *node, const char *name)
{
	return (unsigned long)node + kp_name_word(name, 0) + kp_name_word(name, 1);
}

static __always_inline struct kp_wait **kp_waits_chain(struct kp_waits *waits, u64 sleeper_sum,
						       u64 waker_sum, unsigned long lock)
{
	return &waits->chains[hash_64(sleeper_sum + 2 * waker_sum + lock, KP_WAIT_BITS)];
}

/* Finds an entry that has no lock, or returns NULL. Safe in any context, as are the next two. */
static __always_inline struct kp_wait *
kp_waits_find(struct kp_waits *waits, const struct kp_node *node, const char *name,
	      const struct kp_node *waker_node, const char *waker_name, const unsigned long *handler)
{
	struct kp_wait *wait = READ_ONCE(*kp_waits_chain(waits, kp_party_sum(node, name),
							 kp_party_sum(waker_node, waker_name), 0));

	for (; likely(wait); wait = READ_ONCE(wait->next)) {
		/* Reading the names again costs less than keeping them in registers. */
		barrier();
		if (likely(kp_party_is(&wait->key.sleeper, node, name) &&
			   kp_party_is(&wait->key.waker, waker_node, waker_name) &&
			   wait->plain_handler == *handler))
			break;
	}
	return wait;
}

static __always_inline void kp_wait_count(struct kp_wait *wait, s64 slept)
{
	atomic64_add(slept, &wait->slept);
	/* Pairs with kp_snapshot_copy_waits(), so that whoever sees a count sees the key. */
	smp_mb__before_atomic();
	atomic64_inc(&wait->count);
}

struct kp_wait *kp_waits_get(struct kp_waits *waits, const struct kp_wait_key *key);

/* Sleeps. Hold &kp_control.lock. */
void kp_waits_save_names(struct kp_waits *waits, bool (*departs)(unsigned long ip, const void *arg),
			 const void *arg);

/* Only while frozen. */
void kp_waits_clear(struct kp_waits *waits, u64 now);

#endif
