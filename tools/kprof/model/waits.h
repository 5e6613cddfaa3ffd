/* SPDX-License-Identifier: GPL-2.0 */
/* What is derived from the waits: the chains of wakers, and who held each lock. */
#ifndef KPROF_WAITS_H
#define KPROF_WAITS_H

#include "lib/json.h"
#include "model/profile.h"

/* Whether the recording tracked each, so that a profile without any had none. */
bool profile_tracks_wakeups(const struct profile *profile);
bool profile_tracks_locks(const struct profile *profile);

/* Whether the waker has a handler that its path does not show, as that function is not hooked. */
bool wait_hides_handler(const struct wait *wait);

/* Names the waker in a few words, such as "[hardirq] nvme_irq", for the caller to free. */
char *wait_describe_waker(const struct wait *wait);

/* Adds the waker of @wait as an object, or null if it has none or @wait is NULL. */
void wait_put_waker(struct json *json, const char *key, const struct wait *wait);
/* Adds the members "path", "waker", "lock" and "holder" to an open object, or null for what it lacks. */
void wait_put_json(struct json *json, const struct wait *wait);

/*
 * struct link - one step of a chain: the waker of the step before was itself asleep
 * @wait: in this
 * @depth: 1 for the waker of the chain's first wait, 2 for that one's waker, and so on
 * @count: how often
 * @sleep_ns: how much of the first wait's time that accounts for
 * @estimated: the two figures were scaled, since only some of the sleeps of the step
 *	before held up the first wait, and which of them is not known
 */
struct link {
	const struct wait *wait;
	u32 depth;
	u64 count, sleep_ns;
	bool estimated;
};

struct links {
	struct link *at;
	size_t count, room;
};

/* A profile's causes, by wait and then longest first. Free the vector. */
struct cause_index {
	const struct wait_cause **at;
	size_t count, room;
};

struct cause_index causes_sort(const struct profile *profile);

/* The steps that account for at least a twentieth of @wait, each before its own. Free the vector. */
struct links wait_chain(const struct cause_index *causes, const struct wait *wait);

/*
 * Returns, for the caller to free, for each of the profile's lock_waits by index the longest wait
 * of those that have the wake-ups during it, or NULL.
 */
const struct wait **lock_waits_longest_sleeps(const struct profile *profile);

#endif
