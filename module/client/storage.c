// SPDX-License-Identifier: GPL-2.0
#include <linux/cpumask.h>
#include <linux/err.h>
#include <linux/module.h>
#include <linux/percpu.h>

#include "instance/clients.h"
#include "lib/memory.h"
#include "storage.h"

DEFINE_PER_CPU(u64, prof_discard);
EXPORT_PER_CPU_SYMBOL_GPL(prof_discard);

static long cells_bytes(size_t count)
{
	return count * sizeof(u64) * num_possible_cpus();
}

static int alloc_cells(u64 __percpu **cells, size_t count)
{
	u64 __percpu *fresh = __alloc_percpu(count * sizeof(u64), sizeof(u64));

	if (!fresh)
		return -ENOMEM;
	kp_memory_account(cells_bytes(count));
	*cells = fresh;
	return 0;
}

static void free_cells(u64 __percpu **cells, size_t count)
{
	if (*cells == &prof_discard)
		return;
	free_percpu(*cells);
	kp_memory_account(-cells_bytes(count));
	*cells = &prof_discard;
}

static int attach_array(struct prof_array *array, const struct prof_desc *desc)
{
	int ret = alloc_cells(&array->cells, desc->nr_slots + 1);

	if (!ret)
		array->nr_slots = desc->nr_slots;
	return ret;
}

static void detach_array(struct prof_array *array)
{
	free_cells(&array->cells, array->nr_slots + 1);
	array->nr_slots = 0;
}

static int attach_timer(struct prof_timer *timer)
{
	return alloc_cells(&timer->calls.cell, 1) ?: alloc_cells(&timer->ns.cell, 1);
}

static void detach_timer(struct prof_timer *timer)
{
	free_cells(&timer->calls.cell, 1);
	free_cells(&timer->ns.cell, 1);
}

static int attach_integral(struct prof_integral *integral)
{
	struct kp_integral *state = kp_alloc(sizeof(*state));

	if (!state)
		return -ENOMEM;
	raw_spin_lock_init(&state->lock);
	integral->state = state;
	return 0;
}

static void detach_integral(struct prof_integral *integral)
{
	if (integral->state)
		kp_free(integral->state, sizeof(*integral->state));
	integral->state = NULL;
}

static int attach_histogram(struct prof_histogram *histogram, const struct prof_desc *desc)
{
	struct kp_histogram *state = kp_alloc(sizeof(*state));

	if (!state)
		return -ENOMEM;
	kp_bins_init(&state->bins, desc->tiers, desc->nr_tiers);
	if (alloc_cells(&state->cells, KP_CELL_BINS + state->bins.count)) {
		kp_free(state, sizeof(*state));
		return -ENOMEM;
	}
	histogram->state = state;
	return 0;
}

static void detach_histogram(struct prof_histogram *histogram)
{
	struct kp_histogram *state = histogram->state;

	if (!state)
		return;
	histogram->state = NULL;
	free_cells(&state->cells, KP_CELL_BINS + state->bins.count);
	kp_free(state, sizeof(*state));
}

static int attach_scope(struct prof_scope *scope, const char *name, struct module *owner,
			struct kp_error *err)
{
	struct kp_region *region = kp_client_region_get(name, owner ? owner->name : "", err);

	if (IS_ERR(region))
		return PTR_ERR(region);
	scope->region = region;
	return 0;
}

static void detach_scope(struct prof_scope *scope)
{
	if (scope->region)
		kp_client_region_put(scope->region);
	scope->region = NULL;
}

/* A collector's counters feed only the instances that track it. */
static int attach_tree(struct prof_tree *tree, const char *name, const struct prof_group *group,
		       const struct prof_desc *desc, enum kp_counter_kind kind,
		       struct kp_error *err)
{
	struct kp_counter *counter, wanted = {
		.name = name, .unit = desc->unit, .help = desc->help, .kind = kind,
		.hooked_only = desc->hooked_only, .everywhere = group->owner != THIS_MODULE,
	};

