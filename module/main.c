// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/security.h>

#include "abi/params.h"
#include "abi/proc.h"
#include "abi/rulefile.h"
#include "abi/sysfs.h"
#include "client/collect/track.h"
#include "client/registry.h"
#include "engine/calibration_funcs.h"
#include "instance/lifetime.h"
#include "instance/notifier.h"
#include "instance/watch.h"
#include "kcompat/compat.h"
#include "kcompat/layouts.h"

static int __init start_control(struct kp_params *params)
{
	struct kp_error err;
	int ret;

	if (security_locked_down(LOCKDOWN_TRACEFS))
		ret = kp_fail(&err, -EPERM, "the kernel is locked down against tracing");
	else
		ret = kp_params_read(params, &err) ?:
		      kp_layouts_check((unsigned long)kp_calibration_plain, &err) ?:
		      kp_control_init(&params->limits, &err);
	if (ret)
		pr_err("%s\n", err.text);
	return ret;
}

static int __init add_files(const struct kp_params *params)
{
	int ret = kp_proc_init(params->gid, params->snapshot_bytes);

	if (ret)
		return ret;
	ret = kp_sysfs_init(params->gid);
	if (ret)
		kp_proc_exit();
	return ret;
}

static void stop_clients(void)
{
	kp_rulefile_exit();
	kp_track_drop(kp_default_instance());
	kp_metrics_exit();
}

static int __init kp_load(void)
{
	struct kp_instance *instance;
	struct kp_params params;
	struct kp_error err;
	int ret;

	ret = start_control(&params);
	if (ret)
		return ret;
	ret = kp_watch_start();
	if (ret)
		goto exit_control;
	ret = kp_notifier_init();
	if (ret)
		goto stop_watch;
	instance = kp_instance_create(NULL, &err);
	ret = PTR_ERR_OR_ZERO(instance);
	if (ret)
		goto exit_notifier;
	instance->enabled = true;
	ret = kp_metrics_init();
	if (ret)
		goto destroy_instance;
	kp_rulefile_init();
	ret = kp_params_apply(instance) ?: add_files(&params);
	if (!ret)
		return 0;

	stop_clients();
destroy_instance:
	kp_instance_destroy(instance);
exit_notifier:
	kp_notifier_exit();
stop_watch:
	kp_watch_stop();
exit_control:
	kp_control_exit();
	return ret;
}

/* The hooks stop, with the last instance, before the notifier that keeps them off freed code. */
static void __exit kp_unload(void)
{
	kp_sysfs_exit();
	kp_proc_exit();
	stop_clients();
	kp_instance_destroy(kp_default_instance());
	kp_notifier_exit();
	kp_watch_stop();
	kp_control_exit();
}

module_init(kp_load);
module_exit(kp_unload);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Exact profiler of kernel functions' time and memory");
MODULE_VERSION(KP_VERSION);
