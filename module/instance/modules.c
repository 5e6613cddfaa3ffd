// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>
#include <linux/notifier.h>

#include "engine/engine.h"
#include "engine/gate.h"
#include "lib/array.h"
#include "instance.h"
#include "modules.h"

/* The modules whose init has yet to end; sysfs does not know them at first. */
static KP_DECLARE_ARRAY(struct module *, coming);

bool kp_module_is_coming(const struct module *mod)
{
	struct module **each;

	kp_array_for_each(each, &coming)
		if (*each == mod)
			return true;
	return false;
}

/*
 * A module that is not yet going has still to pass the notifier below, and will
 * wait there for the lock.
 */
struct module *kp_module_find(const char *name)
{
	struct module *mod, **each;
	struct kobject *kobj;

	kp_array_for_each(each, &coming)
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
	const struct kp_rules *rules = kp_session.rules;
	struct kp_catalog *symbols;
	struct kp_entry *entry;
	bool wanted = false;
	size_t i;

	if (!kp_session.enabled || (!rules[KP_LIST_FILTER].count && !rules[KP_LIST_UNDER].count))
		return false;
	symbols = kp_catalog_of_symbols(mod);
	if (!symbols)
		return true;
	kp_select(symbols, &rules[KP_LIST_FILTER], KP_LIST_FILTER);
	kp_select(symbols, &rules[KP_LIST_UNDER], KP_LIST_UNDER);
	kp_catalog_for_each(entry, i, symbols)
		wanted |= entry->lists;
	kp_catalog_destroy(symbols);
	return wanted;
}

/* The module loads all the same, so say that its calls are missing. */
static void arrive(struct module *mod)
{
	bool wanted = may_be_wanted(mod);
	struct kp_error cause, err;
	int ret;

	ret = kp_array_reserve(&coming, 1);
	if (!ret)
		coming.at[coming.count++] = mod;
	if (!ret && kp_session.catalog)
		ret = kp_catalog_add_module(kp_session.catalog, mod);
	if (ret)
		kp_fail(&cause, ret, "out of memory");
	else if (wanted)
		ret = kp_session_apply(&cause);
	/* Even if no rule wants it now: the catalog lacks it, so none could later. */
	if (!ret || (!wanted && !kp_session.catalog))
		return;
	if (kp_session.catalog && wanted) {
		kp_catalog_remove(kp_session.catalog, mod, false);
		kp_session_revert();
	}
	kp_fail(&err, 0, "%s is not profiled: %s", mod->name, cause.text);
	kp_session_refuse(&err);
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
	struct kp_profile *profile = kp_session.profile;
	struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, &profile->funcs)
		if (func->ip && departs(func->ip, departure))
			kp_funcs_place(&profile->funcs, func, 0);
}

/* Unhooks the code that is about to be freed. Its figures keep their names. */
static void depart(struct module *mod, bool init_only)
{
	struct departure departure = { mod, init_only };
	struct kp_profile *profile = kp_session.profile;
	bool placed = false, hooked = false;
	struct module **each;
	struct kp_func *func;
	size_t i;

	kp_array_for_each(each, &coming)
		if (*each == mod)
			*each = coming.at[--coming.count];
	if (kp_session.catalog)
		kp_catalog_remove(kp_session.catalog, mod, init_only);
	kp_funcs_for_each(func, i, &profile->funcs) {
		if (!func->ip || !departs(func->ip, &departure))
			continue;
		placed = true;
		hooked |= func->hooked;
		/* It has no later calls, so its figures are not partial. */
		func->hooked = false;
	}
	if (hooked)
		kp_session_revert();
	if (placed)
		kp_session_rehash(frozen_displace, &departure);
	mutex_lock(&profile->grow_lock);
	kp_counters_label(&profile->counters, departs, &departure);
	mutex_unlock(&profile->grow_lock);
}

static int on_module(struct notifier_block *block, unsigned long state, void *mod)
{
	if (mod == THIS_MODULE)
		return NOTIFY_DONE;
	kp_session_lock();
	if (state == MODULE_STATE_COMING)
		arrive(mod);
	else
		depart(mod, state == MODULE_STATE_LIVE);
	kp_session_unlock();
	return NOTIFY_DONE;
}

/* After the notifier that publishes a module's BTF. */
static struct notifier_block notifier = { .notifier_call = on_module, .priority = -1 };

int kp_modules_init(void)
{
	return register_module_notifier(&notifier);
}

void kp_modules_exit(void)
{
	unregister_module_notifier(&notifier);
	kp_array_free(&coming);
}
