/* SPDX-License-Identifier: GPL-2.0 */
/* Each CPU keeps the slowest of the calls that passed the threshold. */
#ifndef KP_PROFILE_SLOW_H
#define KP_PROFILE_SLOW_H

#include "exited.h"
#include "share.h"

#define KP_SLOW_CALLS 128

/**
 * struct kp_slow_call - One slow call. Times are ticks.
 * @wall: Its wall time.
 * @total: Its CPU time.
 * @self: That less its callees'.
 * @not_running: The rest of @wall, by &enum kp_cause.
 * @ended: When it returned.
 * @node: Its path.
 * @func: Its function.
 * @began: When it began, on the real clock.
 * @deferred: If it ran in followed work, when that was deferred; else 0.
 * @submitter: The task that deferred that.
 * @pid: Its task.
 * @cpu: Where it returned.
 * @name: Its task's name.
 * @woken: How long its task's latest sleeps show that it slept in @wait.
 * @wait: The id of the wait (see wait.h) for which that is longest, or 0.
 */
struct kp_slow_call {
	s64 wall;
	s64 total;
	s64 self;
	s64 not_running[KP_CAUSES];
	u64 ended;
	struct kp_node *node;
	struct kp_func *func;
	u64 began;
	u64 deferred;
	pid_t submitter;
	pid_t pid;
	u32 cpu;
	char name[KP_COMM_SIZE];
	s64 woken;
	u16 wait;
};

/**
 * struct kp_slow_list - One CPU's list.
 * @count: Entries in use.
 * @shortest: Once all are, the one to replace next.
 * @versions: Odd while the entry of that index is being written.
 * @calls: The entries, in no order.
 */
struct kp_slow_list {
	u32 count;
	u32 shortest;
	u32 versions[KP_SLOW_CALLS];
	struct kp_slow_call calls[KP_SLOW_CALLS];
};

void kp_slow_add(struct kp_share *share, const struct kp_slow_call *call);
bool kp_slow_read(const struct kp_slow_list *list, u32 index, struct kp_slow_call *call);

#endif
