/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The log of one traced call: its callees and interrupts, in the order in which they ended.
 *
 * It grows by chunks from a pool. When it can grow no more it is "folded": the long calls stay,
 * with their callers, and the others are added up by path. So its size is bounded, and what held
 * the time is still there. Only its task writes it, with interrupts off, until it is kept; after
 * that it does not change.
 */
#ifndef KP_PROFILE_LOG_H
#define KP_PROFILE_LOG_H

#include "slow.h"
#include "tree.h"

#define KP_CHUNK_BYTES		8192
#define KP_CHUNK_ENTRIES	255
/* The most chunks of a log, for its entries and for its sums alike. */
#define KP_LOG_CHUNKS		32
#define KP_LOG_SLEEPS		32
/* The result of a call that its task died in. */
#define KP_NO_RESULT		0xdead0ca11dead0caUL

/**
 * struct kp_log_entry - One call or interrupt. Times are ticks.
 * @node: The call's path. For an interrupt, the one of &kp_core.roots that has its level.
 *	NULL if this entry only has @away, for the call in the next one.
 * @start: When it began, on its task's clock.
 * @total: A call's CPU time, or an interrupt's wall time.
 * @result: A call's result register.
 * @hit: The path of the call that an interrupt hit.
 * @away: See &struct kp_away.
 */
struct kp_log_entry {
	struct kp_node *node;
	union {
		struct {
			u64 start;
			s64 total;
			union {
				unsigned long result;
				struct kp_node *hit;
			};
		};
		/* The time that calls did not run. */
		struct kp_away {
			s64 sleep;
			s64 wait;
			s64 irq;
		} away;
	};
};

/* An entry with the one before it, if that has its @away. */
struct kp_log_event {
	struct kp_log_entry entry;
	struct kp_away away;
};

/* The folded calls on the path @node. @next is one more than the next index in its hash chain. */
struct kp_log_sum {
	struct kp_node *node;
	u64 calls;
	s64 total;
	struct kp_away away;
	u16 next;
};

/**
 * struct kp_log_sleep - A sleep of the traced call, while its profile tracks wake-ups.
 * @start: When it began, on its task's clock.
 * @length: Its length in ticks.
 * @wait: The id of its entry: see wait.h.
 * @waker: See &struct kp_sleeper.
 */
struct kp_log_sleep {
	u64 start;
	s64 length;
	u32 wait;
	pid_t waker;
};

union kp_chunk;

/**
 * struct kp_log - A log. It lies at the start of its first chunk.
 * @next: Where the next entry goes. The trampoline writes there, unless that is @end.
 * @end: The end of that chunk.
 * @pool: Where its chunks come from.
 * @nr_chunks: Chunks in @chunks.
 * @at_chunk: The one that @next is in.
 * @nr_sums: Sums in @sums.
 * @summed: Calls in those.
 * @omitted: Calls that there was no room for, not even in a sum.
 * @chunks: The entries.
 * @sums: The sums.
 * @heads: Their hash chains, or NULL.
 * @nr_sleeps: The call's sleeps.
 * @sleeps: The longest of those, in no order.
 * @outer: The members from here on are recorder.c's. The log that its task had before.
 * @depth: The place of the traced call's frame in its stack.
 * @muted: Traced calls without a log that are open above it, in interrupts.
 * @kin: Once it is kept, how many of the kept ones have its function and its errno.
 * @errno: The errno that the call returned, or 0.
 * @pinned: A snapshot is reading it.
 * @evicted: It is no longer kept, and that snapshot is to free it.
 * @start: When the call began, on its task's clock.
 * @result: Its result register.
 * @call: Its figures.
 */
struct kp_log {
	struct kp_log_entry *next;
	struct kp_log_entry *end;
	struct kp_pool *pool;
	u16 nr_chunks;
	u16 at_chunk;
	u32 nr_sums;
	u64 summed;
	u64 omitted;
	union kp_chunk *chunks[KP_LOG_CHUNKS];
	union kp_chunk *sums[KP_LOG_CHUNKS];
	union kp_chunk *heads;
	u64 nr_sleeps;
	struct kp_log_sleep sleeps[KP_LOG_SLEEPS];
	struct kp_log *outer;
	u16 depth;
	u16 muted;
	u16 kin;
	u16 errno;
	bool pinned;
	bool evicted;
	u64 start;
	unsigned long result;
	struct kp_slow_call call;
};

/* What a task has in place of a log. It has no room, so that the trampoline needs no other test. */
extern struct kp_log kp_no_log;

static inline bool kp_log_is_call(const struct kp_log_event *event)
{
	return event->entry.node->func;
}

/* All of these are safe in any context. The first returns NULL if no chunk is free. */
struct kp_log *kp_log_create(struct kp_pool *pool);
void kp_log_destroy(struct kp_log *log);
void kp_log_rewind(struct kp_log *log);
void kp_log_add(struct kp_log *log, const struct kp_log_event *event);
void kp_log_mute(struct kp_log *log, bool muted);
void kp_log_close(struct kp_log *log);
u32 kp_log_chunks(const struct kp_log *log);

/* Reads the event at *@place, which starts at 0, and moves that on. False after the last. */
bool kp_log_read(const struct kp_log *log, u32 *place, struct kp_log_event *event);
struct kp_log_sum *kp_log_sum(const struct kp_log *log, u32 index);

#endif
