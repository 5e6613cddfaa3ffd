// SPDX-License-Identifier: GPL-2.0
/*
 * Fetches BTF from /sys/kernel/btf.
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

#include "../core/memory.h"
#include "btf.h"
#include "sysfs_file.h"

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
	char path[sizeof("kernel/btf/") + MODULE_NAME_LEN];
	struct pm_btf *btf = NULL;
	struct file *file;
	int token;

	if (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF) || (mod && !base))
		return NULL;
	/* Clang can give a static function more arguments and keep its name. */
	if (IS_ENABLED(CONFIG_CC_IS_CLANG))
		return NULL;

	snprintf(path, sizeof(path), "kernel/btf/%s", mod ? mod->name : "vmlinux");
	/* See pm_sysfs_open(). */
	lockdep_off();
	token = pm_own_begin();
	file = pm_sysfs_open(path);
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
