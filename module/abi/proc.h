/* SPDX-License-Identifier: GPL-2.0 */
/* The files in /proc/net. */
#ifndef KP_ABI_PROC_H
#define KP_ABI_PROC_H

#include <linux/uidgid.h>

/* Members of @gid may read them. All open ones together hold at most @max_bytes. */
int kp_proc_init(kgid_t gid, long max_bytes);
void kp_proc_exit(void);

#endif
