// SPDX-License-Identifier: GPL-2.0
#include "lib/map.h"
#include "model/timing.h"
#include "model/waits.h"

#define CHAIN_DEPTH 6
#define CHAIN_PARTS 20

bool profile_tracks_wakeups(const struct profile *profile)
{
	return profile->waits.count || track_has(profile_setting(profile, "track"), "wakeups");
}

bool profile_tracks_locks(const struct profile *profile)
{
	return profile->lock_waits.count || track_has(profile_setting(profile, "track"), "locks");
}

bool wait_hides_handler(const struct wait *wait)
{
	for (const struct node *node = wait->waker.node; node; node = node->parent) {
		if (node->function && streq(node->function->name, wait->handler))
			return false;
	}
	return *wait->handler;
}

char *wait_describe_waker(const struct wait *wait)
{
	return xasprintf("%s%s%s", wait->waker.task, *wait->handler ? " " : "", wait->handler);
}

static void put_labels(struct json *json, const struct node *node)
{
	const struct node *path[DUMP_MAX_DEPTH];
	u32 length = node_path(node, path);

	for (u32 i = 0; i < length; i++)
		json_string(json, NULL, node_label(path[i]));
}

static void put_path(struct json *json, const struct node *node)
{
	json_array(json, "path", JSON_INLINE);
	put_labels(json, node);
	json_end(json);
}

static void put_null(struct json *json, const char *key)
{
	json_digits(json, key, "");
}

void wait_put_waker(struct json *json, const char *key, const struct wait *wait)
{
	if (!wait || !*wait->waker.task) {
		put_null(json, key);
		return;
	}
	json_object(json, key, JSON_INLINE);
	json_string(json, "task", wait->waker.task);
	json_bool(json, "interrupt", wait->by_interrupt);
	json_string(json, "handler", wait->handler);
	json_bool(json, "in_recorded_call", wait->waker.node);
	json_array(json, "path", JSON_INLINE);
	put_labels(json, wait->waker.node);
	/* Outside recorded calls, this much of its path is known. */
	if (!wait->waker.node && wait->by_interrupt)
		json_string(json, NULL, wait->waker.task);
	if (!wait->waker.node && *wait->handler)
		json_string(json, NULL, wait->handler);
	json_end(json);
	json_end(json);
}

void wait_put_json(struct json *json, const struct wait *wait)
{
	put_path(json, wait->sleeper.node);
	wait_put_waker(json, "waker", wait);
	if (*wait->lock) {
		json_string(json, "lock", wait->lock);
		json_string(json, "lock_module", wait->lock_module);
		json_string(json, "kind", wait->kind);
	} else {
		put_null(json, "lock");
	}
	if (!*wait->holder.task) {
		put_null(json, "holder");
		return;
	}
	json_object(json, "holder", JSON_INLINE);
	json_string(json, "task", wait->holder.task);
	put_path(json, wait->holder.node);
	json_end(json);
}

static int compare_causes(const void *left, const void *right)
{
	const struct wait_cause *a = *(struct wait_cause **)left, *b = *(struct wait_cause **)right;

	return compare_u64(a->wait->index, b->wait->index) ?: compare_u64(b->sleep_ns, a->sleep_ns) ?:
	       compare_u64(a->cause->index, b->cause->index);
}

struct cause_index causes_sort(const struct profile *profile)
{
	struct cause_index causes = {};
	struct wait_cause *cause;

	vec_for_each(cause, &profile->wait_causes)
		vec_push(&causes, cause);
	vec_sort(&causes, compare_causes);
	return causes;
}

/* The place of the first cause of @wait, if it has any. */
static size_t first_cause(const struct cause_index *causes, const struct wait *wait)
{
	size_t low = 0, high = causes->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (causes->at[middle]->wait->index < wait->index)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Adds the steps below @step. They share its time, so each depth has at most CHAIN_PARTS. */
static void follow(struct links *links, const struct cause_index *causes, struct link step,
		   u64 least_ns)
{
	bool whole = step.sleep_ns >= step.wait->sleep_ns;
	double share = whole ? 1 : (double)step.sleep_ns / step.wait->sleep_ns;
	u64 left_ns = step.sleep_ns;

	for (size_t i = first_cause(causes, step.wait);
	     step.depth < CHAIN_DEPTH && i < causes->count && causes->at[i]->wait == step.wait; i++) {
		const struct wait_cause *cause = causes->at[i];
		struct link next = {
			cause->cause, step.depth + 1, max_u64(round_u64(cause->count * share), 1),
			min_u64(whole ? cause->sleep_ns : round_u64(cause->sleep_ns * share), left_ns),
			step.estimated || !whole,
		};

		if (next.sleep_ns < least_ns)
			break;
		left_ns -= next.sleep_ns;
		vec_push(links, next);
		follow(links, causes, next, least_ns);
	}
}

struct links wait_chain(const struct cause_index *causes, const struct wait *wait)
{
	struct links links = {};

	follow(&links, causes, (struct link){ wait, 0, wait->count, wait->sleep_ns },
	       wait->sleep_ns / CHAIN_PARTS + 1);
	return links;
}

static void **lock_slot(struct map *map, const struct wait *wait, const struct node *node)
{
	char *lock = xasprintf("%s %s %s", wait->kind, wait->lock, wait->lock_module);
	void **slot = map_slot_text(map, node->index, wait->sleeper.task, lock);

	free(lock);
	return slot;
}

const struct wait **lock_waits_longest_sleeps(const struct profile *profile)
{
	const struct wait **longest = xcalloc(profile->lock_waits.count, sizeof(*longest));
	struct map locks = {};
	struct wait *wait;

	vec_for_each(wait, &profile->lock_waits) {
		if (wait->sleeper.node)
			*lock_slot(&locks, wait, wait->sleeper.node) = wait;
	}
	vec_for_each(wait, &profile->waits) {
		const struct node *node = *wait->lock && wait->count ? wait->sleeper.node : NULL;
		const struct wait *whole = NULL;

		/* The sleep may lie in calls that the lock's function made, such as schedule(). */
		for (; node && !whole; node = node->parent)
			whole = *lock_slot(&locks, wait, node);
		if (whole && (!longest[whole->index] || longest[whole->index]->sleep_ns < wait->sleep_ns))
			longest[whole->index] = wait;
	}
	map_free(&locks);
	return longest;
}
