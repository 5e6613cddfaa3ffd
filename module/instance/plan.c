// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "profile/manage.h"
#include "profile/refill.h"
#include "symbols/aliases.h"
#include "capturing.h"
#include "plan.h"

#define HOOKING_LISTS	((BIT(KP_LIST_PREVIEW) - 1) | BIT(KP_LIST_PAIRED))
/* For each function: its place in our lists, and in two copies of ftrace's filter. */
#define BACKEND_BYTES	160
/* A region and a function of the same name and module are different rows. */
#define REGION_INSTANCE	U16_MAX

u32 kp_count_threads(void)
{
	struct task_struct *process;
	u32 threads = 0;

	rcu_read_lock();
	for_each_process(process)
		threads += get_nr_threads(process);
	rcu_read_unlock();
	return threads;
}

int kp_plan_cover_all(struct kp_plan *plan)
{
	size_t count = plan->instance->profile->funcs.count;

	if (kp_array_reserve(&plan->wishes, count - plan->wishes.count))
		return -ENOMEM;
	plan->wishes.count = count;
	return 0;
}

static int plan_regions(struct kp_plan *plan)
{
	struct kp_profile *profile = plan->instance->profile;
	const struct kp_region *region;
	struct kp_func *func;

	list_for_each_entry(region, &kp_control.regions, list) {
		if (!region->users)
			continue;
		func = kp_profile_get_func(profile, region->name, region->module, REGION_INSTANCE);
		if (!func || kp_plan_cover_all(plan))
			return -ENOMEM;
		func->exit = KP_EXIT_REGION;
		if (kp_profile_add_func(profile, func, (unsigned long)region))
			return -ENOMEM;
		plan->wishes.at[func->id].wanted = true;
		plan->regions++;
	}
	return 0;
}

static int plan_entry(struct kp_plan *plan, struct kp_entry *entry)
{
	enum kp_exit exit = kp_entry_exit(entry, kp_control.backend->exit);
	const char *skipped = kp_entry_unsafe(entry, kp_control.backend->exit);
	struct kp_profile *profile = plan->instance->profile;
	struct kp_func *func;
	struct kp_wish *wish;

	func = kp_profile_get_func(profile, entry->name, entry->unit->name, entry->instance);
	if (!func || kp_plan_cover_all(plan))
		return -ENOMEM;
	wish = &plan->wishes.at[func->id];
	if (func->ip && func->ip != entry->ip)
		skipped = "another function has its name and instance";
	if (skipped) {
		func->never_hooked = kp_entry_never_hooked(entry);
		wish->skipped = skipped;
		return 0;
	}
	if (entry->aliased && !func->aliases) {
		/* Pairs with the read in dump_func(). */
		smp_store_release(&func->aliases, kp_aliases_join(kp_control.catalog, entry));
		if (!func->aliases)
			return -ENOMEM;
	}
	if (!func->selected) {
		plan->moved |= func->histogram && (!func->ip || func->exit != exit);
		func->exit = exit;
		func->size = entry->size;
		func->owner = entry->unit->mod;
		func->level = kp_entry_level(entry);
		if (kp_profile_add_func(profile, func, entry->ip))
			return -ENOMEM;
	}
	WRITE_ONCE(func->result, entry->result);
	WRITE_ONCE(func->only_nested, (entry->lists & HOOKING_LISTS) == BIT(KP_LIST_PAIRED));
	wish->entry = entry;
	wish->wanted = true;
	wish->under = entry->lists & BIT(KP_LIST_UNDER);
	wish->traced = entry->lists & BIT(KP_LIST_TRACE);
	plan->functions++;
	plan->hooks += !(entry->wanted_by & ~kp_profile_bit(profile));
	return 0;
}

/* Before the function table grows, so that a refusal leaves nothing behind. */
static int check_memory(const struct kp_plan *plan, struct kp_error *err)
{
	struct kp_profile *profile = plan->instance->profile;
	size_t i, bytes, new_funcs = 0, newly_selected = 0;
	const struct kp_entry *entry;
	const struct kp_func *func;
	u32 count = plan->regions;
	char what[32];

	kp_catalog_for_each(entry, i, kp_control.catalog) {
		if (!(entry->lists & HOOKING_LISTS))
			continue;
		func = kp_funcs_find_name(&profile->funcs, entry->name, entry->unit->name,
					  entry->instance);
		count++;
		new_funcs += !func || !func->spill;
		newly_selected += !func || !(func->selected || func->skipped);
	}
	/* Unhooking must work however short memory is. */
	if (!newly_selected)
		return 0;
	bytes = kp_profile_missing_bytes(profile, count, new_funcs, kp_count_threads());
	snprintf(what, sizeof(what), "%u function%s", count, count == 1 ? "" : "s");
	return kp_memory_check(bytes + count * BACKEND_BYTES, what, err);
}

static int no_memory(struct kp_error *err)
{
	return kp_fail(err, -ENOMEM, "out of memory for the function table");
}

static int plan_functions(struct kp_plan *plan, struct kp_error *err)
{
	struct kp_catalog *catalog;
	struct kp_entry *entry;
	size_t i;
	int ret;

	ret = kp_control_need_catalog(err);
	if (ret)
		return ret;
	catalog = kp_control.catalog;
	kp_instance_select(plan->instance, catalog);
	kp_capturing_select(plan->instance, catalog);
	ret = check_memory(plan, err);
	if (ret)
		return ret;
	if (kp_has_call_exit(kp_control.backend->exit) || plan->instance->errors ||
	    kp_instance_traces(plan->instance) || plan->instance->captures[KP_CAPTURE_PAIR])
		ret = kp_select_exits(catalog, HOOKING_LISTS);
	kp_catalog_for_each(entry, i, catalog) {
		plan->hooks += !!(entry->wanted_by & ~kp_profile_bit(plan->instance->profile));
		if (!ret && (entry->lists & HOOKING_LISTS))
			ret = plan_entry(plan, entry);
	}
	return ret ? no_memory(err) : 0;
}

int kp_plan_make(struct kp_plan *plan, struct kp_error *err)
{
	const struct kp_backend *backend = kp_control.backend;
	int ret;

	if (kp_plan_cover_all(plan) || plan_regions(plan))
		return no_memory(err);
	ret = kp_instance_has_rules(plan->instance) ? plan_functions(plan, err) : 0;
	if (!ret && backend->max_functions && plan->hooks > backend->max_functions)
		return kp_fail(err, -E2BIG,
			       "%u functions%s are too many for the %s back end, which takes %u: narrow the filter, or choose another back end",
			       plan->hooks,
			       plan->hooks > plan->functions ? ", with those of other recordings," : "",
			       backend->name, backend->max_functions);
	return ret;
}
