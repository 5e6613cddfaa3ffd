// SPDX-License-Identifier: GPL-2.0
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "instance/edit.h"
#include "params.h"
#include "settings.h"

static char *settings[KP_SETTINGS], *lists[KP_LISTS];

/* As "charp", without its limit of 1,024 bytes. */
static int set_text(const char *value, const struct kernel_param *param)
{
	char **text = param->arg;

	kfree(*text);
	*text = kstrdup(value, GFP_KERNEL);
	return *text ? 0 : -ENOMEM;
}

static void free_text(void *text)
{
	kfree(*(char **)text);
}

static const struct kernel_param_ops text_ops = { .set = set_text, .free = free_text };

/* These are not shown under /sys/module, where they would go stale. */
#define TEXT_PARAM(name, place, help) \
	module_param_cb(name, &text_ops, &(place), 0); MODULE_PARM_DESC(name, help)

TEXT_PARAM(filter, lists[KP_LIST_FILTER], "Rules for what to hook, separated by commas");
TEXT_PARAM(under, lists[KP_LIST_UNDER], "Record only inside these functions");
TEXT_PARAM(trace, lists[KP_LIST_TRACE], "Keep the callees, in order, of these functions' calls");
TEXT_PARAM(enable, settings[KP_SET_ENABLE], "0 to load without hooking yet (default 1)");
TEXT_PARAM(reset, settings[KP_SET_RESET], "1 to clear the profile");
TEXT_PARAM(pids, settings[KP_SET_PIDS], "Record only these processes and their later children");
TEXT_PARAM(cgroup, settings[KP_SET_CGROUP], "Record only this cgroup and those below it");
TEXT_PARAM(slow_ns, settings[KP_SET_SLOW_NS], "Keep the details of calls slower than this");
TEXT_PARAM(timing, settings[KP_SET_TIMING], "Time all calls, rotate among them, or only count (off)");
TEXT_PARAM(track, settings[KP_SET_TRACK], "Collectors: any of net,locks,wakeups,slab,pages,vmalloc,percpu");
TEXT_PARAM(errors, settings[KP_SET_ERRORS], "1 to count errors, and where each began");
TEXT_PARAM(follow, settings[KP_SET_FOLLOW], "1 to record the work that recorded calls defer");
TEXT_PARAM(split, settings[KP_SET_SPLIT], "Keep functions' figures apart by value, as kprof writes it");
TEXT_PARAM(pair, settings[KP_SET_PAIR], "Count references by pairs of functions, as kprof writes it");
TEXT_PARAM(when, settings[KP_SET_WHEN], "Record only inside matching calls, as kprof writes it");
TEXT_PARAM(backend, settings[KP_SET_BACKEND], "auto, ftrace, fprobe or kretprobe");

#define NUMBER_PARAM(name, initial, help) \
	static uint name = initial; module_param(name, uint, 0444); \
	MODULE_PARM_DESC(name, help " (default " #initial ")")

NUMBER_PARAM(gid, 0, "The group that may read profiles and settings");
NUMBER_PARAM(max_depth, 128, "Hooked calls that one task can have open");
NUMBER_PARAM(max_tasks, 131072, "Live tasks that can have made a hooked call");
NUMBER_PARAM(max_nodes, 262144, "Paths in the call tree");
NUMBER_PARAM(max_sites, 262144, "Pairs of a tree counter and a path");
NUMBER_PARAM(max_resources, 2097152, "Live tracked resources");
NUMBER_PARAM(max_trace_mb, 32, "MiB for the traces of one recording");
NUMBER_PARAM(max_snapshot_mb, 512, "MiB that all open snapshots together may hold");

int kp_params_read(struct kp_params *params, struct kp_error *err)
{
	const struct {
		const char *name;
		uint value;
		uint most;
	} ranges[] = {
		{ "max_depth", max_depth, KP_MAX_DEPTH },
		{ "max_tasks", max_tasks, SZ_4M },
		{ "max_nodes", max_nodes, SZ_16M },
		{ "max_sites", max_sites, SZ_16M },
		{ "max_resources", max_resources, SZ_256M },
		{ "max_trace_mb", max_trace_mb, SZ_4K },
		{ "max_snapshot_mb", max_snapshot_mb, SZ_64K },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(ranges); i++)
		if (!ranges[i].value || ranges[i].value > ranges[i].most)
			return kp_fail(err, -EINVAL, "%s must be from 1 to %u, not %u",
				       ranges[i].name, ranges[i].most, ranges[i].value);
	params->gid = make_kgid(&init_user_ns, gid);
	if (!gid_valid(params->gid))
		return kp_fail(err, -EINVAL, "gid %u is not a group id", gid);
	params->limits = (struct kp_limits){
		.depth = max_depth,
		.tasks = max_tasks,
		.nodes = max_nodes,
		.sites = max_sites,
		.resources = max_resources,
		.trace_mb = max_trace_mb,
	};
	params->snapshot_bytes = (long)max_snapshot_mb << 20;
	return 0;
}

/* The filter comes last, so that its first call is recorded as all the rest say. */
int kp_params_apply(struct kp_instance *instance)
{
	struct kp_error err;
	int id, ret = 0;

	for (id = 0; id < KP_SETTINGS && !ret; id++)
		if (settings[id])
			ret = kp_setting_write(instance, id, settings[id], strlen(settings[id]), &err);
	for (id = KP_LIST_PREVIEW - 1; id >= KP_LIST_FILTER && !ret; id--)
		if (lists[id])
			ret = kp_edit_whole(instance, id, false, lists[id], strlen(lists[id]), &err);
	/* insmod would word the first three as a missing symbol, a wrong version or a second load. */
	return ret == -ENOENT || ret == -ESRCH || ret == -EEXIST || ret == -ENODATA ? -EINVAL : ret;
}
