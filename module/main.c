// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/security.h>

#include "compat.h"
#include "control/modules.h"
#include "control/params.h"
#include "control/proc.h"
#include "control/rulefile.h"
#include "control/session.h"
#include "control/settings.h"
#include "control/sysfs.h"
#include "metrics/registry.h"

/* The hooks stop before the notifier that keeps them off departed modules. */
static void stop_recording(void)
{
	pm_rulefile_exit();
	pm_settings_exit();
	pm_metrics_exit();
	pm_modules_exit();
	pm_session_exit();
}

static int __init start_session(struct pm_params *params)
{
	struct pm_error err;
	int ret;

	if (security_locked_down(LOCKDOWN_TRACEFS))
		ret = pm_fail(&err, -EPERM, "the kernel is locked down against tracing");
	else
		ret = pm_params_read(params, &err) ?: pm_session_init(&params->limits, &err);
	if (ret)
		pr_err("%s\n", err.text);
	return ret;
}

static int __init pm_load(void)
{
	struct pm_params params;
	int ret = start_session(&params);

	if (ret)
		return ret;
	ret = pm_modules_init();
	if (ret)
		goto exit_session;
	ret = pm_metrics_init();
	if (ret)
		goto exit_modules;
	pm_rulefile_init();

	ret = pm_params_apply() ?: pm_proc_init(params.gid, params.snapshot_bytes);
	if (!ret) {
		ret = pm_sysfs_init(params.gid);
		if (ret)
			pm_proc_exit();
	}
	if (ret)
		stop_recording();
	return ret;

exit_modules:
	pm_modules_exit();
exit_session:
	pm_session_exit();
	return ret;
}

static void __exit pm_unload(void)
{
	pm_sysfs_exit();
	pm_proc_exit();
	stop_recording();
}

module_init(pm_load);
module_exit(pm_unload);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Exact profiler of kernel functions' time and memory");
MODULE_VERSION(PM_VERSION);
