/* SPDX-License-Identifier: GPL-2.0 */
/* The function table: all that was ever hooked since the last reset. */
#ifndef KP_PROFILE_FUNC_H
#define KP_PROFILE_FUNC_H

#include <linux/atomic.h>
#include <linux/types.h>

struct kp_meter;
struct kp_shared_histogram;
struct kp_spill;
struct module;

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
 * struct kp_func - A function, or a client's named region, in one profile.
 * @ip: Its ftrace ip, or 0 while its module is gone. A region has an address of
 *	its own here. Leaves or changes only while the hooks are frozen.
 * @next_by_ip: Its chain in &kp_funcs.by_ip.
 * @spill: Sums, reserved before it is hooked, for calls that get no node.
 * @histogram: The bins that all CPUs share. With many functions hooked, NULL
 *	until the first call.
 * @meter: See meter.h. NULL until its first call while the profile rotates.
 * @untimed: Its calls that were only counted, less those that are still on its dials.
 * @dial: One more than the number of its dials, or 0. See dials.h.
 * @size: Bytes of its body from @ip on, or 0 if that is not known.
 * @always_timed: Every call of it is timed, whatever the profile's "timing".
 * @index: That of its profile.
 * @exit: Its &enum kp_exit.
 * @level: The &enum kp_level that it begins, if it is one of those that run
 *	before the kernel's own count says that an interrupt has begun.
 * @selected: Its calls are recorded. Changes while the hooks are frozen, as does @under.
 * @under: It is in the "under" list.
 * @traced: It is in the "trace" list. Changes while frozen.
 * @is_means: It stands for a means of deferring work, and is otherwise like a region.
 * @spilled: @spill is not blank.
 * @hooked: It is @selected, and the back end has hooked it.
 * @partial: A change of filter dropped it since the last reset.
 * @is_exit: It is in &kp_funcs.exits.
 * @result: Its &enum kp_result. Known while its profile counts errors or has a pair.
 * @split: One more than the index of its split in &kp_captures.splits, or 0.
 * @paired: It gets or puts references: see pair.h. Changes while frozen.
 * @only_nested: No rule selects it, but only "pair". So its calls are recorded only inside others.
 * @instance: Tells apart functions of one name in one module.
 * @id: Its index in &kp_funcs.all.
 * @skipped: Why it is not hooked although the rules select it, or NULL.
 * @never_hooked: No back end would hook it, so that @skipped is no news under a wide filter.
 * @aliases: Its other names, with commas between them, or NULL. Set once, while snapshots run.
 * @unseen: Why the hooks have let calls of it pass since the last reset, or NULL.
 * @next_by_name: Its chain in &kp_funcs.by_name.
 * @next_exit: See @is_exit.
 * @owner: Its module, or NULL. Valid only while @ip is not 0.
 * @module: Its module's name; empty for the kernel itself.
 * @name: Its name.
 */
struct kp_func {
	unsigned long ip;
	struct kp_func *next_by_ip;
	struct kp_spill *spill;
	struct kp_shared_histogram *histogram;
	struct kp_meter *meter;
	atomic64_t untimed;
	u32 dial;
	u16 size;
	bool always_timed;
	u8 index;
	u8 exit;
	u8 level;
	bool selected;
	bool under;
	bool traced;
	bool is_means;
	bool spilled;
	bool hooked;
	bool partial;
	bool never_hooked;
	bool is_exit;
	u8 result;
	u8 split;
	bool paired;
	bool only_nested;
	u16 instance;
	u32 id;
	const char *skipped;
	const char *aliases;
	const char *unseen;
	struct kp_func *next_by_name;
	struct kp_func *next_exit;
	const struct module *owner;
	const char *module;
	char name[];
};

/**
 * struct kp_funcs - The table.
 * @by_ip: Hash chains that hooks walk without a lock.
 * @by_name: Hash chains by name, module and instance.
 * @all: Every function, by id.
 * @exits: The modules' exit functions, a list that only grows. See instance/exits.h.
 * @count: How many there are.
 * @capacity: Room in @all.
 * @index: That of its profile.
 */
struct kp_funcs {
	struct kp_func **by_ip;
	struct kp_func **by_name;
	struct kp_func **all;
	struct kp_func *exits;
	size_t count;
	size_t capacity;
	u8 index;
};

#define kp_funcs_for_each(func, i, funcs) \
	for ((i) = 0; (i) < (funcs)->count && ((func) = (funcs)->all[i]); (i)++)

static inline bool kp_func_is_region(const struct kp_func *func)
{
	return func->exit == KP_EXIT_REGION;
}

/* Whether it is a client's region. An exit function is recorded like one, but is none. */
static inline bool kp_func_is_scope(const struct kp_func *func)
{
	return kp_func_is_region(func) && !func->is_exit;
}

const char *kp_exit_name(enum kp_exit exit);

struct kp_func *kp_funcs_find_name(const struct kp_funcs *funcs, const char *name,
				   const char *module, unsigned int instance);
struct kp_func *kp_funcs_get(struct kp_funcs *funcs, const char *name, const char *module,
			     unsigned int instance);
void kp_funcs_place(struct kp_funcs *funcs, struct kp_func *func, unsigned long ip);
struct kp_func *kp_funcs_find(const struct kp_funcs *funcs, unsigned long ip);
void kp_funcs_note_exit(struct kp_funcs *funcs, struct kp_func *func);
void kp_funcs_empty(struct kp_funcs *funcs);

#endif
