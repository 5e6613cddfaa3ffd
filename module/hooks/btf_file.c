// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches BTF from /sys/kernel/btf, through a mount of our own, so that it
 * matters neither whether nor where the caller has sysfs mounted.
 *
 * &module.btf_data is no use: it dangles from before a module's init function
 * runs until after. The copy in sysfs has also passed the kernel's checks, and
 * has been relocated onto vmlinux if it came with a distilled base.
 */
#include <linux/err.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/lockdep.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/workqueue.h>

#include "../core/memory.h"
#include "btf.h"

static struct file *open_in_sysfs(const char *object)
{
	/* sysfs is never a module, so this takes no reference. */
	struct file_system_type *sysfs = get_fs_type("sysfs");
	char path[sizeof("kernel/btf/") + MODULE_NAME_LEN];
	struct vfsmount *mount;
	struct file *file;

	if (!sysfs)
		return ERR_PTR(-ENODEV);
	mount = vfs_kern_mount(sysfs, SB_KERNMOUNT, sysfs->name, NULL);
	if (IS_ERR(mount))
		return ERR_CAST(mount);
	snprintf(path, sizeof(path), "kernel/btf/%s", object);
	file = file_open_root_mnt(mount, path, O_RDONLY, 0);
	mntput(mount);
	return file;
}

struct errand {
	struct work_struct work;
	const char *object;
	struct file *file;
};

static void run_errand(struct work_struct *work)
{
	struct errand *errand = container_of(work, struct errand, work);

	lockdep_off();
	errand->file = open_in_sysfs(errand->object);
	lockdep_on();
}

/*
 * Rules can take effect when their writer's exit closes the file. By then it has
 * no namespaces, which a mount needs.
 */
static struct file *open_btf(const char *object)
{
	struct errand errand = { .object = object };

	if (!(current->flags & PF_EXITING))
		return open_in_sysfs(object);
	INIT_WORK_ONSTACK(&errand.work, run_errand);
	schedule_work(&errand.work);
	flush_work(&errand.work);
	destroy_work_on_stack(&errand.work);
	return errand.file;
}

static struct pm_btf *parse_file(struct file *file, const struct pm_btf *base)
{
	loff_t size = i_size_read(file_inode(file)), pos = 0;
	struct pm_btf *btf = NULL;
	ssize_t ret;
	void *data;

	if (size <= 0 || size > PM_BTF_MAX_SIZE)
		return NULL;
	data = pm_alloc(size);
	if (!data)
		return ERR_PTR(-ENOMEM);
	do {
		ret = kernel_read(file, data + pos, size - pos, &pos);
	} while (ret > 0 && pos < size);

	if (pos == size)
		btf = pm_btf_parse(data, size, base);
	else if (ret == -ENOMEM)
		btf = ERR_PTR(ret);
	pm_free(data, size);
	return btf;
}

struct pm_btf *pm_btf_open(struct module *mod, const struct pm_btf *base)
{
	struct pm_btf *btf = NULL;
	struct file *file;
	int token;

	if (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF) || (mod && !base))
		return NULL;
	/* Clang can give a static function more arguments and keep its name. */
	if (IS_ENABLED(CONFIG_CC_IS_CLANG))
		return NULL;

	/*
	 * The caller is often inside a write to sysfs. All open sysfs files
	 * share a few lock classes, so lockdep would see a cycle through a
	 * mutex that belongs to this open file alone.
	 */
	lockdep_off();
	token = pm_own_begin();
	file = open_btf(mod ? mod->name : "vmlinux");
	if (!IS_ERR(file)) {
		btf = parse_file(file, base);
		fput(file);
	} else if (PTR_ERR(file) == -ENOMEM) {
		btf = ERR_CAST(file);
	}
	pm_own_end(token);
	lockdep_on();
	return btf;
}
