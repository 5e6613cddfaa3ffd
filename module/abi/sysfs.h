/* SPDX-License-Identifier: GPL-2.0 */
/* /sys/kernel/prof_metrics/, which controls the default instance. */
#ifndef KP_ABI_SYSFS_H
#define KP_ABI_SYSFS_H

#include <linux/uidgid.h>

/* Members of @gid may read the files. */
int kp_sysfs_init(kgid_t gid);
void kp_sysfs_exit(void);

#endif
