// SPDX-License-Identifier: GPL-2.0
#include <linux/log2.h>

#include "backend/means.h"
#include "engine/engine.h"
#include "lib/memory.h"
#include "profile/deferred.h"
#include "profile/deferred_end.h"
#include "profile/manage.h"
#include "following.h"
#include "timing.h"

/* The means that have nothing sure to fall back on if the kernel lacks a function that they hook. */
#define NEED_HOOKS (BIT(KP_MEANS_RCU) | BIT(KP_MEANS_TASK_WORK) | BIT(KP_MEANS_TCP_SEND) | \
		    BIT(KP_MEANS_BACKLOG))

static const char *const names[KP_MEANS] = {
	[KP_MEANS_WORK] = "[work]",
	[KP_MEANS_KTHREAD_WORK] = "[kthread_work]",
	[KP_MEANS_TIMER] = "[timer]",
	[KP_MEANS_HRTIMER] = "[hrtimer]",
	[KP_MEANS_TASKLET] = "[tasklet]",
	[KP_MEANS_RCU] = "[rcu]",
	[KP_MEANS_TASK_WORK] = "[task_work]",
	[KP_MEANS_NAPI] = "[softirq:napi]",
	[KP_MEANS_BACKLOG] = "[softirq:backlog]",
	[KP_MEANS_TCP_SEND] = "[tcp_send]",
	[KP_MEANS_NET_TX] = "[softirq:net_tx]",
	[KP_MEANS_NET_RX] = "[softirq:net_rx]",
	[KP_MEANS_BLOCK] = "[softirq:block]",
	[KP_MEANS_IRQ_POLL] = "[softirq:irq_poll]",
	[KP_MEANS_ALL_TASKLETS] = "[softirq:tasklet]",
};

static bool attached;

static struct kp_function_place find_function(const char *name)
{
	const struct kp_entry *entry = kp_select_one(kp_control.catalog, name, "");

	if (!entry || entry->twin)
		return (struct kp_function_place){};
	return (struct kp_function_place){ entry->ip - entry->offset, entry->ip };
}

static int attach(struct kp_error *err)
{
	int ret;

	if (attached)
		return 0;
	ret = kp_control_need_catalog(err) ?: kp_means_hook(find_function, err);
	if (ret)
		return ret;
	ret = kp_means_trace(err);
	if (ret)
		kp_means_unhook();
	attached = !ret;
	return ret;
}

/* Each means is a function of the profile, with no address. A stopped profile may have freed them. */
static int add_funcs(struct kp_profile *profile)
{
	struct kp_func *func;
	int means;

	for (means = 0; means < KP_MEANS; means++) {
		func = kp_profile_get_func(profile, names[means], "", 0);
		if (!func || kp_profile_add_func(profile, func, 0))
			return -ENOMEM;
		func->exit = KP_EXIT_REGION;
		func->is_means = true;
		profile->handoffs->funcs[means] = func;
	}
	return 0;
}

static void replace_tickets(struct kp_profile *profile, struct kp_tickets *tickets)
{
	if (tickets)
		tickets->is_due = kp_means_is_due;
	mutex_lock(&profile->core->grow_lock);
	swap(profile->tickets, tickets);
	mutex_unlock(&profile->core->grow_lock);
	kp_free(tickets, sizeof(*tickets));
}

static int reserve(struct kp_profile *profile, struct kp_error *err)
{
	const char *what = "the tables of deferred work";

	if (kp_memory_check(sizeof(*profile->tickets) + (sizeof(struct kp_handoff) << KP_HANDOFF_BITS),
			    what, err))
		return -ENOMEM;
	profile->handoffs = profile->handoffs ?: kp_handoffs_create();
	replace_tickets(profile, kp_alloc(sizeof(*profile->tickets)));
	if (!profile->handoffs || !profile->tickets || add_funcs(profile))
		return kp_fail(err, -ENOMEM, "out of memory for %s", what);
	return 0;
}

static void set_following(struct kp_core *core, u8 following)
{
	const struct kp_profile *only = is_power_of_2(following) ? core->profiles[__ffs(following)] : NULL;

	core->following = following;
	core->follower = (struct kp_follower){};
	if (only)
		core->follower = (struct kp_follower){ only->tickets, only->handoffs, following, only->index };
}

static void frozen_start(void *profile)
{
	set_following(kp_control.core, kp_control.core->following | kp_profile_bit(profile));
}

static void frozen_stop(void *profile)
{
	set_following(kp_control.core, kp_control.core->following & ~kp_profile_bit(profile));
	if (!kp_control.core->following)
		kp_deferred_end_all(kp_control.core);
}

void kp_following_stop(struct kp_instance *instance)
{
	struct kp_profile *profile = instance->profile;

	/* If the engine has stopped, the profile has lost its bit and all frames are gone. */
	if (profile->tickets && kp_engine_backend())
		kp_control_rearrange(frozen_stop, profile);
	else if (profile->tickets)
		set_following(kp_control.core, 0);
	replace_tickets(profile, NULL);
	if (attached && !kp_control.core->following) {
		kp_means_untrace();
		kp_means_unhook();
		attached = false;
	}
}

int kp_following_apply(struct kp_instance *instance, struct kp_error *err)
{
	struct kp_profile *profile = instance->profile;
	unsigned long lacking;
	int means, ret = 0;

	if (instance->follow && !profile->tickets) {
		ret = reserve(profile, err) ?: attach(err);
		if (!ret)
			kp_control_rearrange(frozen_start, profile);
	}
	if (ret || !instance->follow) {
		kp_following_stop(instance);
		return ret;
	}
	lacking = NEED_HOOKS & ~kp_means_hooked;
	for_each_set_bit(means, &lacking, KP_MEANS)
		WRITE_ONCE(profile->handoffs->funcs[means]->skipped,
			   "follow cannot hook the functions that run such work on this kernel");
	return 0;
}

int kp_instance_set_follow(struct kp_instance *instance, bool on, struct kp_error *err)
{
	int ret;

	if (on == instance->follow)
		return 0;
	if (on && kp_timing_conflict(kp_instance_timing(instance), "follow=1", err))
		return -EINVAL;
	instance->follow = on;
	ret = kp_profile_is_running(instance->profile) ? kp_following_apply(instance, err) : 0;
	if (ret)
		instance->follow = false;
	return ret;
}
