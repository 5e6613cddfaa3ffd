// SPDX-License-Identifier: GPL-2.0
#include "profile/trail.h"
#include "apply.h"
#include "timing.h"
#include "values.h"

static void frozen_set_errors(void *data)
{
	const struct kp_instance *instance = data;
	struct kp_core *core = instance->profile->core;
	u8 bit = kp_profile_bit(instance->profile);

	core->checking = instance->errors ? core->checking | bit : core->checking & ~bit;
}

static int reserve_trails(struct kp_profile *profile, struct kp_error *err)
{
	if (profile->trails)
		return 0;
	if (kp_memory_check(sizeof(*profile->trails), "the table of errors", err))
		return -ENOMEM;
	/* A snapshot must see it zeroed. */
	smp_store_release(&profile->trails, kp_alloc(sizeof(*profile->trails)));
	return profile->trails ? 0 : kp_fail(err, -ENOMEM, "out of memory for the table of errors");
}

int kp_instance_set_errors(struct kp_instance *instance, bool on, struct kp_error *err)
{
	int ret;

	if (on == instance->errors)
		return 0;
	if (on && kp_timing_conflict(kp_instance_timing(instance), "errors=1", err))
		return -EINVAL;
	instance->errors = on;
	/* The plan finds out what each function returns, which must be known first. */
	ret = on ? reserve_trails(instance->profile, err) ?: kp_instance_apply(instance, err) : 0;
	if (ret) {
		instance->errors = false;
		kp_instance_revert(instance);
		return ret;
	}
	kp_control_rearrange(frozen_set_errors, instance);
	return 0;
}

/* Registers mean nothing unless the name stands for just one function. */
static int check_function(const struct kp_capture *capture, struct kp_error *err)
{
	const struct kp_entry *entry = kp_select_one(kp_control.catalog, capture->function,
						     capture->module);

	if (!entry)
		return kp_fail(err, -ENODATA, "%s has no function %s that can be hooked",
			       *capture->module ? capture->module : "the kernel", capture->function);
	if (entry->twin)
		return kp_fail(err, -EINVAL, "several functions are called %s", capture->function);
	return 0;
}

/* Takes *@list, which is NULL for an empty one, and leaves there the one to free. */
int kp_instance_set_captures(struct kp_instance *instance, enum kp_capture_kind kind,
			     struct kp_capture_list **list, struct kp_error *err)
{
	int ret = *list ? kp_control_need_catalog(err) : 0;
	u32 i;

	for (i = 0; *list && i < (*list)->count && !ret; i++)
		ret = check_function(&(*list)->at[i], err);
	if (ret || (!*list && !instance->captures[kind]))
		return ret;
	swap(instance->captures[kind], *list);
	instance->captures_changed = true;
	ret = kp_instance_apply(instance, err);
	if (ret) {
		swap(instance->captures[kind], *list);
		instance->captures_changed = true;
		kp_instance_revert(instance);
	}
	return ret;
}
