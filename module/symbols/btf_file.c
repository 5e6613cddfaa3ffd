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

#include "kcompat/sysfs_file.h"
#include "lib/memory.h"
#include "btf.h"

static struct kp_btf *parse_file(struct file *file, const struct kp_btf *base)
{
	loff_t size = i_size_read(file_inode(file)), pos = 0;
	struct kp_btf *btf = NULL;
	ssize_t ret;
	void *data;

	if (size <= 0 || size > KP_BTF_MAX_SIZE)
		return NULL;
	data = kp_alloc(size);
	if (!data)
		return ERR_PTR(-ENOMEM);
	do {
		ret = kernel_read(file, data + pos, size - pos, &pos);
	} while (ret > 0 && pos < size);

	if (pos == size)
		btf = kp_btf_parse(data, size, base);
	else if (ret == -ENOMEM)
		btf = ERR_PTR(ret);
	kp_free(data, size);
	return btf;
}

struct kp_btf *kp_btf_open(struct module *mod, const struct kp_btf *base)
{
	char path[sizeof("kernel/btf/") + MODULE_NAME_LEN];
	struct kp_btf *btf = NULL;
	struct file *file;
	int token;

	if (!IS_ENABLED(CONFIG_DEBUG_INFO_BTF) || (mod && !base))
		return NULL;
	/* Clang can give a static function more arguments and keep its name. */
	if (IS_ENABLED(CONFIG_CC_IS_CLANG))
		return NULL;

	snprintf(path, sizeof(path), "kernel/btf/%s", mod ? mod->name : "vmlinux");
	/* See kp_sysfs_open(). */
	lockdep_off();
	token = kp_own_begin();
	file = kp_sysfs_open(path);
	if (!IS_ERR(file)) {
		btf = parse_file(file, base);
		fput(file);
	} else if (PTR_ERR(file) == -ENOMEM) {
		btf = ERR_CAST(file);
	}
	kp_own_end(token);
	lockdep_on();
	return btf;
}
