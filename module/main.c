// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/security.h>

#include "abi/params.h"
#include "abi/proc.h"
#include "abi/rulefile.h"
#include "abi/settings.h"
#include "abi/sysfs.h"
#include "client/registry.h"
#include "instance/instance.h"
#include "instance/modules.h"
#include "kcompat/compat.h"

/* The hooks stop before the notifier that keeps them off departed modules. */
static void stop_recording(void)
{
	kp_rulefile_exit();
	kp_settings_exit();
	kp_metrics_exit();
	kp_modules_exit();
	kp_session_exit();
}

static int __init start_session(struct kp_params *params)
{
	struct kp_error err;
	int ret;

	if (security_locked_down(LOCKDOWN_TRACEFS))
		ret = kp_fail(&err, -EPERM, "the kernel is locked down against tracing");
	else
		ret = kp_params_read(params, &err) ?: kp_session_init(&params->limits, &err);
	if (ret)
		pr_err("%s\n", err.text);
	return ret;
}

static int __init kp_load(void)
{
	struct kp_params params;
	int ret = start_session(&params);

	if (ret)
		return ret;
	ret = kp_modules_init();
	if (ret)
		goto exit_session;
	ret = kp_metrics_init();
	if (ret)
		goto exit_modules;
	kp_rulefile_init();

	ret = kp_params_apply() ?: kp_proc_init(params.gid, params.snapshot_bytes);
	if (!ret) {
		ret = kp_sysfs_init(params.gid);
		if (ret)
			kp_proc_exit();
	}
	if (ret)
		stop_recording();
	return ret;

exit_modules:
	kp_modules_exit();
exit_session:
	kp_session_exit();
	return ret;
}

static void __exit kp_unload(void)
{
	kp_sysfs_exit();
	kp_proc_exit();
	stop_recording();
}

module_init(kp_load);
module_exit(kp_unload);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Exact profiler of kernel functions' time and memory");
MODULE_VERSION(KP_VERSION);
