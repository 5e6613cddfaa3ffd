// SPDX-License-Identifier: GPL-2.0
/* Works out from the settings what should be hooked, and makes it so. */
#include <linux/sched/signal.h>

#include "../core/array.h"
#include "../hooks/gate.h"
#include "../hooks/run.h"
#include "../hooks/traces.h"
#include "session.h"
#include "topup.h"

#define HOOKING_LISTS (BIT(PM_LIST_FILTER) | BIT(PM_LIST_UNDER))
/* For each function: its place in our lists, and in two copies of ftrace's filter. */
#define BACKEND_BYTES 96

/*
 * What is to be hooked.
 * @funcs: The specimens' places, and then the functions.
 * @scopes: Scopes that clients have registered.
 * @moved: Some function has nodes under an old address or exit.
 */
struct plan {
	PM_DECLARE_ARRAY(struct pm_func *, funcs);
	u32 scopes;
	bool moved;
};

static size_t nr_planned(const struct plan *plan)
{
	return plan->funcs.count - PM_SPECIMENS;
}

static int plan_entry(struct plan *plan, struct pm_entry *entry)
{
	struct pm_recording *rec = pm_session.rec;
	enum pm_exit exit = pm_entry_exit(entry, pm_session.backend->exit);
	struct pm_func *func;

	func = entry->func ?: pm_recording_get_func(rec, entry->name, entry->unit->name,
						    entry->instance);
	if (!func || pm_array_reserve(&plan->funcs, 1))
		return -ENOMEM;
	entry->func = func;
	if (!func->hooked) {
		func->refused = pm_entry_unsafe(entry, pm_session.backend->exit);
		if (func->ip && func->ip != entry->ip)
			func->refused = "another function has its name and instance";
		if (func->refused) {
			func->wanted = true;
			return 0;
		}
		plan->moved |= func->histogram && (!func->ip || func->exit != exit);
		func->exit = exit;
		func->level = pm_entry_level(entry);
		func->entry = entry->ip - entry->offset;
		if (pm_recording_add_func(rec, func, entry->ip))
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
static int check_memory(const struct plan *plan, struct pm_error *err)
{
	struct pm_demand demand = { plan->scopes, count_threads() };
	size_t i, bytes, new_funcs = 0, newly_hooked = 0;
	const struct pm_entry *entry;
	char what[32];

	pm_catalog_for_each(entry, i, pm_session.catalog) {
		if (!(entry->lists & HOOKING_LISTS))
			continue;
		demand.functions++;
		new_funcs += !entry->func || !entry->func->spill;
		newly_hooked += !entry->func || !(entry->func->hooked || entry->func->refused);
	}
	/* Unhooking must work however short memory is. */
	if (!newly_hooked)
		return 0;
	bytes = pm_recording_missing_bytes(pm_session.rec, &demand, new_funcs);
	snprintf(what, sizeof(what), "%u function%s", demand.functions,
		 demand.functions == 1 ? "" : "s");
	return pm_memory_check(bytes + demand.functions * BACKEND_BYTES, what, err);
}

static int plan_functions(struct plan *plan, struct pm_error *err)
{
	const struct pm_rules *rules = pm_session.rules;
	struct pm_catalog *catalog;
	struct pm_entry *entry;
	size_t i;
	int ret;

	if (!rules[PM_LIST_FILTER].count && !rules[PM_LIST_UNDER].count)
		return 0;
	ret = pm_session_need_catalog(err);
	if (ret)
		return ret;
	catalog = pm_session.catalog;
	pm_select(catalog, &rules[PM_LIST_FILTER], PM_LIST_FILTER);
	pm_select(catalog, &rules[PM_LIST_UNDER], PM_LIST_UNDER);
	ret = check_memory(plan, err);
	if (ret)
		return ret;
	if (pm_session.backend->exit == PM_EXIT_SWAP)
		ret = pm_select_exits(catalog, HOOKING_LISTS);
	pm_catalog_for_each(entry, i, catalog)
		if (!ret && (entry->lists & HOOKING_LISTS))
			ret = plan_entry(plan, entry);
	return ret ? pm_fail(err, ret, "out of memory for the function table") : 0;
}

static int make_plan(struct plan *plan, struct pm_error *err)
{
	const struct pm_backend *backend = pm_session.backend;
	struct pm_recording *rec = pm_session.rec;
	struct pm_func *func;
	size_t i;
	int ret;

	if (pm_array_reserve(&plan->funcs, PM_SPECIMENS))
		return pm_fail(err, -ENOMEM, "out of memory for the function table");
	plan->funcs.count = PM_SPECIMENS;
	pm_funcs_for_each(func, i, &rec->funcs) {
		func->wanted = func->users;
		plan->scopes += func->wanted;
		if (func->wanted && pm_recording_add_func(rec, func, (unsigned long)func))
			return pm_fail(err, -ENOMEM, "out of memory for the function table");
	}
	ret = plan_functions(plan, err);
	if (!ret && backend->max_functions && nr_planned(plan) > backend->max_functions)
		return pm_fail(err, -E2BIG,
			       "%zu functions are too many for the %s back end, which takes %u: narrow the filter, or choose another back end",
			       nr_planned(plan), backend->name, backend->max_functions);
	return ret;
}

static bool is_under(const struct pm_entry *entry)
{
	return entry->lists & BIT(PM_LIST_UNDER);
}

/* A function keeps its mark when its module is reloaded, but pm_under_map goes by address. */
static bool is_in_step(const struct pm_entry *entry)
{
	return is_under(entry) ? entry->func->under && *pm_under_slot(entry->ip) :
				 !entry->func->under;
}

static bool under_has_changed(void)
{
	bool under = pm_session.rules[PM_LIST_UNDER].count;
	const struct pm_entry *entry;
	size_t i;

	if (under != pm_session.rec->under)
		return true;
	if (under && pm_session.catalog)
		pm_catalog_for_each(entry, i, pm_session.catalog)
			if (entry->func && !is_in_step(entry))
				return true;
	return false;
}

static void frozen_set_under(void *unused)
{
	bool under = pm_session.rules[PM_LIST_UNDER].count;
	struct pm_recording *rec = pm_session.rec;
	const struct pm_entry *entry;
	struct pm_func *func;
	size_t i;

	memset(pm_under_map, 0, sizeof(pm_under_map));
	pm_funcs_for_each(func, i, &rec->funcs)
		func->under = false;
	if (under) {
		pm_catalog_for_each(entry, i, pm_session.catalog) {
			if (!entry->func || !is_under(entry))
				continue;
			entry->func->under = true;
			*pm_under_slot(entry->ip) = true;
		}
	}
	pm_recording_set_under(rec, under);
}

/* The scope is in force, and the pools are full, before a new hook can fire. */
static int carry_out(struct plan *plan, struct pm_error *err)
{
	struct pm_demand demand = { nr_planned(plan) + plan->scopes, count_threads() };
	struct pm_recording *rec = pm_session.rec;
	bool starting = !pm_run.backend;
	int ret;

	ret = pm_clock_check_speed(demand.functions, err);
	if (ret)
		return ret;
	/* Hooks that are running already count what the pools cannot hold. */
	if (pm_recording_expect(rec, &demand) && starting)
		return pm_fail(err, -ENOMEM, "out of memory for frame stacks and tree nodes");
	pm_topup_wake();
	if (starting) {
		ret = pm_run_start(pm_session.backend, err);
		if (ret)
			return ret;
	}
	if (nr_planned(plan)) {
		ret = pm_traces_attach(pm_select_site(pm_session.catalog, "show_stack"),
				       pm_select_site(pm_session.catalog, "show_regs"), err);
		if (ret)
			return ret;
	}
	/* Calibration wiped pm_under_map, so rebuild it. */
	if (under_has_changed() || (starting && rec->under))
		pm_freeze(frozen_set_under, NULL, NULL);
	memcpy(plan->funcs.at, pm_run.calibration.specimens, sizeof(pm_run.calibration.specimens));
	return pm_run.backend->update(plan->funcs.at, plan->funcs.count, err);
}

static void note_what_is_hooked(void)
{
	struct pm_func *func;
	size_t i;

	pm_funcs_for_each(func, i, &pm_session.rec->funcs) {
		func->partial |= func->hooked && !func->wanted && !pm_func_is_scope(func);
		WRITE_ONCE(func->hooked, func->wanted && !func->refused);
		WRITE_ONCE(func->skipped, func->wanted ? func->refused : NULL);
	}
}

/* Unhooks everything, and keeps the figures. */
void pm_session_stop(void)
{
	struct pm_recording *rec = pm_session.rec;
	struct pm_func *func;
	size_t i;

	pm_run_stop();
	pm_recording_expect(rec, &(struct pm_demand){});
	pm_funcs_for_each(func, i, &rec->funcs)
		WRITE_ONCE(func->hooked, false);
	/* With no hook left to run, that is as good as frozen. */
	mutex_lock(&rec->grow_lock);
	pm_recording_retire_shards(rec);
	mutex_unlock(&rec->grow_lock);
	pm_session_tidy_soon();
}

int pm_session_apply(struct pm_error *err)
{
	struct plan plan = {};
	int ret;

	lockdep_assert_held(&pm_session.lock);
	if (!pm_session.enabled || pm_run.backend != pm_session.backend)
		pm_session_stop();
	if (!pm_session.enabled)
		return 0;

	ret = make_plan(&plan, err);
	/* Even if the plan failed: the next one would not notice the move. */
	if (plan.moved && pm_run.backend)
		pm_session_rehash(NULL, NULL);
	if (!ret && (nr_planned(&plan) || plan.scopes))
		ret = carry_out(&plan, err);
	if (!ret) {
		note_what_is_hooked();
		if (!nr_planned(&plan) && !plan.scopes)
			pm_session_stop();
	}
	pm_array_free(&plan.funcs);
	return ret;
}

void pm_session_revert(void)
{
	struct pm_error err;

	if (pm_session_apply(&err))
		pm_session_halt(err.text);
}
