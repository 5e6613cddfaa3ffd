/* SPDX-License-Identifier: GPL-2.0 */
/* What a snapshot shows besides the profile. */
#ifndef KP_INSTANCE_STATUS_H
#define KP_INSTANCE_STATUS_H

#include <linux/types.h>

struct kp_instance;

/**
 * struct kp_status - What an instance knows and its profile does not.
 * @time_ns: The monotonic time of the snapshot.
 * @start_ns: That of the last reset.
 * @memory_bytes: Memory that the module holds, before the snapshot took any.
 * @missed: Calls that a back end dropped before the engine saw them.
 * @turned_away: Calls out of scope that the table of ips has counted.
 * @load: See &struct kp_instance.
 * @backend: The back end's name.
 * @clock: The clock's.
 */
struct kp_status {
	u64 time_ns;
	u64 start_ns;
	u64 memory_bytes;
	u64 missed;
	u64 turned_away;
	u64 load;
	const char *backend;
	const char *clock;
};

/* With &kp_control.snapshot_lock held. */
void kp_instance_status(struct kp_instance *instance, struct kp_status *status);

#endif
