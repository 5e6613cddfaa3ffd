/* SPDX-License-Identifier: GPL-2.0 */
/* Reads what the kernel shows in sysfs but does not export. */
#ifndef KP_KCOMPAT_SYSFS_FILE_H
#define KP_KCOMPAT_SYSFS_FILE_H

struct file;

/*
 * Opens @path, such as "kernel/btf/vmlinux", through a mount of our own, so that it
 * matters neither whether nor where the caller has sysfs mounted. Returns an ERR_PTR()
 * on failure.
 *
 * Keep lockdep off until the file is closed. The caller is often inside a write to
 * sysfs, and all open sysfs files share a few lock classes, so lockdep would see a
 * cycle through a mutex that belongs to this open file alone.
 */
struct file *kp_sysfs_open(const char *path);

#endif