	counter = kp_client_counter_get(&wanted, err);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	tree->counter = counter;
	return 0;
}

static void detach_tree(struct prof_tree *tree)
{
	struct kp_counter *counter = tree->counter;

	tree->counter = NULL;
	if (counter)
		kp_client_counter_put(counter);
}

/* A handle that only wraps another is treated as that one. */
static_assert(sizeof(struct prof_gauge) == sizeof(struct prof_counter));
static_assert(sizeof(struct prof_max) == sizeof(struct prof_counter));
static_assert(sizeof(struct prof_weighted) == sizeof(struct prof_histogram));
static_assert(sizeof(struct prof_lock) == sizeof(struct prof_timer));
static_assert(sizeof(struct prof_resource) == sizeof(struct prof_tree));

int kp_storage_attach(const struct prof_group *group, const struct prof_desc *desc,
		      void *handle, struct kp_error *err)
{
	char name[KP_NAME_SIZE];
	int ret = 0;

	kp_desc_name(group, desc, "", name);
	switch (desc->kind) {
	case PROF_KIND_COUNTER:
	case PROF_KIND_GAUGE:
	case PROF_KIND_MAX:
	case PROF_KIND_CYCLES:
		ret = alloc_cells(&((struct prof_counter *)handle)->cell, 1);
		break;
	case PROF_KIND_ARRAY:
		ret = attach_array(handle, desc);
		break;
	case PROF_KIND_VALUE:
		prof_value_set(handle, 0);
		break;
	case PROF_KIND_INTEGRAL:
		ret = attach_integral(handle);
		break;
	case PROF_KIND_HISTOGRAM:
	case PROF_KIND_WEIGHTED:
		ret = attach_histogram(handle, desc);
		break;
	case PROF_KIND_TIMER:
	case PROF_KIND_LOCK:
		ret = attach_timer(handle);
		break;
	case PROF_KIND_SCOPE:
		return attach_scope(handle, name, group->owner, err);
	case PROF_KIND_TREE_SUM:
		return attach_tree(handle, name, group, desc, KP_COUNTER_SUM, err);
	case PROF_KIND_TREE_PEAK:
		return attach_tree(handle, name, group, desc, KP_COUNTER_PEAK, err);
	case PROF_KIND_TREE_MAX:
		return attach_tree(handle, name, group, desc, KP_COUNTER_MAX, err);
	case PROF_KIND_RESOURCE:
		return attach_tree(handle, name, group, desc, KP_COUNTER_RESOURCE, err);
	case __PROF_NR_KINDS:
		break;
	}
	return ret ? kp_fail(err, ret, "no memory for the metric %s", name) : 0;
}

void kp_storage_detach(const struct prof_desc *desc, void *handle)
{
	switch (desc->kind) {
	case PROF_KIND_COUNTER:
	case PROF_KIND_GAUGE:
	case PROF_KIND_MAX:
	case PROF_KIND_CYCLES:
		free_cells(&((struct prof_counter *)handle)->cell, 1);
		break;
	case PROF_KIND_ARRAY:
		detach_array(handle);
		break;
	case PROF_KIND_INTEGRAL:
		detach_integral(handle);
		break;
	case PROF_KIND_HISTOGRAM:
	case PROF_KIND_WEIGHTED:
		detach_histogram(handle);
		break;
	case PROF_KIND_TIMER:
	case PROF_KIND_LOCK:
		detach_timer(handle);
		break;
	case PROF_KIND_SCOPE:
		detach_scope(handle);
		break;
	case PROF_KIND_TREE_SUM:
	case PROF_KIND_TREE_PEAK:
	case PROF_KIND_TREE_MAX:
	case PROF_KIND_RESOURCE:
		detach_tree(handle);
		break;
	case PROF_KIND_VALUE:
	case __PROF_NR_KINDS:
		break;
	}
}
