// SPDX-License-Identifier: GPL-2.0
#include <linux/hash.h>
#include <linux/math.h>
#include <linux/string.h>

#include "log.h"

/* The place of the first entry, as the log itself takes up those before it. */
#define FIRST		DIV_ROUND_UP(sizeof(struct kp_log), sizeof(struct kp_log_entry))
#define CHUNK_SUMS	(KP_CHUNK_ENTRIES * sizeof(struct kp_log_entry) / sizeof(struct kp_log_sum))
#define HEAD_BITS	11
/* A log that has been folded ends up with so many of its longest entries, and of its last. */
#define CLOSED_ENTRIES	768
#define CLOSED_TAIL	128
/* Lengths are told apart by their powers of two, up to this one. */
#define MAGNITUDES	48

union kp_chunk {
	struct {
		struct kp_pooled pooled;
		union {
			struct kp_log log;
			struct kp_log_entry entries[KP_CHUNK_ENTRIES];
			struct kp_log_sum sums[CHUNK_SUMS];
			u16 heads[BIT(HEAD_BITS)];
		};
	};
	char bytes[KP_CHUNK_BYTES];
};

static_assert(sizeof(union kp_chunk) == KP_CHUNK_BYTES);

struct kp_log kp_no_log;

static struct kp_log_entry *entry_at(const struct kp_log *log, u32 place)
{
	return &log->chunks[place / KP_CHUNK_ENTRIES]->entries[place % KP_CHUNK_ENTRIES];
}

static u32 room_of(const struct kp_log *log)
{
	return log->nr_chunks * KP_CHUNK_ENTRIES;
}

static u32 length_of(const struct kp_log *log)
{
	return log->at_chunk * KP_CHUNK_ENTRIES + (log->next - log->chunks[log->at_chunk]->entries);
}

static void set_length(struct kp_log *log, u32 length)
{
	struct kp_log_entry *entries;

	log->at_chunk = min_t(u32, length / KP_CHUNK_ENTRIES, log->nr_chunks - 1);
	entries = log->chunks[log->at_chunk]->entries;
	log->next = entries + (length - log->at_chunk * KP_CHUNK_ENTRIES);
	log->end = entries + KP_CHUNK_ENTRIES;
}

struct kp_log *kp_log_create(struct kp_pool *pool)
{
	union kp_chunk *chunk = kp_pool_get(pool);
	struct kp_log *log;

	if (!chunk)
		return NULL;
	log = &chunk->log;
	log->pool = pool;
	log->chunks[0] = chunk;
	log->nr_chunks = 1;
	log->nr_sums = 0;
	log->heads = NULL;
	log->muted = 0;
	log->pinned = false;
	log->evicted = false;
	kp_log_rewind(log);
	return log;
}

static void put_unused_chunks(struct kp_log *log)
{
	while ((log->nr_chunks - 1) * KP_CHUNK_ENTRIES >= length_of(log)) {
		u32 length = length_of(log);

		kp_pool_put(log->pool, log->chunks[--log->nr_chunks]);
		set_length(log, length);
	}
}

static void put_heads(struct kp_log *log)
{
	if (log->heads)
		kp_pool_put(log->pool, log->heads);
	log->heads = NULL;
}

/* Empties it. */
void kp_log_rewind(struct kp_log *log)
{
	u32 i;

	for (i = 0; i < DIV_ROUND_UP(log->nr_sums, CHUNK_SUMS); i++)
		kp_pool_put(log->pool, log->sums[i]);
	put_heads(log);
	log->nr_sums = 0;
	log->summed = 0;
	log->omitted = 0;
	log->nr_sleeps = 0;
	set_length(log, FIRST);
	put_unused_chunks(log);
	kp_log_mute(log, log->muted);
}

void kp_log_destroy(struct kp_log *log)
{
	kp_log_rewind(log);
	kp_pool_put(log->pool, log->chunks[0]);
}

u32 kp_log_chunks(const struct kp_log *log)
{
	return log->nr_chunks + DIV_ROUND_UP(log->nr_sums, CHUNK_SUMS) + !!log->heads;
}

/* While it is @muted, the trampoline finds it full. */
void kp_log_mute(struct kp_log *log, bool muted)
{
	log->end = muted ? log->next : log->chunks[log->at_chunk]->entries + KP_CHUNK_ENTRIES;
}

bool kp_log_read(const struct kp_log *log, u32 *place, struct kp_log_event *event)
{
	*place = max_t(u32, *place, FIRST);
	if (*place >= length_of(log))
		return false;
	event->entry = *entry_at(log, (*place)++);
	event->away = (struct kp_away){};
	if (!event->entry.node) {
		event->away = event->entry.away;
		event->entry = *entry_at(log, (*place)++);
	}
	return true;
}

static u32 entries_for(const struct kp_log_event *event)
{
	return event->away.sleep | event->away.wait | event->away.irq ? 2 : 1;
}

