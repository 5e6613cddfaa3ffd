// SPDX-License-Identifier: GPL-2.0
#include "../hooks/client.h"
#include "client.h"
#include "session.h"
#include "topup.h"

/* A scope and a function of the same name and module are different rows. */
#define SCOPE_INSTANCE U16_MAX

struct pm_counter *pm_client_counter_get(const struct pm_counter *wanted, unsigned int flags,
					 struct pm_error *err)
{
	struct pm_counter *counter;

	pm_session_lock();
	counter = pm_recording_get_counter(pm_session.rec, wanted, !(flags & PM_CLIENT_HOOKED_ONLY),
					   err);
	pm_topup_wake();
	if (IS_ERR(counter))
		pm_session_tidy_soon();
	pm_session_unlock();
	return counter;
}

void pm_client_counter_put(unsigned int flags)
{
	pm_recording_put_counter(pm_session.rec, !(flags & PM_CLIENT_HOOKED_ONLY));
	pm_session_tidy_soon();
}

struct pm_func *pm_client_scope_get(const char *name, const char *module, struct pm_error *err)
{
	struct pm_func *scope;
	int ret;

	pm_session_lock();
	scope = pm_recording_get_func(pm_session.rec, name, module, SCOPE_INSTANCE);
	if (scope) {
		scope->exit = PM_EXIT_SCOPE;
		ret = scope->users++ ? 0 : pm_session_apply(err);
	} else {
		ret = pm_fail(err, -ENOMEM, "out of memory for the scope %s", name);
	}
	if (ret && scope) {
		scope->users--;
		pm_session_revert();
	}
	pm_session_unlock();
	return ret ? ERR_PTR(ret) : scope;
}

void pm_client_scope_put(struct pm_func *scope)
{
	pm_session_lock();
	if (!--scope->users)
		pm_session_revert();
	pm_session_unlock();
}

void pm_client_forget(struct pm_counter *counter)
{
	const struct pm_resource *entry;
	const struct pm_site *site;
	u32 i;

	pm_session_lock();
	mutex_lock(&pm_session.rec->grow_lock);
	pm_pool_for_each(entry, i, &pm_session.rec->resources.entries) {
		/* Pairs with pm_resource_acquire(). */
		site = smp_load_acquire(&entry->site);
		if (site && site->counter == counter)
			pm_client_release(counter, READ_ONCE(entry->key));
		cond_resched();
	}
	mutex_unlock(&pm_session.rec->grow_lock);
	pm_session_unlock();
}

void pm_client_refuse(const struct pm_error *err)
{
	pm_session_lock();
	pm_session_refuse(err);
	pm_session_unlock();
}
