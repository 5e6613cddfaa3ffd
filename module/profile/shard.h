/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's own sums, for the paths that it has run, in all profiles.
 *
 * The call tree is whole without them: each node has sums, and each function a
 * histogram, that all CPUs share and update with atomics. A shard only makes that
 * quick, so a CPU that has no shard, or no free tally, is slower and loses nothing.
 *
 * Only the owning CPU changes a shard's table and figures, with interrupts off and
 * never in an NMI. Snapshots walk its pools, and the refill thread grows them.
 */
#ifndef KP_PROFILE_SHARD_H
#define KP_PROFILE_SHARD_H

#include <linux/hash.h>

#include "tree.h"

/* A table has at most 1 << KP_SHARD_BITS chains. */
#define KP_SHARD_BITS	18
/* A histogram is kept in blocks of so many bins. The first ends at 49 us, the second at 1 s. */
#define KP_BLOCK_BINS	58
#define KP_TALLY_LOGGED	BIT(5)
#define KP_TALLY_SPLIT	BIT(6)
#define KP_TALLY_TWINS	BIT(7)
#define KP_TALLY_MARKS	(KP_TALLY_LOGGED | KP_TALLY_SPLIT | KP_TALLY_TWINS)

/**
 * struct kp_keyed - The start of whatever a shard's table holds.
 * @pooled: Its place in its pool.
 * @twin: Instead, in a tally that the fast path may use: that of the call's next
 *	frame, or NULL. A tally never goes back to its pool.
 * @next: Its hash chain.
 * @ip: For a tally, kp_tally_ip() or its node; for a block, its first bin.
 * @parent: For a tally, the key of the frame below (see keys.h); for a block, the function,
 *	or the value if it is for the calls of a split function that have one.
 */
struct kp_keyed {
	union {
		struct kp_pooled pooled;
		struct kp_tally *twin;
	};
	struct kp_keyed *next;
	unsigned long ip;
	const void *parent;
};

/**
 * struct kp_tally - One CPU's sums for one path, and all else that the fast path needs.
 * @key: How an entry finds it.
 * @node: Its path; NULL while it is free.
 * @bins: This CPU's first block of the function's histogram.
 * @entered: Calls that began by the fast path.
 * @credit: From its frame to the word that its exit adds its CPU time to, in words.
 * @cpu: The CPU's number.
 * @index: That of its profile.
 * @exit: The function's &enum kp_exit, with KP_TALLY_TWINS if the call has more frames
 *	than this one, KP_TALLY_SPLIT if its value has yet to be found (see engine/split.h), or
 *	KP_TALLY_LOGGED if its frame has KP_FRAME_LOGGED; 0 if the fast path must not begin
 *	a call with it.
 * @unserved: The profiles that count each of @entered as out of scope.
 * @stat: The sums.
 */
struct kp_tally {
	struct kp_keyed key;
	struct kp_node *node;
	u64 *bins;
	u64 entered;
	s16 credit;
	u16 cpu;
	u8 index;
	u8 exit;
	u8 unserved;
	struct kp_stat stat __aligned(64);
};

/**
 * struct kp_block - A part of one CPU's histogram of one function.
 * @key: How it is found.
 * @func: The function; NULL while it is free.
 * @index: That of its profile.
 * @bins: Calls, by bin from @key.ip on.
 */
struct kp_block {
	struct kp_keyed key;
	struct kp_func *func;
	u8 index;
	u64 bins[KP_BLOCK_BINS];
} __aligned(64);

/**
 * struct kp_table - A hash table of &struct kp_keyed.
 * @chains: The chains, or NULL if there is no table. An empty one points to a key that
 *	matches nothing, so that the trampoline need not test for NULL.
 * @mask: Their number, less one.
 */
struct kp_table {
	struct kp_keyed **chains;
	u32 mask;
};

/**
 * struct kp_shard - A shard.
 * @table: Its tallies and blocks, but for those that are still in @old.
 * @old: The table before @table, which slow entries empty a few chains at a time.
 * @old_left: Chains of @old that have yet to be emptied.
 * @larger: A table that the refill thread has made ready.
 * @growing: Set by that thread once @larger is ready. Cleared by the CPU once it
 *	has taken @larger and emptied @old, which the thread then frees.
 * @cpu: The CPU's number.
 * @serial: &kp_core.serial when it was made. Once that has changed it is retired.
 * @tallies: Pool of &struct kp_tally.
 * @blocks: Pool of &struct kp_block.
 * @next: The next in &kp_core.shards.
 */
struct kp_shard {
	struct kp_table table;
	struct kp_table old;
	u32 old_left;
	struct kp_table larger;
	bool growing;
	u16 cpu;
	u64 serial;
	struct kp_pool tallies;
	struct kp_pool blocks;
	struct kp_shard *next;
};

/* The trampoline finds the address after an ftrace ip's call instruction on its stack. */
#define KP_IP_BIAS 5

static __always_inline unsigned long kp_tally_ip(unsigned long ip)
{
	return ip + KP_IP_BIAS;
}

static inline struct kp_value *kp_block_value(const struct kp_block *block)
{
	return block->key.parent == block->func ? NULL : (struct kp_value *)block->key.parent;
}

/* Ends every chain. */
extern struct kp_keyed kp_no_key;

static __always_inline struct kp_keyed **kp_table_chain(const struct kp_table *table,
							const void *parent, unsigned long ip)
{
	return &table->chains[hash_32(ip + (unsigned long)parent * 8, KP_SHARD_BITS) & table->mask];
}

static __always_inline void *kp_table_find(const struct kp_table *table, const void *parent,
					   unsigned long ip)
{
	struct kp_keyed *key = *kp_table_chain(table, parent, ip);

	while (likely(key) && unlikely(key->ip != ip || key->parent != parent))
		key = key->next;
	return key;
}

/* On the owning CPU. Each returns NULL if the shard has none to give. */
struct kp_tally *kp_shard_take_tally(struct kp_shard *shard, const void *parent, unsigned long ip,
				     struct kp_node *node);
u64 *kp_shard_bin(struct kp_shard *shard, const struct kp_node *node, unsigned int bin);
void kp_shard_grow(struct kp_shard *shard);

/* These sleep, and the caller keeps them apart. */
struct kp_shard *kp_shard_create(u32 cpu, int nid, u32 max_tallies);
size_t kp_shard_missing_bytes(const struct kp_shard *shard, u32 spare);
int kp_shard_fill(struct kp_shard *shard, u32 spare);
void kp_shard_destroy(struct kp_shard *shard);

#endif
