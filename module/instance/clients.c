// SPDX-License-Identifier: GPL-2.0
#include "engine/feed.h"
#include "lib/memory.h"
#include "profile/refill.h"
#include "apply.h"
#include "clients.h"
#include "refiller.h"

static void unfeed_all(struct kp_counter *counter)
{
	struct kp_instance *instance;

	counter->everywhere = false;
	kp_for_each_instance(instance)
		kp_profile_unfeed(instance->profile, counter);
	kp_control_tidy_soon();
}

static int feed_all(struct kp_counter *counter, struct kp_error *err)
{
	struct kp_instance *instance;
	int ret = 0;

	counter->everywhere = true;
	kp_for_each_instance(instance)
		ret = ret ?: kp_profile_feed(instance->profile, counter, err);
	kp_refiller_wake();
	if (ret)
		unfeed_all(counter);
	return ret;
}

struct kp_counter *kp_client_counter_get(const struct kp_counter *wanted, struct kp_error *err)
{
	struct kp_core *core = kp_control.core;
	struct kp_counter *counter;
	int ret;

	kp_control_lock();
	mutex_lock(&core->grow_lock);
	counter = kp_counters_get(&core->counters, wanted->name, wanted->unit, wanted->help,
				  wanted->kind, err);
	mutex_unlock(&core->grow_lock);
	ret = PTR_ERR_OR_ZERO(counter);
	if (!ret)
		counter->hooked_only = wanted->hooked_only;
	if (!ret && wanted->everywhere)
		ret = feed_all(counter, err);
	kp_control_unlock();
	return ret ? ERR_PTR(ret) : counter;
}

void kp_client_counter_put(struct kp_counter *counter)
{
	kp_control_lock();
	unfeed_all(counter);
	kp_control_unlock();
}

static void forget_in(struct kp_profile *profile, const struct kp_counter *counter)
{
	const struct kp_resource *entry;
	const struct kp_site *site;
	u32 i;

	mutex_lock(&profile->core->grow_lock);
	kp_pool_for_each(entry, i, &profile->resources.entries) {
		/* Pairs with kp_chain_add(). */
		site = smp_load_acquire(&entry->site);
		if (site && site->counter == counter)
			kp_feed_release_in(profile, counter, READ_ONCE(entry->key));
		cond_resched();
	}
	mutex_unlock(&profile->core->grow_lock);
}

void kp_client_forget(struct kp_counter *counter)
{
	struct kp_instance *instance;

	kp_control_lock();
	kp_for_each_instance(instance)
		forget_in(instance->profile, counter);
	kp_control_unlock();
}

int kp_client_counter_join(struct kp_counter *counter, struct kp_instance *instance,
			   struct kp_error *err)
{
	int ret;

	kp_control_lock();
	ret = kp_profile_feed(instance->profile, counter, err);
	kp_refiller_wake();
	/* A profile that is running has yet to learn of the modules' exit functions. */
	if (!ret && counter->kind == KP_COUNTER_RESOURCE && kp_profile_is_running(instance->profile)) {
		ret = kp_instance_apply(instance, err);
		if (ret) {
			kp_profile_unfeed(instance->profile, counter);
			kp_instance_revert(instance);
		}
	}
	if (ret)
		kp_control_tidy_soon();
	kp_control_unlock();
	return ret;
}

void kp_client_counter_leave(struct kp_counter *counter, struct kp_instance *instance)
{
	kp_control_lock();
	kp_profile_unfeed(instance->profile, counter);
	if (counter->kind == KP_COUNTER_RESOURCE) {
		/* An acquisition that still had the profile's bit runs with interrupts off. */
		synchronize_rcu_expedited();
		forget_in(instance->profile, counter);
	}
	kp_control_tidy_soon();
	kp_control_unlock();
}

static struct kp_region *find_or_add_region(const char *name, const char *module)
{
	struct kp_region *region;

	list_for_each_entry(region, &kp_control.regions, list)
		if (!strcmp(region->name, name) && !strcmp(region->module, module))
			return region;
	region = kp_alloc(struct_size(region, name, strlen(name) + 1));
	if (!region)
		return NULL;
	strscpy(region->module, module, sizeof(region->module));
	memcpy(region->name, name, strlen(name));
	list_add_tail(&region->list, &kp_control.regions);
	return region;
}

static void put_region(struct kp_region *region)
{
	struct kp_instance *instance;

	if (!--region->users)
		kp_for_each_instance(instance)
			kp_instance_revert(instance);
}

struct kp_region *kp_client_region_get(const char *name, const char *module, struct kp_error *err)
{
	struct kp_instance *instance;
	struct kp_region *region;
	int ret = 0;

	kp_control_lock();
	region = find_or_add_region(name, module);
	if (!region)
		ret = kp_fail(err, -ENOMEM, "out of memory for the scope %s", name);
	else if (!region->users++)
		kp_for_each_instance(instance)
			ret = ret ?: kp_instance_apply(instance, err);
	if (ret && region)
		put_region(region);
	kp_control_unlock();
	return ret ? ERR_PTR(ret) : region;
}

void kp_client_region_put(struct kp_region *region)
{
	kp_control_lock();
	put_region(region);
	kp_control_unlock();
}

void kp_client_refuse(const struct kp_error *err)
{
	kp_control_lock();
	kp_instance_refuse(kp_default_instance(), err);
	kp_control_unlock();
}
