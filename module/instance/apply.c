// SPDX-License-Identifier: GPL-2.0
/* Works out from the settings what should be hooked, and makes it so. */
#include <linux/sched/signal.h>

#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/traces.h"
#include "lib/array.h"
#include "instance.h"
#include "refiller.h"

#define HOOKING_LISTS (BIT(KP_LIST_FILTER) | BIT(KP_LIST_UNDER))
/* For each function: its place in our lists, and in two copies of ftrace's filter. */
#define BACKEND_BYTES 96

/*
 * What is to be hooked.
 * @funcs: The specimens' places, and then the functions.
 * @scopes: Scopes that clients have registered.
 * @moved: Some function has nodes under an old address or exit.
 */
struct plan {
	KP_DECLARE_ARRAY(struct kp_func *, funcs);
	u32 scopes;
	bool moved;
};

static size_t nr_planned(const struct plan *plan)
{
	return plan->funcs.count - KP_CALIBRATION_FUNCS;
}

static int plan_entry(struct plan *plan, struct kp_entry *entry)
{
	struct kp_profile *profile = kp_session.profile;
	enum kp_exit exit = kp_entry_exit(entry, kp_session.backend->exit);
	struct kp_func *func;

	func = entry->func ?: kp_profile_get_func(profile, entry->name, entry->unit->name,
						    entry->instance);
	if (!func || kp_array_reserve(&plan->funcs, 1))
		return -ENOMEM;
	entry->func = func;
	if (!func->hooked) {
		func->refused = kp_entry_unsafe(entry, kp_session.backend->exit);
		if (func->ip && func->ip != entry->ip)
			func->refused = "another function has its name and instance";
		if (func->refused) {
			func->wanted = true;
			return 0;
		}
		plan->moved |= func->histogram && (!func->ip || func->exit != exit);
		func->exit = exit;
		func->level = kp_entry_level(entry);
		func->entry = entry->ip - entry->offset;
		if (kp_profile_add_func(profile, func, entry->ip))
			return -ENOMEM;
	}
	func->wanted = true;
	plan->funcs.at[plan->funcs.count++] = func;
	return 0;
}

static u32 count_threads(void)
{
	struct task_struct *process;
	u32 threads = 0;

	rcu_read_lock();
	for_each_process(process)
		threads += get_nr_threads(process);
	rcu_read_unlock();
	return threads;
}

/* Before the function table grows, so that a refusal leaves nothing behind. */
static int check_memory(const struct plan *plan, struct kp_error *err)
{
	struct kp_demand demand = { plan->scopes, count_threads() };
	size_t i, bytes, new_funcs = 0, newly_hooked = 0;
	const struct kp_entry *entry;
	char what[32];

	kp_catalog_for_each(entry, i, kp_session.catalog) {
		if (!(entry->lists & HOOKING_LISTS))
			continue;
		demand.functions++;
		new_funcs += !entry->func || !entry->func->spill;
		newly_hooked += !entry->func || !(entry->func->hooked || entry->func->refused);
	}
	/* Unhooking must work however short memory is. */
	if (!newly_hooked)
		return 0;
	bytes = kp_profile_missing_bytes(kp_session.profile, &demand, new_funcs);
	snprintf(what, sizeof(what), "%u function%s", demand.functions,
		 demand.functions == 1 ? "" : "s");
	return kp_memory_check(bytes + demand.functions * BACKEND_BYTES, what, err);
}

static int plan_functions(struct plan *plan, struct kp_error *err)
{
	const struct kp_rules *rules = kp_session.rules;
	struct kp_catalog *catalog;
	struct kp_entry *entry;
	size_t i;
	int ret;

	if (!rules[KP_LIST_FILTER].count && !rules[KP_LIST_UNDER].count)
		return 0;
	ret = kp_session_need_catalog(err);
	if (ret)
		return ret;
	catalog = kp_session.catalog;
	kp_select(catalog, &rules[KP_LIST_FILTER], KP_LIST_FILTER);
	kp_select(catalog, &rules[KP_LIST_UNDER], KP_LIST_UNDER);
	ret = check_memory(plan, err);
	if (ret)
		return ret;
	if (kp_session.backend->exit == KP_EXIT_SWAP)
		ret = kp_select_exits(catalog, HOOKING_LISTS);
	kp_catalog_for_each(entry, i, catalog)
		if (!ret && (entry->lists & HOOKING_LISTS))
			ret = plan_entry(plan, entry);
	return ret ? kp_fail(err, ret, "out of memory for the function table") : 0;
}

static int make_plan(struct plan *plan, struct kp_error *err)
{
	const struct kp_backend *backend = kp_session.backend;
	struct kp_profile *profile = kp_session.profile;
	struct kp_func *func;
	size_t i;
	int ret;

	if (kp_array_reserve(&plan->funcs, KP_CALIBRATION_FUNCS))
		return kp_fail(err, -ENOMEM, "out of memory for the function table");
	plan->funcs.count = KP_CALIBRATION_FUNCS;
	kp_funcs_for_each(func, i, &profile->funcs) {
		func->wanted = func->users;
		plan->scopes += func->wanted;
		if (func->wanted && kp_profile_add_func(profile, func, (unsigned long)func))
			return kp_fail(err, -ENOMEM, "out of memory for the function table");
	}
	ret = plan_functions(plan, err);
	if (!ret && backend->max_functions && nr_planned(plan) > backend->max_functions)
		return kp_fail(err, -E2BIG,
			       "%zu functions are too many for the %s back end, which takes %u: narrow the filter, or choose another back end",
			       nr_planned(plan), backend->name, backend->max_functions);
	return ret;
}

