// SPDX-License-Identifier: GPL-2.0
/* The updates that prof_metrics.h does not make inline. */
#include <linux/export.h>

#include "engine/feed.h"
#include "instance/clients.h"
#include "storage.h"

static void advance_integral(struct kp_integral *integral)
{
	u64 now = prof_clock();

	lockdep_assert_held(&integral->lock);
	if (now <= integral->time)
		return;
	if (integral->level > 0)
		integral->area += integral->level * (now - integral->time);
	integral->time = now;
}

void prof_do_integral(struct prof_integral *integral, s64 value, bool relative)
{
	struct kp_integral *state = integral->state;
	unsigned long flags;

	if (!state)
		return;
	raw_spin_lock_irqsave(&state->lock, flags);
	advance_integral(state);
	WRITE_ONCE(state->level, relative ? state->level + value : value);
	state->peak = max(state->peak, state->level);
	raw_spin_unlock_irqrestore(&state->lock, flags);
}
EXPORT_SYMBOL_GPL(prof_do_integral);

void kp_integral_read(struct kp_integral *integral, s64 *level, s64 *peak, u64 *area)
{
	raw_spin_lock_irq(&integral->lock);
	advance_integral(integral);
	*level = integral->level;
	*peak = integral->peak;
	*area = integral->area;
	raw_spin_unlock_irq(&integral->lock);
}

/* A weight counts as that many samples of @value. */
static __always_inline void add_samples(const struct kp_histogram *state, u64 value, u64 weight)
{
	u64 __percpu *cells;
	unsigned int index;

	if (!state)
		return;
	cells = state->cells;
	index = kp_bins_find(&state->bins, value);
	this_cpu_add(cells[KP_CELL_BINS + index], weight);
	if (likely(index < state->bins.count - 1))
		this_cpu_add(cells[KP_CELL_SUM], value * weight);
	else
		this_cpu_add(cells[KP_CELL_LAST_SUM], value * weight);
}

void prof_do_histogram(struct prof_histogram *histogram, u64 value)
{
	add_samples(histogram->state, value, 1);
}
EXPORT_SYMBOL_GPL(prof_do_histogram);

void prof_do_weighted(struct prof_weighted *metric, u64 value, u64 weight)
{
	add_samples(metric->weights.state, value, weight);
}
EXPORT_SYMBOL_GPL(prof_do_weighted);

void prof_do_scope_begin(struct prof_scope *scope, struct prof_span *span)
{
	span->open = scope->region;
	if (span->open)
		kp_feed_region_begin(scope->region, span);
}
EXPORT_SYMBOL_GPL(prof_do_scope_begin);

void prof_do_scope_end(struct prof_span *span)
{
	if (span->open)
		kp_feed_region_end(span);
}
EXPORT_SYMBOL_GPL(prof_do_scope_end);

void prof_do_tree(struct prof_tree *tree, s64 value)
{
	if (tree->counter)
		kp_feed_count(tree->counter, value);
}
EXPORT_SYMBOL_GPL(prof_do_tree);

void prof_do_acquire_at(struct prof_resource *resource, unsigned long key, u64 size,
			unsigned long site)
{
	if (resource->tree.counter)
		kp_feed_acquire(resource->tree.counter, key, size, site);
}
EXPORT_SYMBOL_GPL(prof_do_acquire_at);

noinline void prof_do_acquire(struct prof_resource *resource, unsigned long key, u64 size)
{
	prof_do_acquire_at(resource, key, size, _RET_IP_);
}
EXPORT_SYMBOL_GPL(prof_do_acquire);

void prof_do_release(struct prof_resource *resource, unsigned long key)
{
	if (resource->tree.counter)
		kp_feed_release(resource->tree.counter, key);
}
EXPORT_SYMBOL_GPL(prof_do_release);

void prof_do_forget(struct prof_resource *resource)
{
	if (resource->tree.counter)
		kp_client_forget(resource->tree.counter);
}
EXPORT_SYMBOL_GPL(prof_do_forget);
