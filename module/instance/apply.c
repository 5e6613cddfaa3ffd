// SPDX-License-Identifier: GPL-2.0
#include "engine/clock.h"
#include "engine/engine.h"
#include "engine/ips.h"
#include "engine/traces.h"
#include "profile/bodies.h"
#include "profile/manage.h"
#include "profile/recorder.h"
#include "profile/refill.h"
#include "apply.h"
#include "capturing.h"
#include "exits.h"
#include "following.h"
#include "hooks.h"
#include "plan.h"
#include "refiller.h"

#define for_each_wish(wish, func, i, plan)						\
	for ((i) = 0; (i) < (plan)->wishes.count && ((wish) = &(plan)->wishes.at[i]) &&	\
		      ((func) = (plan)->instance->profile->funcs.all[i]); (i)++)

static bool has_under(const struct kp_plan *plan)
{
	return plan->instance->rules[KP_LIST_UNDER].count || plan->instance->captures[KP_CAPTURE_WHEN];
}

/* Makes the table of ips say exactly what the profile selects. It needs no room for that. */
static void publish_selection(struct kp_profile *profile)
{
	const struct kp_func *func;
	size_t i;

	kp_funcs_for_each(func, i, &profile->funcs)
		if (func->ip && !kp_func_is_region(func))
			kp_ips_set(func->ip, profile->index, func->selected, func->under);
}

/* Lets the calls that the plan wants past the table of ips. */
static int publish_wishes(const struct kp_plan *plan)
{
	const struct kp_wish *wish;
	const struct kp_func *func;
	size_t i, new_ips = 0;

	for_each_wish(wish, func, i, plan)
		new_ips += wish->entry && !kp_ips_has(func->ip);
	if (kp_ips_reserve(new_ips))
		return -ENOMEM;
	for_each_wish(wish, func, i, plan)
		if (wish->entry)
			kp_ips_set(func->ip, func->index, true, wish->under || func->under);
	return 0;
}

static bool adds_or_marks_any(const struct kp_plan *plan)
{
	const struct kp_profile *profile = plan->instance->profile;
	const struct kp_wish *wish;
	const struct kp_func *func;
	size_t i;

	for_each_wish(wish, func, i, plan)
		if ((wish->wanted && !func->selected) || wish->under != func->under ||
		    wish->traced != func->traced)
			return true;
	return plan->instance->captures_changed ||
	       has_under(plan) != !!(profile->core->under & kp_profile_bit(profile));
}

static void frozen_select(void *data)
{
	const struct kp_plan *plan = data;
	const struct kp_wish *wish;
	struct kp_func *func;
	bool retraced = false, tracing = false;
	size_t i;

	for_each_wish(wish, func, i, plan) {
		func->selected |= wish->wanted;
		func->under = wish->under;
		retraced |= func->traced != wish->traced;
		tracing |= wish->traced;
		func->traced = wish->traced;
	}
	/* That ends the traces under way, which a mere change of the filter must not. */
	if (retraced)
		kp_recorder_start(plan->instance->profile, tracing);
	kp_capturing_bind(plan->instance);
	kp_profile_start(plan->instance->profile, has_under(plan));
}

static bool drops_any(const struct kp_plan *plan)
{
	const struct kp_wish *wish;
	const struct kp_func *func;
	size_t i;

	for_each_wish(wish, func, i, plan)
		if (func->selected && !wish->wanted)
			return true;
	return false;
}

static void frozen_deselect(void *data)
{
	const struct kp_plan *plan = data;
	const struct kp_wish *wish;
	struct kp_func *func;
	size_t i;

	for_each_wish(wish, func, i, plan)
		func->selected = wish->wanted;
}

static void want_nothing(const struct kp_profile *profile)
{
	struct kp_entry *entry;
	size_t i;

	if (kp_control.catalog)
		kp_catalog_for_each(entry, i, kp_control.catalog)
			entry->wanted_by &= ~kp_profile_bit(profile);
}

static int hook_wishes(const struct kp_plan *plan, struct kp_error *err)
{
	const struct kp_wish *wish;

	want_nothing(plan->instance->profile);
	kp_array_for_each(wish, &plan->wishes)
		if (wish->entry)
			wish->entry->wanted_by |= kp_profile_bit(plan->instance->profile);
	return kp_hooks_update(err);
}

