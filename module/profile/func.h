/* SPDX-License-Identifier: GPL-2.0 */
/* The function table: all that was ever hooked since the last reset. */
#ifndef KP_PROFILE_FUNC_H
#define KP_PROFILE_FUNC_H

#include <linux/types.h>

struct kp_shared_histogram;
struct kp_spill;

/* How a call's return is seen. Each kind has its own calibrated cost. */
enum kp_exit {
	KP_EXIT_NONE,
	KP_EXIT_CALL,
	KP_EXIT_SWAP,
	KP_EXIT_SHARED,
	KP_EXIT_FPROBE,
	KP_EXIT_KRETPROBE,
	KP_EXIT_REGION,
	KP_EXITS
};

/* What is running: a task, or an interrupt on top of it. */
enum kp_level {
	KP_LEVEL_TASK,
	KP_LEVEL_SOFTIRQ,
	KP_LEVEL_HARDIRQ,
	KP_LEVEL_NMI,
	KP_LEVELS
};

/**
 * struct kp_func - A function, or a client's named scope.
 * @ip: Its ftrace site, or 0 while its module is gone. A scope has its own
 *	address here. Leaves or changes only while the hooks are frozen.
 * @next_by_ip: Its chain in &kp_funcs.by_ip.
 * @spill: Sums, reserved before it is hooked, for calls that get no node.
 * @histogram: The bins that all CPUs share. With many functions hooked, NULL
 *	until the first call.
 * @exit: Its &enum kp_exit.
 * @level: The &enum kp_level that it begins, if it is one of those that run
 *	before the kernel's own count says that an interrupt has begun.
 * @under: It is in the "under" list.
 * @spilled: @spill is not blank.
 * @hooked: It is hooked now.
 * @wanted: The rules select it. Unless it has been @refused, it gets hooked.
 * @partial: A change of filter dropped it since the last reset.
 * @instance: Tells apart functions of one name in one module.
 * @id: Its index in &kp_funcs.all.
 * @users: Clients that have registered this scope.
 * @entry: Its first instruction.
 * @refused: Why it cannot be hooked, or NULL.
 * @skipped: @refused if it is @wanted, as of the last change of the hooks. For snapshots.
 * @unseen: Why the hooks have let calls of it pass since the last reset, or NULL.
 * @backend_data: The back end's own.
 * @shown_self: The highest self time shown so far, so that noise in a signed
 *	sum never makes a published counter fall.
 * @shown_total: Likewise for total time.
 * @next_by_name: Its chain in &kp_funcs.by_name.
 * @module: Its module's name; empty for the kernel itself.
 * @name: Its name.
 *
 * The hooks read the members down to @spilled. The rest is under the lock
 * that serialises control of the recording.
 */
struct kp_func {
	unsigned long ip;
	struct kp_func *next_by_ip;
	struct kp_spill *spill;
	struct kp_shared_histogram *histogram;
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
	struct kp_func *next_by_name;
	const char *module;
	char name[];
};

/**
 * struct kp_funcs - The table.
 * @by_ip: Hash chains that hooks walk without a lock.
 * @by_name: Hash chains by name, module and instance.
 * @all: Every function, by id.
 * @count: How many there are.
 * @capacity: Room in @all.
 */
struct kp_funcs {
	struct kp_func **by_ip;
	struct kp_func **by_name;
	struct kp_func **all;
	size_t count;
	size_t capacity;
};

#define kp_funcs_for_each(func, i, funcs) \
	for ((i) = 0; (i) < (funcs)->count && ((func) = (funcs)->all[i]); (i)++)

static inline bool kp_func_is_region(const struct kp_func *func)
{
	return func->exit == KP_EXIT_REGION;
}

const char *kp_exit_name(enum kp_exit exit);

struct kp_func *kp_funcs_get(struct kp_funcs *funcs, const char *name, const char *module,
			     unsigned int instance);
void kp_funcs_place(struct kp_funcs *funcs, struct kp_func *func, unsigned long ip);
struct kp_func *kp_funcs_find(const struct kp_funcs *funcs, unsigned long ip);
void kp_funcs_purge(struct kp_funcs *funcs, bool keep_scopes);

#endif
