/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Metrics for other modules. List each one once, register the group, and it
 * appears in /proc/net/prof_metrics and /proc/net/prof_dump:
 *
 *	#define DISK_METRICS(M)							\
 *		M(COUNTER, reads, "requests", "Reads that completed")		\
 *		M(HISTOGRAM, read_size, "bytes", "Size of a read")
 *	PROF_STATIC_GROUP(metrics, "disk", DISK_METRICS);
 *
 *	err = prof_register(&metrics);
 *	prof_counter_inc(&metrics.reads);
 *	prof_unregister(&metrics);
 *
 * Updates are safe in any context, NMI included, unless their description says
 * otherwise. Those made while the group is not registered do nothing, but none
 * may run at the same time as prof_register() or prof_unregister().
 *
 * Build with -DPROF_METRICS_DISABLE and all of this compiles to nothing.
 *
 * The members of the structures, and names that start with two underscores,
 * are not part of the interface.
 */
#ifndef _PROF_METRICS_H
#define _PROF_METRICS_H

#include <linux/atomic.h>
#include <linux/compiler.h>
#include <linux/export.h>
#include <linux/init.h>
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/lockdep.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/spinlock.h>
#include <linux/timex.h>
#include <linux/types.h>

#ifdef PROF_METRICS_DISABLE
#define PROF_ENABLED 0
#else
#define PROF_ENABLED 1
#endif

/* Raised when a client built against an older header would go wrong. */
#define PROF_ABI		1

#define PROF_MAX_METRICS	1024	/* in a group */
#define PROF_MAX_NAME		63	/* bytes in a name, unit, label or slot */
#define PROF_MAX_HELP		255	/* bytes in a description */
#define PROF_MAX_SLOTS		1024	/* in an array, and buckets in all tiers */
#define PROF_MAX_TIERS		8
#define PROF_SCRATCH_SLOTS	8

enum prof_kind {
	PROF_KIND_COUNTER,
	PROF_KIND_ARRAY,
	PROF_KIND_GAUGE,
	PROF_KIND_VALUE,
	PROF_KIND_MAX,
	PROF_KIND_INTEGRAL,
	PROF_KIND_HISTOGRAM,
	PROF_KIND_TIMER,
	PROF_KIND_LOCK,
	PROF_KIND_SCOPE,
	PROF_KIND_TREE_SUM,
	PROF_KIND_TREE_PEAK,
	PROF_KIND_TREE_MAX,
	PROF_KIND_RESOURCE,
	PROF_KIND_CYCLES,
	PROF_KIND_WEIGHTED,
	__PROF_NR_KINDS
};

/**
 * struct prof_tier - A run of equal buckets in a histogram.
 * @step: The width of each.
 * @limit: The greatest value in the last of them. It lies a whole number of
 *	steps above the limit of the tier before, or above 0.
 */
struct prof_tier {
	u64 step;
	u64 limit;
};

/* One line of a group's list. For a WEIGHTED, @label is the unit of the weights. */
struct prof_desc {
	enum prof_kind kind;
	const char *member;
	const char *name;
	const char *unit;
	const char *help;
	const char *label;
	const char *const *slots;
	const struct prof_tier *tiers;
	unsigned int nr_slots;
	unsigned int nr_tiers;
	bool sparse;
	bool hooked_only;
};

/* Followed in memory by one handle for each of @descs, aligned to 8 bytes. */
struct prof_group {
	unsigned int abi;
	unsigned int nr_descs;
	size_t size;
	const char *name;
	struct module *owner;
	const struct prof_desc *descs;
};

/* The handles. A group has one, named as in its list, for each metric. */
struct prof_counter {
	u64 __percpu *cell;
};

struct prof_array {
	u64 __percpu *cells;
	unsigned long nr_slots;
};

struct prof_gauge {
	struct prof_counter sum;
};

struct prof_value {
	atomic64_t value;
};

struct prof_max {
	struct prof_counter greatest;
};

