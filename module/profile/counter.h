/* SPDX-License-Identifier: GPL-2.0 */
/* The named counters that clients update on the call trees. site.h has their figures. */
#ifndef KP_PROFILE_COUNTER_H
#define KP_PROFILE_COUNTER_H

#include <linux/list.h>

#include "lib/error.h"

#define KP_MAX_COUNTERS 1024

struct kp_search;

enum kp_counter_kind {
	KP_COUNTER_SUM,
	KP_COUNTER_PEAK,
	KP_COUNTER_MAX,
	KP_COUNTER_RESOURCE,
};

/**
 * struct kp_counter - A counter. It lasts as long as the core, so that its figures
 * stay when its client goes and comes back.
 * @list: In &kp_counters.all.
 * @id: Its number, from 1.
 * @kind: What it does with a value.
 * @feeds: The profiles that its updates go to. Read it with preemption off.
 * @listed: The profiles that it has ever fed, and that show it.
 * @hooked_only: Updates outside hooked calls, and the module's own allocations, are
 *	ignored. Changes only while it feeds no profile.
 * @everywhere: A client has it, and it feeds every profile, later ones too.
 * @allocator: With @locate, the &enum kp_keeper that stands for the allocator that it tracks.
 * @locate: Set for the collectors' memory, to find who asked: see engine/feed.h.
 * @name: Its name.
 * @unit: Its unit.
 * @help: Its description.
 */
struct kp_counter {
	struct list_head list;
	u32 id;
	enum kp_counter_kind kind;
	u8 feeds;
	u8 listed;
	bool hooked_only;
	bool everywhere;
	u8 allocator;
	void (*locate)(struct kp_search *search);
	const char *name;
	const char *unit;
	const char *help;
};

/**
 * struct kp_counters - All counters.
 * @all: Each &struct kp_counter.
 * @count: How many there are.
 */
struct kp_counters {
	struct list_head all;
	u32 count;
};

/* These sleep, and the caller keeps them apart. */
void kp_counters_init(struct kp_counters *counters);
struct kp_counter *kp_counters_get(struct kp_counters *counters, const char *name,
				   const char *unit, const char *help,
				   enum kp_counter_kind kind, struct kp_error *err);
void kp_counters_destroy(struct kp_counters *counters);

#endif
