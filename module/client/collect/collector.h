/* SPDX-License-Identifier: GPL-2.0 */
/* What a built-in collector gives track.c. Each is a client of prof_metrics.h. */
#ifndef KP_CLIENT_COLLECT_COLLECTOR_H
#define KP_CLIENT_COLLECT_COLLECTOR_H

#include <prof_metrics.h>

#include "kcompat/tracepoints.h"

struct kp_instance;

/**
 * struct kp_collector - One word of the setting "track".
 * @group: Its metrics; the group's name is the word. It is registered when
 *	first needed and then stays, so that turning it off keeps the figures.
 * @probes: Attached in order: list the end of a thing before its beginning.
 * @nr_probes: Their number.
 * @returns: Optional; attached after @probes, where the kernel has kretprobes.
 * @memory: If not NULL, is pointed at zeroed memory while the collector runs.
 * @memory_size: The size of that.
 * @start: Optional; runs before the probes are attached. Returns an errno.
 * @start_does: What @start does, to follow "cannot".
 * @needs_paths: It is of no use unless every call has a frame.
 * @stop: Optional; runs when no probe does any more.
 * @track: Optional; tells an instance that it begins or ends to track this. Ending cannot fail.
 */
struct kp_collector {
	struct prof_group *group;
	struct kp_probe *probes;
	size_t nr_probes;
	struct kp_return_probe *returns;
	void **memory;
	size_t memory_size;
	int (*start)(void);
	const char *start_does;
	bool needs_paths;
	void (*stop)(void);
	int (*track)(struct kp_instance *instance, bool on, struct kp_error *err);
};

extern const struct kp_collector kp_collect_net;
extern const struct kp_collector kp_collect_locks;
extern const struct kp_collector kp_collect_wakeups;
extern const struct kp_collector kp_collect_slab;
extern const struct kp_collector kp_collect_pages;
extern const struct kp_collector kp_collect_vmalloc;
extern const struct kp_collector kp_collect_percpu;

#endif