struct prof_integral {
	struct kp_integral *state;
};

struct prof_histogram {
	struct kp_histogram *state;
};

struct prof_weighted {
	struct prof_histogram weights;
};

struct prof_timer {
	struct prof_counter calls;
	struct prof_counter ns;
};

struct prof_lock {
	struct prof_timer waits;
};

struct prof_scope {
	struct kp_region *region;
};

struct prof_tree {
	struct kp_counter *counter;
	unsigned int flags;
};

struct prof_resource {
	struct prof_tree tree;
};

/**
 * struct prof_span - One passage through a scope; a local variable.
 * @open: Whether prof_scope_end() has anything to end.
 */
struct prof_span {
	bool open;
};

/* Takes the updates of groups that are not registered, which saves a test. */
DECLARE_PER_CPU(u64, prof_discard);
extern struct prof_array prof_scratch;

int prof_do_register(struct prof_group *group);
void prof_do_unregister(struct prof_group *group);
void prof_do_integral(struct prof_integral *integral, s64 value, bool relative);
void prof_do_histogram(struct prof_histogram *histogram, u64 value);
void prof_do_weighted(struct prof_weighted *metric, u64 value, u64 weight);
void prof_do_scope_begin(struct prof_scope *scope, struct prof_span *span);
void prof_do_scope_end(struct prof_span *span);
void prof_do_tree(struct prof_tree *tree, s64 value);
void prof_do_acquire(struct prof_resource *resource, unsigned long key, u64 size);
void prof_do_acquire_at(struct prof_resource *resource, unsigned long key, u64 size,
			unsigned long site);
void prof_do_release(struct prof_resource *resource, unsigned long key);
void prof_do_forget(struct prof_resource *resource);
u64 prof_do_read_sum(u64 __percpu *cell);
u64 prof_do_read_max(u64 __percpu *cell);
u64 prof_do_read_cpu(u64 __percpu *cell, unsigned int cpu);
s64 prof_do_read_level(const struct prof_integral *integral);
u64 prof_do_read_buckets(const struct prof_histogram *histogram);

/* For each kind: its handle, that handle when unregistered, and its texts. */
#define __PROF_CELL		{ &prof_discard }
#define __PROF_CELLS		{ __PROF_CELL, __PROF_CELL }
#define __PROF_COUNTER(f)	f(prof_counter, __PROF_CELL, __PROF_UNIT_HELP)
#define __PROF_ARRAY(f)		f(prof_array, __PROF_CELL, __PROF_UNIT_HELP)
#define __PROF_GAUGE(f)		f(prof_gauge, { __PROF_CELL }, __PROF_UNIT_HELP)
#define __PROF_VALUE(f)		f(prof_value, {}, __PROF_UNIT_HELP)
#define __PROF_MAX(f)		f(prof_max, { __PROF_CELL }, __PROF_UNIT_HELP)
#define __PROF_INTEGRAL(f)	f(prof_integral, {}, __PROF_UNIT_HELP)
#define __PROF_HISTOGRAM(f)	f(prof_histogram, {}, __PROF_UNIT_HELP)
#define __PROF_TIMER(f)		f(prof_timer, __PROF_CELLS, __PROF_HELP)
#define __PROF_LOCK(f)		f(prof_lock, { __PROF_CELLS }, __PROF_HELP)
#define __PROF_SCOPE(f)		f(prof_scope, {}, __PROF_HELP)
#define __PROF_TREE_SUM(f)	f(prof_tree, {}, __PROF_UNIT_HELP)
#define __PROF_TREE_PEAK(f)	f(prof_tree, {}, __PROF_UNIT_HELP)
#define __PROF_TREE_MAX(f)	f(prof_tree, {}, __PROF_UNIT_HELP)
#define __PROF_RESOURCE(f)	f(prof_resource, {}, __PROF_UNIT_HELP)
#define __PROF_CYCLES(f)	f(prof_counter, __PROF_CELL, __PROF_HELP)
#define __PROF_WEIGHTED(f)	f(prof_weighted, {}, __PROF_UNITS_HELP)