static bool is_under(const struct kp_entry *entry)
{
	return entry->lists & BIT(KP_LIST_UNDER);
}

/* A function keeps its mark when its module is reloaded, but kp_under_map goes by address. */
static bool is_in_step(const struct kp_entry *entry)
{
	return is_under(entry) ? entry->func->under && *kp_under_slot(entry->ip) :
				 !entry->func->under;
}

static bool under_has_changed(void)
{
	bool under = kp_session.rules[KP_LIST_UNDER].count;
	const struct kp_entry *entry;
	size_t i;

	if (under != kp_session.profile->under)
		return true;
	if (under && kp_session.catalog)
		kp_catalog_for_each(entry, i, kp_session.catalog)
			if (entry->func && !is_in_step(entry))
				return true;
	return false;
}

static void frozen_set_under(void *unused)
{
	bool under = kp_session.rules[KP_LIST_UNDER].count;
	struct kp_profile *profile = kp_session.profile;
	const struct kp_entry *entry;
	struct kp_func *func;
	size_t i;

	memset(kp_under_map, 0, sizeof(kp_under_map));
	kp_funcs_for_each(func, i, &profile->funcs)
		func->under = false;
	if (under) {
		kp_catalog_for_each(entry, i, kp_session.catalog) {
			if (!entry->func || !is_under(entry))
				continue;
			entry->func->under = true;
			*kp_under_slot(entry->ip) = true;
		}
	}
	kp_profile_set_under(profile, under);
}

/* The scope is in force, and the pools are full, before a new hook can fire. */
static int carry_out(struct plan *plan, struct kp_error *err)
{
	struct kp_demand demand = { nr_planned(plan) + plan->scopes, count_threads() };
	struct kp_profile *profile = kp_session.profile;
	bool starting = !kp_engine.backend;
	int ret;

	ret = kp_clock_check_speed(demand.functions, err);
	if (ret)
		return ret;
	/* Hooks that are running already count what the pools cannot hold. */
	if (kp_profile_expect(profile, &demand) && starting)
		return kp_fail(err, -ENOMEM, "out of memory for frame stacks and tree nodes");
	kp_refiller_wake();
	if (starting) {
		ret = kp_engine_start(kp_session.backend, err);
		if (ret)
			return ret;
	}
	if (nr_planned(plan)) {
		ret = kp_traces_attach(kp_select_ip(kp_session.catalog, "show_stack"),
				       kp_select_ip(kp_session.catalog, "show_regs"), err);
		if (ret)
			return ret;
	}
	/* Calibration wiped kp_under_map, so rebuild it. */
	if (under_has_changed() || (starting && profile->under))
		kp_freeze(frozen_set_under, NULL, NULL);
	memcpy(plan->funcs.at, kp_engine.calibration.funcs, sizeof(kp_engine.calibration.funcs));
	return kp_engine.backend->update(plan->funcs.at, plan->funcs.count, err);
}

static void note_what_is_hooked(void)
{
	struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, &kp_session.profile->funcs) {
		func->partial |= func->hooked && !func->wanted && !kp_func_is_region(func);
		WRITE_ONCE(func->hooked, func->wanted && !func->refused);
		WRITE_ONCE(func->skipped, func->wanted ? func->refused : NULL);
	}
}

/* Unhooks everything, and keeps the figures. */
void kp_session_stop(void)
{
	struct kp_profile *profile = kp_session.profile;
	struct kp_func *func;
	size_t i;

	kp_engine_stop();
	kp_profile_expect(profile, &(struct kp_demand){});
	kp_funcs_for_each(func, i, &profile->funcs)
		WRITE_ONCE(func->hooked, false);
	/* With no hook left to run, that is as good as frozen. */
	mutex_lock(&profile->grow_lock);
	kp_profile_retire_shards(profile);
	mutex_unlock(&profile->grow_lock);
	kp_session_tidy_soon();
}

int kp_session_apply(struct kp_error *err)
{
	struct plan plan = {};
	int ret;

	lockdep_assert_held(&kp_session.lock);
	if (!kp_session.enabled || kp_engine.backend != kp_session.backend)
		kp_session_stop();
	if (!kp_session.enabled)
		return 0;

	ret = make_plan(&plan, err);
	/* Even if the plan failed: the next one would not notice the move. */
	if (plan.moved && kp_engine.backend)
		kp_session_rehash(NULL, NULL);
	if (!ret && (nr_planned(&plan) || plan.scopes))
		ret = carry_out(&plan, err);
	if (!ret) {
		note_what_is_hooked();
		if (!nr_planned(&plan) && !plan.scopes)
			kp_session_stop();
	}
	kp_array_free(&plan.funcs);
	return ret;
}

void kp_session_revert(void)
{
	struct kp_error err;

	if (kp_session_apply(&err))
		kp_session_halt(err.text);
}
