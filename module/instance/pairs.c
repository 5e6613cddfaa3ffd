// SPDX-License-Identifier: GPL-2.0
#include "profile/references.h"
#include "profile/refill.h"
#include "pairs.h"
#include "refiller.h"
#include "timing.h"
#include "values.h"

static int feed(struct kp_profile *profile, struct kp_capture *end, struct kp_error *err)
{
	struct kp_core *core = profile->core;
	struct kp_counter *counter;

	mutex_lock(&core->grow_lock);
	counter = kp_counters_get(&core->counters, end->resource, "refs",
				  "References that a pair of functions counts", KP_COUNTER_RESOURCE, err);
	mutex_unlock(&core->grow_lock);
	if (IS_ERR(counter))
		return PTR_ERR(counter);
	counter->hooked_only = true;
	end->counter = counter;
	return kp_profile_feed(profile, counter, err);
}

static bool uses(const struct kp_capture_list *list, const struct kp_counter *counter)
{
	u32 i;

	for (i = 0; list && i < list->count; i++)
		if (list->at[i].counter == counter)
			return true;
	return false;
}

struct forgetting {
	struct kp_profile *profile;
	const struct kp_counter *counter;
};

static void frozen_forget(void *data)
{
	const struct forgetting *request = data;

	kp_references_forget(request->profile, request->counter);
}

/* Drops the references of the resources that only @old has, since no put will be seen any more. */
static void retire(struct kp_instance *instance, const struct kp_capture_list *old)
{
	struct kp_profile *profile = instance->profile;
	struct kp_counter *counter;
	u32 i;

	for (i = 0; old && i < old->count; i++) {
		counter = old->at[i].counter;
		if (!counter || !(counter->feeds & kp_profile_bit(profile)) ||
		    uses(instance->captures[KP_CAPTURE_PAIR], counter))
			continue;
		kp_control_rearrange(frozen_forget, &(struct forgetting){ profile, counter });
		kp_profile_unfeed(profile, counter);
		kp_control_tidy_soon();
	}
}

int kp_instance_set_pairs(struct kp_instance *instance, struct kp_capture_list **list,
			  struct kp_error *err)
{
	int ret = *list ? kp_timing_conflict(kp_instance_timing(instance), "pair", err) : 0;
	u32 i;

	for (i = 0; *list && i < (*list)->count && !ret; i++)
		ret = feed(instance->profile, &(*list)->at[i], err);
	kp_refiller_wake();
	ret = ret ?: kp_instance_set_captures(instance, KP_CAPTURE_PAIR, list, err);
	retire(instance, *list);
	return ret;
}
