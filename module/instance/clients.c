// SPDX-License-Identifier: GPL-2.0
#include "engine/feed.h"
#include "clients.h"
#include "instance.h"
#include "refiller.h"

/* A scope and a function of the same name and module are different rows. */
#define SCOPE_INSTANCE U16_MAX

struct kp_counter *kp_client_counter_get(const struct kp_counter *wanted, unsigned int flags,
					 struct kp_error *err)
{
	struct kp_counter *counter;

	kp_session_lock();
	counter = kp_profile_get_counter(kp_session.profile, wanted, !(flags & KP_CLIENT_HOOKED_ONLY),
					   err);
	kp_refiller_wake();
	if (IS_ERR(counter))
		kp_session_tidy_soon();
	kp_session_unlock();
	return counter;
}

void kp_client_counter_put(unsigned int flags)
{
	kp_profile_put_counter(kp_session.profile, !(flags & KP_CLIENT_HOOKED_ONLY));
	kp_session_tidy_soon();
}

struct kp_func *kp_client_region_get(const char *name, const char *module, struct kp_error *err)
{
	struct kp_func *scope;
	int ret;

	kp_session_lock();
	scope = kp_profile_get_func(kp_session.profile, name, module, SCOPE_INSTANCE);
	if (scope) {
		scope->exit = KP_EXIT_REGION;
		ret = scope->users++ ? 0 : kp_session_apply(err);
	} else {
		ret = kp_fail(err, -ENOMEM, "out of memory for the scope %s", name);
	}
	if (ret && scope) {
		scope->users--;
		kp_session_revert();
	}
	kp_session_unlock();
	return ret ? ERR_PTR(ret) : scope;
}

void kp_client_region_put(struct kp_func *scope)
{
	kp_session_lock();
	if (!--scope->users)
		kp_session_revert();
	kp_session_unlock();
}

void kp_client_forget(struct kp_counter *counter)
{
	const struct kp_resource *entry;
	const struct kp_site *site;
	u32 i;

	kp_session_lock();
	mutex_lock(&kp_session.profile->grow_lock);
	kp_pool_for_each(entry, i, &kp_session.profile->resources.entries) {
		/* Pairs with kp_resource_acquire(). */
		site = smp_load_acquire(&entry->site);
		if (site && site->counter == counter)
			kp_client_release(counter, READ_ONCE(entry->key));
		cond_resched();
	}
	mutex_unlock(&kp_session.profile->grow_lock);
	kp_session_unlock();
}

void kp_client_refuse(const struct kp_error *err)
{
	kp_session_lock();
	kp_session_refuse(err);
	kp_session_unlock();
}