/* Fills the pools and starts the engine, so that no call finds them wanting. */
static int prepare(const struct kp_plan *plan, struct kp_error *err)
{
	struct kp_profile *profile = plan->instance->profile;
	int ret = kp_clock_check_speed(plan->hooks, err);

	if (ret)
		return ret;
	kp_profile_expect_traces(profile, kp_instance_traces(plan->instance));
	/* A profile that is running already counts what the pools cannot hold. */
	if (kp_profile_expect(profile, plan->functions + plan->regions, kp_count_threads()) &&
	    !kp_profile_is_running(profile))
		return kp_fail(err, -ENOMEM, "out of memory for frame stacks and tree nodes");
	kp_refiller_wake();
	ret = kp_engine_backend() ? 0 : kp_engine_start(kp_control.backend, err);
	if (!ret && plan->functions)
		ret = kp_traces_attach(kp_select_ip(kp_control.catalog, "show_stack"),
				       kp_select_ip(kp_control.catalog, "show_regs"), err);
	if (!ret && publish_wishes(plan))
		return kp_fail(err, -ENOMEM, "out of memory for the table of hooked functions");
	return ret;
}

/* Functions are dropped last, so that they have missed no call if hooking the others fails. */
static int carry_out(struct kp_plan *plan, struct kp_error *err)
{
	struct kp_profile *profile = plan->instance->profile;
	int ret = kp_capturing_reserve(plan->instance, err) ?: prepare(plan, err);

	if (ret)
		return ret;
	kp_instance_count_missed(plan->instance, kp_profile_is_running(profile));
	if (adds_or_marks_any(plan)) {
		kp_profile_index_bodies(profile);
		kp_control_rearrange(frozen_select, plan);
	}
	ret = hook_wishes(plan, err);
	if (ret)
		return ret;
	if (drops_any(plan))
		kp_control_rearrange(frozen_deselect, plan);
	publish_selection(profile);
	return 0;
}

static void note_what_is_hooked(const struct kp_plan *plan)
{
	const struct kp_wish *wish;
	struct kp_func *func;
	bool refused;
	size_t i;

	for_each_wish(wish, func, i, plan) {
		refused = wish->entry && wish->entry->refused;
		func->partial |= func->hooked && !wish->wanted && !kp_func_is_region(func);
		WRITE_ONCE(func->hooked, wish->wanted && !refused && (wish->entry || !func->is_exit));
		WRITE_ONCE(func->skipped, refused ? kp_control.backend->refusal : wish->skipped);
	}
}

static void frozen_stop(void *profile)
{
	kp_profile_stop(profile);
}

void kp_instance_stop(struct kp_instance *instance)
{
	struct kp_profile *profile = instance->profile;
	bool was_running = kp_profile_is_running(profile);
	struct kp_error err;
	struct kp_func *func;
	size_t i;

	want_nothing(profile);
	if (!(profile->core->running & ~kp_profile_bit(profile)))
		kp_hooks_stop();
	else if (was_running)
		kp_control_rearrange(frozen_stop, profile);
	kp_instance_count_missed(instance, was_running);
	kp_following_stop(instance);
	kp_captures_unbind(profile);
	kp_funcs_for_each(func, i, &profile->funcs) {
		WRITE_ONCE(func->hooked, false);
		func->selected = false;
		func->under = false;
		func->traced = false;
	}
	publish_selection(profile);
	/* If this fails, hooks that nobody wants stay until the next change. They only cost time. */
	kp_hooks_update(&err);
	kp_profile_expect(profile, 0, 0);
	kp_control_tidy_soon();
}

static void frozen_rehash(void *tree)
{
	kp_tree_rehash(tree);
}

int kp_instance_apply(struct kp_instance *instance, struct kp_error *err)
{
	struct kp_plan plan = { .instance = instance };
	int ret;

	lockdep_assert_held(&kp_control.lock);
	if (!instance->enabled || kp_engine_backend() != kp_control.backend)
		kp_instance_stop(instance);
	if (!instance->enabled)
		return 0;

	ret = kp_plan_make(&plan, err);
	if (!ret && kp_instance_has_rules(instance) && kp_plan_exits(&plan))
		ret = kp_fail(err, -ENOMEM, "out of memory for the function table");
	/* Even if the plan failed: the next one would not notice the move. */
	if (plan.moved)
		kp_control_rearrange(frozen_rehash, &instance->profile->tree);
	if (!ret && (plan.functions || plan.regions))
		ret = carry_out(&plan, err);
	if (!ret) {
		note_what_is_hooked(&plan);
		if (!plan.functions && !plan.regions)
			kp_instance_stop(instance);
		else
			ret = kp_following_apply(instance, err);
	}
	kp_array_free(&plan.wishes);
	return ret;
}

static void halt_one(struct kp_instance *instance, const char *why)
{
	instance->enabled = false;
	kp_instance_stop(instance);
	kp_instance_note_halt(instance, why);
}

void kp_instance_revert(struct kp_instance *instance)
{
	struct kp_error err;

	if (kp_instance_apply(instance, &err))
		halt_one(instance, err.text);
}

void kp_instances_halt(const char *why)
{
	struct kp_instance *instance;

	kp_for_each_instance(instance)
		if (kp_profile_is_running(instance->profile))
			halt_one(instance, why);
}
