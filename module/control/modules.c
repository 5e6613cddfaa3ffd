// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/notifier.h>

#include "../core/array.h"
#include "../hooks/gate.h"
#include "../hooks/run.h"
#include "modules.h"
#include "session.h"

/* The modules whose init has yet to end; sysfs does not know them at first. */
static PM_DECLARE_ARRAY(struct module *, coming);

bool pm_module_is_coming(const struct module *mod)
{
	struct module **each;

	pm_array_for_each(each, &coming)
		if (*each == mod)
			return true;
	return false;
}

/*
 * A module that is not yet going has still to pass the notifier below, and will
 * wait there for the lock.
 */
struct module *pm_module_find(const char *name)
{
	struct module *mod, **each;
	struct kobject *kobj;

	pm_array_for_each(each, &coming)
		if (!strcmp((*each)->name, name))
			return *each;
	kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	if (!kobj)
		return NULL;
	mod = container_of(kobj, struct module_kobject, kobj)->mod;
	if (mod && READ_ONCE(mod->state) == MODULE_STATE_GOING)
		mod = NULL;
	kobject_put(kobj);
	return mod;
}

/* Whether the rules may select a function of @mod. This is quick, unlike listing its sites. */
static bool may_be_wanted(struct module *mod)
{
	const struct pm_rules *rules = pm_session.rules;
	struct pm_catalog *symbols;
	struct pm_entry *entry;
	bool wanted = false;
	size_t i;

	if (!pm_session.enabled || (!rules[PM_LIST_FILTER].count && !rules[PM_LIST_UNDER].count))
		return false;
	symbols = pm_catalog_of_symbols(mod);
	if (!symbols)
		return true;
	pm_select(symbols, &rules[PM_LIST_FILTER], PM_LIST_FILTER);
	pm_select(symbols, &rules[PM_LIST_UNDER], PM_LIST_UNDER);
	pm_catalog_for_each(entry, i, symbols)
		wanted |= entry->lists;
	pm_catalog_destroy(symbols);
	return wanted;
}

/* The module loads all the same, so say that its calls are missing. */
static void arrive(struct module *mod)
{
	bool wanted = may_be_wanted(mod);
	struct pm_error cause, err;
	int ret;

	ret = pm_array_reserve(&coming, 1);
	if (!ret)
		coming.at[coming.count++] = mod;
	if (!ret && pm_session.catalog)
		ret = pm_catalog_add_module(pm_session.catalog, mod);
	if (ret)
		pm_fail(&cause, ret, "out of memory");
	else if (wanted)
		ret = pm_session_apply(&cause);
	/* Even if no rule wants it now: the catalog lacks it, so none could later. */
	if (!ret || (!wanted && !pm_session.catalog))
		return;
	if (pm_session.catalog && wanted) {
		pm_catalog_remove(pm_session.catalog, mod, false);
		pm_session_revert();
	}
	pm_fail(&err, 0, "%s is not profiled: %s", mod->name, cause.text);
	pm_session_refuse(&err);
}

struct departure {
	struct module *mod;
	bool init_only;
};

static bool departs(unsigned long ip, const void *arg)
{
	const struct departure *departure = arg;

	return departure->init_only ? within_module_init(ip, departure->mod) :
				      within_module(ip, departure->mod);
}

static void frozen_displace(void *departure)
{
	struct pm_recording *rec = pm_session.rec;
	struct pm_func *func;
	size_t i;

	pm_funcs_for_each(func, i, &rec->funcs)
		if (func->ip && departs(func->ip, departure))
			pm_funcs_place(&rec->funcs, func, 0);
}

/* Unhooks the code that is about to be freed. Its figures keep their names. */
static void depart(struct module *mod, bool init_only)
{
	struct departure departure = { mod, init_only };
	struct pm_recording *rec = pm_session.rec;
	bool placed = false, hooked = false;
	struct module **each;
	struct pm_func *func;
	size_t i;

	pm_array_for_each(each, &coming)
		if (*each == mod)
			*each = coming.at[--coming.count];
	if (pm_session.catalog)
		pm_catalog_remove(pm_session.catalog, mod, init_only);
	pm_funcs_for_each(func, i, &rec->funcs) {
		if (!func->ip || !departs(func->ip, &departure))
			continue;
		placed = true;
		hooked |= func->hooked;
		/* It has no later calls, so its figures are not partial. */
		func->hooked = false;
	}
	if (hooked)
		pm_session_revert();
	if (placed)
		pm_session_rehash(frozen_displace, &departure);
	mutex_lock(&rec->grow_lock);
	pm_counters_label(&rec->counters, departs, &departure);
	mutex_unlock(&rec->grow_lock);
}

static int on_module(struct notifier_block *block, unsigned long state, void *mod)
{
	if (mod == THIS_MODULE)
		return NOTIFY_DONE;
	pm_session_lock();
	if (state == MODULE_STATE_COMING)
		arrive(mod);
	else
		depart(mod, state == MODULE_STATE_LIVE);
	pm_session_unlock();
	return NOTIFY_DONE;
}

/* After the notifier that publishes a module's BTF. */
static struct notifier_block notifier = { .notifier_call = on_module, .priority = -1 };

int pm_modules_init(void)
{
	return register_module_notifier(&notifier);
}

void pm_modules_exit(void)
{
	unregister_module_notifier(&notifier);
	pm_array_free(&coming);
}
