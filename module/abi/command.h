/* SPDX-License-Identifier: GPL-2.0 */
/* /proc/net/prof_control, as Documentation/control.rst describes it. */
#ifndef KP_ABI_COMMAND_H
#define KP_ABI_COMMAND_H

#include <linux/proc_fs.h>

/* The entry's data must be the &struct kp_quota of snapshots. */
extern const struct proc_ops kp_command_ops;

#endif
