/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Tells when one open sysfs file is closed, which sysfs itself does not. The
 * caller serialises these. Without CONFIG_FSNOTIFY nothing can be watched.
 */
#ifndef KP_KCOMPAT_CLOSEWATCH_H
#define KP_KCOMPAT_CLOSEWATCH_H

#include <linux/types.h>

struct file;

/*
 * @closed runs in the closing task before close() returns, and may sleep. It can
 * be called for any writer of that name: @which is what kp_close_key() gave.
 */
void kp_close_init(void (*closed)(const void *which));
void kp_close_exit(void);
bool kp_close_watch(struct file *file);
void kp_close_unwatch(void);
const void *kp_close_key(const struct file *file);

#endif
