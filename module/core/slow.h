/* SPDX-License-Identifier: GPL-2.0 */
/* Each CPU keeps the slowest of the calls that passed the threshold. */
#ifndef PM_CORE_SLOW_H
#define PM_CORE_SLOW_H

#include "cpu.h"

#define PM_SLOW_CALLS 128

/**
 * struct pm_slow_call - One slow call. Times are ticks.
 * @wall: Its wall time.
 * @total: Its CPU time.
 * @self: That less its callees'.
 * @away: The rest of @wall, by &enum pm_away.
 * @ended: When it returned.
 * @node: Its path.
 * @func: Its function.
 * @pid: Its task.
 * @cpu: Where it returned.
 * @name: Its task's name.
 */
struct pm_slow_call {
	s64 wall;
	s64 total;
	s64 self;
	s64 away[PM_AWAYS];
	u64 ended;
	struct pm_node *node;
	struct pm_func *func;
	pid_t pid;
	u32 cpu;
	char name[PM_NAME_SIZE];
};

/**
 * struct pm_slow_list - One CPU's list.
 * @count: Entries in use.
 * @shortest: Once all are, the one to replace next.
 * @versions: Odd while the entry of that index is being written.
 * @calls: The entries, in no order.
 */
struct pm_slow_list {
	u32 count;
	u32 shortest;
	u32 versions[PM_SLOW_CALLS];
	struct pm_slow_call calls[PM_SLOW_CALLS];
};

void pm_slow_add(struct pm_cpu *cpu, const struct pm_frame *frame, s64 wall, s64 total, u64 now);
bool pm_slow_read(const struct pm_slow_list *list, u32 index, struct pm_slow_call *call);

#endif