#define __PROF_GET_TYPE(type, idle, texts)	struct type
#define __PROF_GET_IDLE(type, idle, texts)	idle
#define __PROF_GET_TEXTS(type, idle, texts)	texts
#define __PROF_UNIT_HELP(u, h, ...)		.unit = (u), .help = (h), __VA_ARGS__
#define __PROF_UNITS_HELP(u, w, h, ...)		.unit = (u), .label = (w), .help = (h), __VA_ARGS__
#define __PROF_HELP(h, ...)			.help = (h), __VA_ARGS__

#define __PROF_MEMBER(k, m, ...)	__PROF_##k(__PROF_GET_TYPE) m __aligned(8);
#define __PROF_IDLE(k, m, ...)		.m = __PROF_##k(__PROF_GET_IDLE),
#define __PROF_DESC(k, m, ...)							\
	{ .kind = PROF_KIND_##k, .member = #m, __PROF_##k(__PROF_GET_TEXTS)(__VA_ARGS__) },

#if PROF_ENABLED
#define __PROF_TYPE(var) struct var##_prof_group
#define __PROF_INIT(var, group_name, list) {					\
	.__group = {								\
		.abi = PROF_ABI,						\
		.nr_descs = ARRAY_SIZE(var##_prof_descs),			\
		.size = sizeof(var),						\
		.name = (group_name),						\
		.owner = THIS_MODULE,						\
		.descs = var##_prof_descs,					\
	},									\
	list(__PROF_IDLE)							\
}
#else
/* The handles keep their types, and their addresses can still be taken. */
#define __PROF_TYPE(var) union var##_prof_group
#define __PROF_INIT(var, group_name, list) {}
#endif

#define __PROF_LAYOUT(var, list)						\
	__PROF_TYPE(var) { struct prof_group __group; list(__PROF_MEMBER) }
#define __PROF_DESCS(var, list)							\
	static const struct prof_desc var##_prof_descs[] __maybe_unused = { list(__PROF_DESC) }

/**
 * PROF_STATIC_GROUP() - Define a group of metrics for use in one file.
 * @var: The variable to define. It has a member for each metric.
 * @group_name: A string. With an underscore, it starts each metric's name.
 * @list: A macro that applies its argument to each metric, as
 *	``M(KIND, member, "unit", "description", options...)``. The kinds
 *	TIMER, LOCK, SCOPE and CYCLES take no unit. WEIGHTED takes two: that of
 *	its values, and then that of their weights.
 */
#define PROF_STATIC_GROUP(var, group_name, list)				\
	__PROF_DESCS(var, list);						\
	static __PROF_LAYOUT(var, list) var = __PROF_INIT(var, group_name, list)

/**
 * PROF_DECLARE_GROUP() - Declare, in a header, a group that several files use.
 * @var: As for PROF_STATIC_GROUP().
 * @list: As for PROF_STATIC_GROUP().
 */
#define PROF_DECLARE_GROUP(var, list) extern __PROF_LAYOUT(var, list) var

/**
 * PROF_DEFINE_GROUP() - Define, in one file, what PROF_DECLARE_GROUP() declared.
 * @var: As for PROF_STATIC_GROUP().
 * @group_name: As for PROF_STATIC_GROUP().
 * @list: As for PROF_STATIC_GROUP().
 */
#define PROF_DEFINE_GROUP(var, group_name, list)				\
	__PROF_DESCS(var, list);						\
	__PROF_TYPE(var) var = __PROF_INIT(var, group_name, list)

/**
 * PROF_SLOTS() - Option that gives an ARRAY named slots.
 * @what: A string: what the slots distinguish, such as "type".
 * @names: An array of strings. A NULL entry is named by its index.
 */
#define PROF_SLOTS(what, names) .label = (what), .slots = (names), .nr_slots = ARRAY_SIZE(names)

/**
 * PROF_NUMBERED_SLOTS() - Option that gives an ARRAY slots named 0, 1, 2...
 * @what: A string: what the slots distinguish, such as "queue".
 * @count: How many there are.
 */
#define PROF_NUMBERED_SLOTS(what, count) .label = (what), .nr_slots = (count)

/**
 * PROF_TIERS() - Option that gives a HISTOGRAM or a WEIGHTED linear buckets.
 * @...: Each a &struct prof_tier, as in ``{ 64, 4096 }, { 1024, 131072 }``.
 *
 * That makes the buckets 0 to 64, 65 to 128, ... 4033 to 4096, 4097 to 5120,
 * ... up to 131072, and one for the rest, which also sums its samples.
 */
#define PROF_TIERS(...)								\
	.tiers = (const struct prof_tier[]){ __VA_ARGS__ },			\
	.nr_tiers = sizeof((const struct prof_tier[]){ __VA_ARGS__ }) / sizeof(struct prof_tier)

/**
 * PROF_NAME() - Option that gives a metric a name without the group's prefix.
 * @full_name: A string.
 */
#define PROF_NAME(full_name) .name = (full_name)

/* Option for an ARRAY: leave out the slots that are 0. */
#define PROF_SPARSE .sparse = true

/* Option for TREE_* and RESOURCE: ignore what happens outside hooked calls. */
#define PROF_HOOKED_ONLY .hooked_only = true

/**
 * prof_register() - Publish a group, with every metric at 0.
 * @group: The address of the group's variable.
 *
 * Context: Sleeps.
 * Return: 0; -EINVAL for a malformed declaration, -EEXIST for a name that is
 * taken, or -ENOMEM. The cause is in the kernel log and in
 * /sys/kernel/prof_metrics/error.
 */
#define prof_register(group) __prof_register(&(group)->__group)

static __always_inline int __must_check __prof_register(struct prof_group *group)
{
	return PROF_ENABLED ? prof_do_register(group) : 0;
}

/**
 * prof_unregister() - Withdraw a group, if it is registered.
 * @group: The address of the group's variable.
 *
 * What it put on the call tree stays, live resources included, and goes on if
 * the group comes back.
 *
 * Context: Sleeps. Waits for a snapshot that is being taken, never for readers.
 */
#define prof_unregister(group) __prof_unregister(&(group)->__group)

static __always_inline void __prof_unregister(struct prof_group *group)
{
	if (PROF_ENABLED)
		prof_do_unregister(group);
}

/**
 * prof_counter_add() - Add to a COUNTER, or to a CYCLES.
 * @counter: The metric.
 * @amount: What to add.
 */
static __always_inline void prof_counter_add(struct prof_counter *counter, u64 amount)
{
	if (PROF_ENABLED)
		this_cpu_add(*counter->cell, amount);
}

/**
 * prof_counter_inc() - Add 1 to a COUNTER.
 * @counter: The metric.
 */
static __always_inline void prof_counter_inc(struct prof_counter *counter)
{
	prof_counter_add(counter, 1);
}

/**
 * prof_array_add() - Add to one slot of an ARRAY.
 * @array: The metric.
 * @slot: The index. Any past the end count in the slot ``out_of_range``.
 * @amount: What to add.
 */
static __always_inline void prof_array_add(struct prof_array *array, unsigned long slot,
					   u64 amount)
{
	if (PROF_ENABLED)
		this_cpu_add(array->cells[min(slot, array->nr_slots)], amount);
}

/**
 * prof_array_inc() - Add 1 to one slot of an ARRAY.
 * @array: The metric.
 * @slot: As for prof_array_add().
 */
static __always_inline void prof_array_inc(struct prof_array *array, unsigned long slot)
{
	prof_array_add(array, slot, 1);
}

/**
 * prof_scratch_add() - Add to a counter that needs no declaration.
 * @slot: 0 to 7. It is printed as ``scratch.0`` and so on, once it is not 0.
 * @amount: What to add.
 *
 * All modules share these, so they suit a quick experiment only.
 */
static __always_inline void prof_scratch_add(unsigned long slot, u64 amount)
{
	if (PROF_ENABLED)
		this_cpu_add(prof_scratch.cells[min_t(unsigned long, slot, PROF_SCRATCH_SLOTS)],
			     amount);
}

/**
 * prof_gauge_add() - Raise or lower a GAUGE.
 * @gauge: The metric.
 * @delta: The change. A rise on one CPU may be undone on another.
 */
static __always_inline void prof_gauge_add(struct prof_gauge *gauge, s64 delta)
{
	prof_counter_add(&gauge->sum, delta);
}

/**
 * prof_value_set() - Set a VALUE: a gauge that is one word for all CPUs.
 * @metric: The metric.
 * @value: What it reads from now on.
 */
static __always_inline void prof_value_set(struct prof_value *metric, s64 value)
{
	if (PROF_ENABLED)
		atomic64_set(&metric->value, value);
}

/**
 * prof_max_update() - Offer a value to a MAX, which keeps the greatest.
 * @metric: The metric.
 * @value: The candidate.
 */
static __always_inline void prof_max_update(struct prof_max *metric, u64 value)
{
	/* Any CPU's cell will do, so moving to another in between is harmless. */
	while (PROF_ENABLED) {
		u64 __percpu *cell = metric->greatest.cell;
		u64 old = this_cpu_read(*cell);

		if (likely(value <= old) || this_cpu_cmpxchg(*cell, old, value) == old)
			return;
	}
}

/**
 * prof_integral_add() - Raise or lower an INTEGRAL: a gauge summed over time.
 * @integral: The metric.
 * @delta: The change.
 *
 * Context: Any but NMI. Takes a raw spinlock of this metric.
 */
static __always_inline void prof_integral_add(struct prof_integral *integral, s64 delta)
{
	if (PROF_ENABLED)
		prof_do_integral(integral, delta, true);
}

/**
 * prof_integral_set() - Set the level of an INTEGRAL.
 * @integral: The metric.
 * @level: The level from now on.
 *
 * Context: As for prof_integral_add().
 */
static __always_inline void prof_integral_set(struct prof_integral *integral, s64 level)
{
	if (PROF_ENABLED)
		prof_do_integral(integral, level, false);
}

/**
 * prof_histogram_add() - Add a sample to a HISTOGRAM.
 * @histogram: The metric. Without PROF_TIERS() its buckets are 0, 1, 2 to 3,
 *	4 to 7 and so on.
 * @value: The sample.
 */
static __always_inline void prof_histogram_add(struct prof_histogram *histogram, u64 value)
{
	if (PROF_ENABLED)
		prof_do_histogram(histogram, value);
}

/**
 * prof_weighted_add() - Add to the bucket of a WEIGHTED that holds a value.
 * @metric: The metric. Its buckets are those of a HISTOGRAM.
 * @value: What chooses the bucket, such as a message's size.
 * @weight: What to add to it, such as the message's bytes.
 */
static __always_inline void prof_weighted_add(struct prof_weighted *metric, u64 value, u64 weight)
{
	if (PROF_ENABLED)
		prof_do_weighted(metric, value, weight);
}

/**
 * prof_cycles() - Read the clock that a CYCLES counts in.
 *
 * It is cheaper than prof_clock(). Give prof_counter_add() the difference of two
 * readings. Two CPUs' clocks can differ where the kernel does not trust the TSC.
 *
 * Return: get_cycles() on x86 and arm64, and nanoseconds elsewhere; 0 with
 * PROF_METRICS_DISABLE.
 */
static __always_inline u64 prof_cycles(void)
{
	if (!PROF_ENABLED)
		return 0;
	if (IS_ENABLED(CONFIG_X86_TSC) || IS_ENABLED(CONFIG_ARM64))
		return get_cycles();
	return ktime_get_mono_fast_ns();
}

/**
 * prof_clock() - Read the clock of timers, which all CPUs share.
 *
 * Return: Monotonic nanoseconds, or 0 with PROF_METRICS_DISABLE.
 */
static __always_inline u64 prof_clock(void)
{
	return PROF_ENABLED ? ktime_get_mono_fast_ns() : 0;
}

/**
 * prof_since() - Measure the time since a reading of prof_clock().
 * @start: That reading.
 *
 * Return: Nanoseconds; 0 if the clock was seen to step back while adjusted.
 */
static __always_inline u64 prof_since(u64 start)
{
	s64 elapsed = prof_clock() - start;

	return elapsed > 0 ? elapsed : 0;
}

/**
 * prof_timer_stop() - Count one call of a TIMER, and its wall time.
 * @timer: The metric.
 * @start: What prof_clock() gave when the call began, on any CPU.
 *
 * Return: The nanoseconds that were added, to feed a histogram for example.
 */
static __always_inline u64 prof_timer_stop(struct prof_timer *timer, u64 start)
{
	u64 elapsed = prof_since(start);

	prof_counter_inc(&timer->calls);
	prof_counter_add(&timer->ns, elapsed);
	return elapsed;
}

/*
 * Lockdep checks no order for a trylock, so one that succeeds is announced
 * again as the blocking acquisition that it stands for.
 */
#define __prof_lock(metric, lock, try_op, lock_op, ...) do {			\
	struct prof_lock *__prof_metric = (metric);				\
	typeof(*(lock)) *__prof_taken = (lock);					\
										\
	if (!PROF_ENABLED) {							\
		lock_op(__prof_taken, ##__VA_ARGS__);				\
	} else if (likely(try_op(__prof_taken, ##__VA_ARGS__))) {		\
		lock_map_release(&__prof_taken->dep_map);			\
		lock_map_acquire(&__prof_taken->dep_map);			\
	} else {								\
		u64 __prof_start = prof_clock();				\
										\
		lock_op(__prof_taken, ##__VA_ARGS__);				\
		prof_timer_stop(&__prof_metric->waits, __prof_start);		\
	}									\
} while (0)

/**
 * prof_spin_lock() - spin_lock(), counting in a LOCK how often and how long it waits.
 * @metric: The metric, which many locks may share.
 * @lock: The lock. Release it as usual.
 *
 * Context: That of spin_lock().
 */
#define prof_spin_lock(metric, lock) __prof_lock(metric, lock, spin_trylock, spin_lock)

/**
 * prof_spin_lock_bh() - The same for spin_lock_bh().
 * @metric: The metric.
 * @lock: The lock.
 */
#define prof_spin_lock_bh(metric, lock) __prof_lock(metric, lock, spin_trylock_bh, spin_lock_bh)

/**
 * prof_spin_lock_irq() - The same for spin_lock_irq().
 * @metric: The metric.
 * @lock: The lock.
 */
#define prof_spin_lock_irq(metric, lock) __prof_lock(metric, lock, spin_trylock_irq, spin_lock_irq)

/**
 * prof_spin_lock_irqsave() - The same for spin_lock_irqsave().
 * @metric: The metric.
 * @lock: The lock.
 * @flags: The variable that keeps the interrupt state.
 */
#define prof_spin_lock_irqsave(metric, lock, flags)				\
	__prof_lock(metric, lock, spin_trylock_irqsave, spin_lock_irqsave, flags)

/**
 * prof_mutex_lock() - The same for mutex_lock().
 * @metric: The metric.
 * @lock: The mutex.
 *
 * Context: Sleeps.
 */
#define prof_mutex_lock(metric, lock) do {					\
	if (PROF_ENABLED)							\
		might_sleep();							\
	__prof_lock(metric, lock, mutex_trylock, mutex_lock);			\
} while (0)

/**
 * prof_scope_begin() - Enter a SCOPE, which the profile shows like a function.
 * @scope: The metric.
 * @span: A local variable of the caller.
 *
 * End it before the calling function returns, and nested ones innermost first.
 * It may sleep in between.
 */
static __always_inline void prof_scope_begin(struct prof_scope *scope, struct prof_span *span)
{
	if (PROF_ENABLED)
		prof_do_scope_begin(scope, span);
}

/**
 * prof_scope_end() - Leave a SCOPE.
 * @span: As given to prof_scope_begin().
 */
static __always_inline void prof_scope_end(struct prof_span *span)
{
	if (PROF_ENABLED)
		prof_do_scope_end(span);
}

#define __PROF_GUARD(scope, span)						\
	struct prof_span span __attribute__((__cleanup__(prof_scope_end))),	\
		*__PASTE(span, _begun) __maybe_unused = (prof_scope_begin(scope, &span), &span)

/**
 * PROF_SCOPE_GUARD() - Stay in a SCOPE until the enclosing block is left.
 * @scope: The metric.
 *
 * This is a declaration. Do not jump past it into the block.
 */
#define PROF_SCOPE_GUARD(scope) __PROF_GUARD(scope, __UNIQUE_ID(prof_span))

/**
 * prof_tree_count() - Count an event on the current call path.
 * @tree: A TREE_SUM, which adds up the values; a TREE_PEAK, which adds up
 *	rises and falls and keeps the highest sum; or a TREE_MAX, which keeps
 *	the greatest value.
 * @value: Negative only for the fall of a TREE_PEAK.
 *
 * Context: Any. An NMI that cannot be served counts in ``lost_counts``.
 */
static __always_inline void prof_tree_count(struct prof_tree *tree, s64 value)
{
	if (PROF_ENABLED)
		prof_do_tree(tree, value);
}

/**
 * prof_acquire() - Charge a RESOURCE to the current call path and call site.
 * @resource: The metric.
 * @key: Identifies the object among those of @resource: its address, say. If
 *	the key is live already, the old object is released first.
 * @size: Its size, in the metric's unit.
 *
 * Context: Any. An NMI that cannot be served counts in ``lost_resources``.
 */
static __always_inline void prof_acquire(struct prof_resource *resource, unsigned long key,
					 u64 size)
{
	if (PROF_ENABLED) {
		prof_do_acquire(resource, key, size);
		/* A tail call would make the caller's caller the site. */
		barrier();
	}
}

/**
 * prof_acquire_at() - prof_acquire() for an allocator, which names the site.
 * @resource: The metric.
 * @key: As for prof_acquire().
 * @size: As for prof_acquire().
 * @site: A return address, such as _RET_IP_, or 0 for none.
 */
static __always_inline void prof_acquire_at(struct prof_resource *resource, unsigned long key,
					    u64 size, unsigned long site)
{
	if (PROF_ENABLED)
		prof_do_acquire_at(resource, key, size, site);
}

/**
 * prof_release() - Credit an object to the path that acquired it.
 * @resource: The metric.
 * @key: As given to prof_acquire(). One that is not live is ignored.
 *
 * Context: As for prof_acquire(); any task or CPU.
 */
static __always_inline void prof_release(struct prof_resource *resource, unsigned long key)
{
	if (PROF_ENABLED)
		prof_do_release(resource, key);
}

/**
 * prof_release_all() - Release every live object of a RESOURCE.
 * @resource: The metric.
 *
 * Context: Sleeps.
 */
static __always_inline void prof_release_all(struct prof_resource *resource)
{
	if (PROF_ENABLED)
		prof_do_forget(resource);
}

/*
 * Reading back. All of these are safe in any context, and give 0 while the group
 * is not registered and with PROF_METRICS_DISABLE. Those that cover all CPUs
 * read a cache line of each, so keep them off hot paths.
 */

/**
 * prof_counter_read() - Read a COUNTER or a CYCLES.
 * @counter: The metric.
 *
 * Return: Its sum over all CPUs.
 */
static __always_inline u64 prof_counter_read(const struct prof_counter *counter)
{
	return PROF_ENABLED ? prof_do_read_sum(counter->cell) : 0;
}

/**
 * prof_counter_read_cpu() - Read one CPU's share of a COUNTER or a CYCLES.
 * @counter: The metric.
 * @cpu: The CPU's number.
 *
 * Return: What was added on that CPU, or 0 if there is no such CPU.
 */
static __always_inline u64 prof_counter_read_cpu(const struct prof_counter *counter,
						 unsigned int cpu)
{
	return PROF_ENABLED ? prof_do_read_cpu(counter->cell, cpu) : 0;
}

/**
 * prof_array_read() - Read one slot of an ARRAY.
 * @array: The metric.
 * @slot: As for prof_array_add().
 *
 * Return: Its sum over all CPUs.
 */
static __always_inline u64 prof_array_read(const struct prof_array *array, unsigned long slot)
{
	return PROF_ENABLED ? prof_do_read_sum(array->cells + min(slot, array->nr_slots)) : 0;
}

/**
 * prof_gauge_read() - Read a GAUGE.
 * @gauge: The metric.
 *
 * Return: Its level, give or take the changes made while it was read.
 */
static __always_inline s64 prof_gauge_read(const struct prof_gauge *gauge)
{
	return prof_counter_read(&gauge->sum);
}

/**
 * prof_value_read() - Read a VALUE.
 * @metric: The metric.
 *
 * Return: The last value set. Unlike the others, it does so while the group is
 * not registered too.
 */
static __always_inline s64 prof_value_read(const struct prof_value *metric)
{
	return PROF_ENABLED ? atomic64_read(&metric->value) : 0;
}

/**
 * prof_max_read() - Read a MAX.
 * @metric: The metric.
 *
 * Return: The greatest value offered on any CPU.
 */
static __always_inline u64 prof_max_read(const struct prof_max *metric)
{
	return PROF_ENABLED ? prof_do_read_max(metric->greatest.cell) : 0;
}

/**
 * prof_integral_read() - Read an INTEGRAL.
 * @integral: The metric.
 *
 * Return: Its level now.
 */
static __always_inline s64 prof_integral_read(const struct prof_integral *integral)
{
	return PROF_ENABLED ? prof_do_read_level(integral) : 0;
}

/**
 * prof_histogram_read() - Read a HISTOGRAM.
 * @histogram: The metric.
 *
 * Return: The number of its samples.
 */
static __always_inline u64 prof_histogram_read(const struct prof_histogram *histogram)
{
	return PROF_ENABLED ? prof_do_read_buckets(histogram) : 0;
}

/**
 * prof_weighted_read() - Read a WEIGHTED.
 * @metric: The metric.
 *
 * Return: The sum of all weights.
 */
static __always_inline u64 prof_weighted_read(const struct prof_weighted *metric)
{
	return prof_histogram_read(&metric->weights);
}

/**
 * prof_timer_read() - Read a TIMER.
 * @timer: The metric.
 * @calls: Gets the number of its calls, unless it is NULL.
 *
 * Return: Their nanoseconds.
 */
static __always_inline u64 prof_timer_read(const struct prof_timer *timer, u64 *calls)
{
	if (calls)
		*calls = prof_counter_read(&timer->calls);
	return prof_counter_read(&timer->ns);
}

/**
 * prof_lock_read() - Read a LOCK.
 * @metric: The metric.
 * @misses: Gets how often a lock was not free, unless it is NULL.
 *
 * Return: The nanoseconds waited.
 */
static __always_inline u64 prof_lock_read(const struct prof_lock *metric, u64 *misses)
{
	return prof_timer_read(&metric->waits, misses);
}

#endif /* _PROF_METRICS_H */
