/* SPDX-License-Identifier: GPL-2.0 */
/* The function table: all that was ever hooked since the last reset. */
#ifndef PM_CORE_FUNC_H
#define PM_CORE_FUNC_H

#include <linux/types.h>

struct pm_shared_histogram;
struct pm_spill;

/* How a call's return is seen. Each kind has its own calibrated cost. */
enum pm_exit {
	PM_EXIT_NONE,
	PM_EXIT_CALL,
	PM_EXIT_SWAP,
	PM_EXIT_SHARED,
	PM_EXIT_FPROBE,
	PM_EXIT_KRETPROBE,
	PM_EXIT_SCOPE,
	PM_EXITS
};

/* What is running: a task, or an interrupt on top of it. */
enum pm_level {
	PM_LEVEL_TASK,
	PM_LEVEL_SOFTIRQ,
	PM_LEVEL_HARDIRQ,
	PM_LEVEL_NMI,
	PM_LEVELS
};

/**
 * struct pm_func - A function, or a client's named scope.
 * @ip: Its ftrace site, or 0 while its module is gone. A scope has its own
 *	address here. Leaves or changes only while the hooks are frozen.
 * @next_by_ip: Its chain in &pm_funcs.by_ip.
 * @spill: Sums, reserved before it is hooked, for calls that get no node.
 * @histogram: The bins that all CPUs share. With many functions hooked, NULL
 *	until the first call.
 * @exit: Its &enum pm_exit.
 * @level: The &enum pm_level that it begins, if it is one of those that run
 *	before the kernel's own count says that an interrupt has begun.
 * @under: It is in the "under" list.
 * @spilled: @spill is not blank.
 * @hooked: It is hooked now.
 * @wanted: The rules select it. Unless it has been @refused, it gets hooked.
 * @partial: A change of filter dropped it since the last reset.
 * @instance: Tells apart functions of one name in one module.
 * @id: Its index in &pm_funcs.all.
 * @users: Clients that have registered this scope.
 * @entry: Its first instruction.
 * @refused: Why it cannot be hooked, or NULL.
 * @skipped: @refused if it is @wanted, as of the last change of the hooks. For snapshots.
 * @unseen: Why the hooks have let calls of it pass since the last reset, or NULL.
 * @backend_data: The back end's own.
 * @shown_self: The highest self time shown so far, so that noise in a signed
 *	sum never makes a published counter fall.
 * @shown_total: Likewise for total time.
 * @next_by_name: Its chain in &pm_funcs.by_name.
 * @module: Its module's name; empty for the kernel itself.
 * @name: Its name.
 *
 * The hooks read the members down to @spilled. The rest is under the lock
 * that serialises control of the recording.
 */
struct pm_func {
	unsigned long ip;
	struct pm_func *next_by_ip;
	struct pm_spill *spill;
	struct pm_shared_histogram *histogram;
	u8 exit;
	u8 level;
	bool under;
	bool spilled;
	bool hooked;
	bool wanted;
	bool partial;
	u16 instance;
	u32 id;
	u32 users;
	unsigned long entry;
	const char *refused;
	const char *skipped;
	const char *unseen;
	void *backend_data;
	u64 shown_self;
	u64 shown_total;
	struct pm_func *next_by_name;
	const char *module;
	char name[];
};

/**
 * struct pm_funcs - The table.
 * @by_ip: Hash chains that hooks walk without a lock.
 * @by_name: Hash chains by name, module and instance.
 * @all: Every function, by id.
 * @count: How many there are.
 * @capacity: Room in @all.
 */
struct pm_funcs {
	struct pm_func **by_ip;
	struct pm_func **by_name;
	struct pm_func **all;
	size_t count;
	size_t capacity;
};

#define pm_funcs_for_each(func, i, funcs) \
	for ((i) = 0; (i) < (funcs)->count && ((func) = (funcs)->all[i]); (i)++)

static inline bool pm_func_is_scope(const struct pm_func *func)
{
	return func->exit == PM_EXIT_SCOPE;
}

const char *pm_exit_name(enum pm_exit exit);

struct pm_func *pm_funcs_get(struct pm_funcs *funcs, const char *name, const char *module,
			     unsigned int instance);
void pm_funcs_place(struct pm_funcs *funcs, struct pm_func *func, unsigned long ip);
struct pm_func *pm_funcs_find(const struct pm_funcs *funcs, unsigned long ip);
void pm_funcs_purge(struct pm_funcs *funcs, bool keep_scopes);

#endif