/* Returns the place after it. */
static u32 write_event(struct kp_log *log, u32 place, const struct kp_log_event *event)
{
	if (entries_for(event) == 2)
		*entry_at(log, place++) = (struct kp_log_entry){ .away = event->away };
	*entry_at(log, place++) = event->entry;
	return place;
}

struct kp_log_sum *kp_log_sum(const struct kp_log *log, u32 index)
{
	return &log->sums[index / CHUNK_SUMS]->sums[index % CHUNK_SUMS];
}

/* Finds or adds the sum of @node. NULL if there is no room. */
static struct kp_log_sum *sum_of(struct kp_log *log, struct kp_node *node)
{
	u32 link, chunk = log->nr_sums / CHUNK_SUMS;
	struct kp_log_sum *sum;
	u16 *head;

	if (!log->heads) {
		log->heads = kp_pool_get(log->pool);
		if (!log->heads)
			return NULL;
		memset(log->heads->heads, 0, sizeof(log->heads->heads));
	}
	head = &log->heads->heads[hash_ptr(node, HEAD_BITS)];
	for (link = *head; link; link = sum->next) {
		sum = kp_log_sum(log, link - 1);
		if (sum->node == node)
			return sum;
	}
	if (!(log->nr_sums % CHUNK_SUMS)) {
		if (chunk == KP_LOG_CHUNKS)
			return NULL;
		log->sums[chunk] = kp_pool_get(log->pool);
		if (!log->sums[chunk])
			return NULL;
	}
	sum = kp_log_sum(log, log->nr_sums++);
	*sum = (struct kp_log_sum){ .node = node, .next = *head };
	*head = log->nr_sums;
	return sum;
}

/* An interrupt needs no sum, as the calls that it hit have its time. */
static void add_to_sum(struct kp_log *log, const struct kp_log_event *event)
{
	struct kp_log_sum *sum;

	if (!kp_log_is_call(event))
		return;
	sum = sum_of(log, kp_node_plain(event->entry.node));
	if (!sum) {
		log->omitted++;
		return;
	}
	log->summed++;
	sum->calls++;
	sum->total += event->entry.total;
	sum->away.sleep += event->away.sleep;
	sum->away.wait += event->away.wait;
	sum->away.irq += event->away.irq;
}

static u32 magnitude_of(const struct kp_log_event *event)
{
	s64 wall = event->entry.total + event->away.sleep + event->away.wait + event->away.irq;

	return min(fls64(max_t(s64, wall, 0)), MAGNITUDES - 1);
}

/* The least magnitude such that the events which have it, or more, take at most @most entries. */
static u32 choose_magnitude(const struct kp_log *log, u32 most)
{
	u32 place = 0, magnitude = MAGNITUDES, kept = 0;
	u16 entries[MAGNITUDES] = {};
	struct kp_log_event event;

	while (kp_log_read(log, &place, &event))
		entries[magnitude_of(&event)] += entries_for(&event);
	while (magnitude && kept + entries[magnitude - 1] <= most)
		kept += entries[--magnitude];
	return magnitude;
}

/* Keeps about @most entries of the longest events and the last @tail, and sums up the others. */
static noinline void fold(struct kp_log *log, u32 most, u32 tail)
{
	u32 from = 0, to = FIRST, length = length_of(log), least = choose_magnitude(log, most);
	const struct kp_node *node, *awaited = NULL;
	struct kp_log_event event;

	while (kp_log_read(log, &from, &event)) {
		node = kp_node_plain(event.entry.node);
		/* The caller of a kept event is the next call on its path, and must stay too. */
		if (magnitude_of(&event) < least && from + tail <= length && node != awaited) {
			add_to_sum(log, &event);
			continue;
		}
		awaited = kp_log_is_call(&event) ? node->parent : kp_node_plain(event.entry.hit);
		to = write_event(log, to, &event);
	}
	set_length(log, to);
}

void kp_log_add(struct kp_log *log, const struct kp_log_event *event)
{
	u32 needed = entries_for(event);

	if (length_of(log) + needed > room_of(log)) {
		union kp_chunk *chunk = log->nr_chunks < KP_LOG_CHUNKS ? kp_pool_get(log->pool) : NULL;

		if (chunk)
			log->chunks[log->nr_chunks++] = chunk;
		else
			fold(log, room_of(log) / 4, 0);
	}
	if (length_of(log) + needed > room_of(log))
		add_to_sum(log, event);
	else
		set_length(log, write_event(log, length_of(log), event));
}

/*
 * After its last event. A log that has been folded has short calls only from the last fold on,
 * which would mislead. So it keeps just the very last, where an error is likely to have begun.
 */
void kp_log_close(struct kp_log *log)
{
	if (log->summed || log->omitted)
		fold(log, CLOSED_ENTRIES, CLOSED_TAIL);
	put_unused_chunks(log);
	put_heads(log);
}
