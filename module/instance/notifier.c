// SPDX-License-Identifier: GPL-2.0
#include <linux/notifier.h>

#include "profile/wait.h"
#include "symbols/build_id.h"
#include "symbols/loaded.h"
#include "apply.h"
#include "capturing.h"
#include "hooks.h"
#include "notifier.h"

/* Whether the rules of @instance select any of @symbols. */
static bool selects_any(const struct kp_instance *instance, struct kp_catalog *symbols)
{
	const struct kp_entry *entry;
	size_t i;

	kp_instance_select(instance, symbols);
	kp_capturing_select(instance, symbols);
	kp_catalog_for_each(entry, i, symbols)
		if (entry->lists)
			return true;
	return false;
}

/* The instances that may want a function of @mod. This is quick, unlike listing its ips. */
static u8 interested_in(struct module *mod)
{
	struct kp_catalog *symbols = NULL;
	struct kp_instance *instance;
	u8 interested = 0;

	kp_for_each_instance(instance) {
		if (!instance->enabled || !kp_instance_has_rules(instance))
			continue;
		symbols = symbols ?: kp_catalog_of_symbols(mod);
		if (!symbols || selects_any(instance, symbols))
			interested |= kp_profile_bit(instance->profile);
	}
	kp_catalog_destroy(symbols);
	return interested;
}

/* The module loads all the same, so say that its calls are missing. */
static void report_missing(u8 instances, const struct module *mod, const char *cause)
{
	struct kp_error err;
	unsigned int index;

	kp_fail(&err, 0, "%s is not profiled: %s", mod->name, cause);
	kp_for_each_index(index, instances)
		kp_instance_refuse(kp_control.instances[index], &err);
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

/* Takes the code out of the catalog, and so unhooks it for every instance. */
static void unhook(const struct departure *departure, u8 also_revert)
{
	struct kp_instance *instance;
	u8 affected = also_revert;
	struct kp_error err;
	struct kp_func *func;
	unsigned int index;
	size_t i;

	if (kp_control.catalog &&
	    kp_catalog_remove(kp_control.catalog, departure->mod, departure->init_only))
		kp_hooks_note_departure();
	kp_for_each_instance(instance) {
		kp_funcs_for_each(func, i, &instance->profile->funcs) {
			if (!func->selected || !departs(func->ip, departure))
				continue;
			affected |= kp_profile_bit(instance->profile);
			/* It has no later calls, so its figures are not partial. */
			WRITE_ONCE(func->hooked, false);
		}
	}
	kp_for_each_index(index, affected)
		kp_instance_revert(kp_control.instances[index]);
	if (kp_hooks_update(&err))
		kp_instances_halt(err.text);
}

static void arrive(struct module *mod)
{
	u8 interested = interested_in(mod);
	struct kp_instance *instance;
	struct kp_error cause;
	unsigned int index;

	kp_build_id_expire(mod->name);
	if (kp_module_note_coming(mod) ||
	    (kp_control.catalog && kp_catalog_add_module(kp_control.catalog, mod))) {
		/* Even those that do not want it now: the catalog lacks it, so none could later. */
		kp_for_each_instance(instance)
			interested |= kp_control.catalog ? kp_profile_bit(instance->profile) : 0;
		report_missing(interested, mod, "out of memory");
		return;
	}
	kp_for_each_index(index, interested) {
		if (!kp_instance_apply(kp_control.instances[index], &cause))
			continue;
		/* Its rules would fail again as long as the catalog has the module. */
		unhook(&(struct departure){ mod }, BIT(index));
		report_missing(interested, mod, cause.text);
		return;
	}
}

static bool has_code_in(const struct kp_profile *profile, const struct departure *departure)
{
	const struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, &profile->funcs)
		if (func->ip && departs(func->ip, departure))
			return true;
	return false;
}

static void frozen_displace(void *departure)
{
	struct kp_instance *instance;
	struct kp_profile *profile;
	struct kp_func *func;
	size_t i;

	kp_for_each_instance(instance) {
		profile = instance->profile;
		if (!has_code_in(profile, departure))
			continue;
		kp_funcs_for_each(func, i, &profile->funcs)
			if (func->ip && departs(func->ip, departure))
				kp_funcs_place(&profile->funcs, func, 0);
		kp_tree_rehash(&profile->tree);
	}
}

/* Unhooks the code that is about to be freed. Its figures keep their names. */
static void depart(struct module *mod, bool init_only)
{
	struct departure departure = { mod, init_only };
	struct kp_instance *instance;
	char build[KP_BUILD_ID_SIZE] = "";
	bool placed = false, has_sites = false;

	kp_module_note_settled(mod);
	unhook(&departure, 0);
	kp_for_each_instance(instance) {
		placed |= has_code_in(instance->profile, &departure);
		has_sites |= kp_pool_count(&instance->profile->sites.pool) > 0;
	}
	/* This is the last chance to read it, and later dumps need it for the functions too. */
	if (placed || has_sites)
		kp_build_id_get(mod->name, build);
	if (placed)
		kp_control_rearrange(frozen_displace, &departure);
	kp_for_each_instance(instance)
		kp_waits_save_names(instance->profile->waits, departs, &departure);
	mutex_lock(&kp_control.core->grow_lock);
	kp_for_each_instance(instance)
		kp_sites_label(&instance->profile->sites, build, departs, &departure);
	mutex_unlock(&kp_control.core->grow_lock);
	kp_for_each_instance(instance)
		kp_handoffs_label(instance->profile->handoffs, departs, &departure);
}

static int on_module(struct notifier_block *block, unsigned long state, void *mod)
{
	if (mod == THIS_MODULE)
		return NOTIFY_DONE;
	kp_control_lock();
	if (state == MODULE_STATE_COMING)
		arrive(mod);
	else
		depart(mod, state == MODULE_STATE_LIVE);
	kp_control_unlock();
	return NOTIFY_DONE;
}

/* After the notifier that publishes a module's BTF. */
static struct notifier_block notifier = { .notifier_call = on_module, .priority = -1 };

int kp_notifier_init(void)
{
	return register_module_notifier(&notifier);
}

void kp_notifier_exit(void)
{
	unregister_module_notifier(&notifier);
	kp_modules_forget();
	kp_build_ids_free();
}
