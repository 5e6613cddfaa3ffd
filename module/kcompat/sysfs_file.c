// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/lockdep.h>
#include <linux/mount.h>
#include <linux/workqueue.h>

#include "sysfs_file.h"

static struct file *open_in_sysfs(const char *path)
{
	/* sysfs is never a module, so this takes no reference. */
	struct file_system_type *sysfs = get_fs_type("sysfs");
	struct vfsmount *mount;
	struct file *file;

	if (!sysfs)
		return ERR_PTR(-ENODEV);
	mount = vfs_kern_mount(sysfs, SB_KERNMOUNT, sysfs->name, NULL);
	if (IS_ERR(mount))
		return ERR_CAST(mount);
	file = file_open_root_mnt(mount, path, O_RDONLY, 0);
	mntput(mount);
	return file;
}

struct errand {
	struct work_struct work;
	const char *path;
	struct file *file;
};

static void run_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	lockdep_off();
	errand->file = open_in_sysfs(errand->path);
	lockdep_on();
}

/*
 * Rules can take effect when their writer's exit closes the file. By then it has
 * no namespaces, which a mount needs.
 */
struct file *kp_sysfs_open(const char *path)
{
	struct errand errand = { .path = path };

	if (!(current->flags & PF_EXITING))
		return open_in_sysfs(path);
	INIT_WORK_ONSTACK(&errand.work, run_errand);
	schedule_work(&errand.work);
	flush_work(&errand.work);
	destroy_work_on_stack(&errand.work);
	return errand.file;
}
