/* SPDX-License-Identifier: GPL-2.0 */
/* /sys/kernel/prof_metrics/ */
#ifndef PM_CONTROL_SYSFS_H
#define PM_CONTROL_SYSFS_H

#include <linux/uidgid.h>

/* Members of @gid may read the files. */
int pm_sysfs_init(kgid_t gid);
void pm_sysfs_exit(void);

#endif
