// SPDX-License-Identifier: GPL-2.0
/* One recording, driven in the steps that module/instance/ takes, and read by snapshot. */
#include "live.h"

#include "abi/snapshot.h"
#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/ips.h"
#include "engine/timing.h"
#include "engine/work.h"
#include "profile/bodies.h"
#include "profile/manage.h"
#include "profile/refill.h"
#include "profile/reset.h"
#include "profile/tidy.h"

static struct kp_core *core;
static struct kp_profile *profile;
static struct kp_target *targets;
static size_t nr_targets;
static struct kp_error error;

static int explain(int code)
{
	if (code)
		pr_err("error %d: %s\n", code, error.text);
	return code;
}

static void print_costs(const struct kp_costs *costs)
{
	live_print("cost call %llu\n", live_ns(1000 * kp_call_cost(costs, KP_EXIT_CALL)));
	live_print("cost inner %llu\n", live_ns(1000 * costs->call[KP_EXIT_CALL].inner));
	live_print("cost counted %llu\n", live_ns(1000 * costs->counted / 256));
}

int live_recording_init(const struct live_func *funcs, size_t count)
{
	static const struct kp_limits limits = { .depth = 128, .tasks = 131072, .nodes = 262144 };
	struct kp_func *func;
	u64 start;
	size_t i;
	int ret;

	kp_clock_init();
	core = kp_core_create(&limits, 1, &machine.online, kp_clock.khz);
	profile = core && !kp_engine_init(core) ? kp_profile_create(core, 0) : NULL;
	targets = kp_alloc((count + KP_CALIBRATION_FUNCS) * sizeof(*targets));
	if (!profile || !targets)
		return -ENOMEM;
	for (i = 0; i < count; i++) {
		func = kp_profile_get_func(profile, funcs[i].name, "", i);
		if (!func)
			return -ENOMEM;
		func->exit = funcs[i].exit;
		func->size = funcs[i].size;
		if (kp_profile_add_func(profile, func, funcs[i].ip))
			return -ENOMEM;
	}
	kp_profile_index_bodies(profile);
	ret = kp_profile_expect(profile, count, 1);
	start = live_clock();
	ret = ret ?: kp_engine_start(&live_backend, &error);
	live_print("cost start %llu\n", 1000 * live_ns(live_clock() - start));
	print_costs(&core->costs);
	return explain(ret ?: kp_ips_reserve(count));
}

static bool matches(const struct live_filter *filter, unsigned long ip)
{
	u32 i;

	for (i = 0; i < filter->count; i++)
		if (filter->ips[i] == ip)
			return true;
	return !filter->count;
}

/* As kp_control_rearrange(). A NULL @filter stops the profile. */
static void frozen_select(void *filter)
{
	struct kp_func *func;
	size_t i;

	if (core->running)
		kp_core_retire_shards(core);
	nr_targets = 0;
	kp_funcs_for_each(func, i, &profile->funcs) {
		bool wanted = filter && matches(filter, func->ip);

		if (wanted != func->selected)
			kp_ips_set(func->ip, profile->index, wanted, false);
		func->selected = wanted;
		func->hooked = wanted;
		if (wanted)
			targets[nr_targets++] = (struct kp_target){ func->ip, func->ip, func->name };
	}
	if (nr_targets)
		kp_profile_start(profile, false);
	else if (core->running)
		kp_profile_stop(profile);
}

static void frozen_reset_part(void *unused, u32 id)
{
	kp_reset_part(profile, id, kp_clock_now());
}

static void frozen_reset_rest(void *unused)
{
	kp_reset_rest(profile);
}

static void freeze(void (*once)(void *arg), void (*each)(void *arg, u32 cpu), const void *arg)
{
	mutex_lock(&core->grow_lock);
	kp_freeze(once, each, (void *)arg);
	mutex_unlock(&core->grow_lock);
}

static int set_timing(const char *timing)
{
	static const char *const names[] = {
		[KP_TIMING_ALL] = "all", [KP_TIMING_ROTATE] = "rotate", [KP_TIMING_OFF] = "off",
	};
	int index = match_string(names, ARRAY_SIZE(names), timing);

	return index < 0 ? index : kp_timing_set(profile, index, &error);
}

/* Leaves an empty profile that selects what @filter has. */
int live_recording_start(const char *timing, const struct live_filter *filter)
{
	int ret;

	freeze(frozen_select, NULL, NULL);
	ret = set_timing(timing) ?: kp_profile_expect(profile, filter->count ?: profile->funcs.count, 1);
	if (ret)
		return explain(ret);
	freeze(frozen_select, NULL, filter);
	freeze(frozen_reset_rest, frozen_reset_part, NULL);
	kp_reset_finish(profile);
	kp_core_tidy(core);
	return nr_targets ? min(kp_core_refill(core), 0) : -ENOENT;
}

int live_recording_hook(void)
{
	live_loads_trace_softirqs(true);
	return explain(kp_engine_hook(targets, nr_targets, &error));
}

void live_recording_refill(void)
{
	int work = kp_work_begin();

	WARN_ON_ONCE(kp_core_refill(core) < 0);
	kp_work_end(work);
}

static void print_func(const struct kp_func_view *view)
{
	if (view->sums.calls)
		live_print("function %lu %llu %llu %lld %lld %lld %lld\n", view->func->ip,
			   view->sums.calls, view->untimed, view->sums.total,
			   view->sums.total_below, view->sums.total_above, view->sums.self);
}

static void print_node(const struct kp_node_view *view)
{
	const struct kp_node *root = view->node;
	unsigned int depth = 1;

	for (; root->parent->func; root = root->parent)
		depth++;
	if (view->sums.calls)
		live_print("path %lu %lu %u %llu %lld\n", view->node->func->ip, root->func->ip, depth,
			   view->sums.calls, view->sums.self);
}

/* Unhooks, and prints the figures. */
int live_recording_finish(void)
{
	const struct kp_func_view *func;
	const struct kp_node_view *node;
	struct kp_floors floors = {};
	struct kp_snapshot *snap;
	int why, ret = 0;

	live_backend.stop();
	live_loads_trace_softirqs(false);
	snap = kp_snapshot_take(profile, &floors, 0, kp_clock_now());
	if (!snap)
		return -ENOMEM;
	kp_array_for_each(func, &snap->funcs)
		print_func(func);
	kp_array_for_each(node, &snap->nodes)
		print_node(node);
	for (why = 0; why < KP_CALL_LOSSES; why++)
		if (snap->counts.lost[why])
			ret = kp_fail(&error, -EIO, "%llu calls were lost for reason %d",
				      snap->counts.lost[why], why);
	if (core->fault)
		ret = kp_fail(&error, -EIO, "%s", core->fault);
	kp_snapshot_free(snap);
	kp_floors_empty(&floors);
	return explain(ret);
}
