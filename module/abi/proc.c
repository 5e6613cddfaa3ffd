// SPDX-License-Identifier: GPL-2.0
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/proc_fs.h>
#include <net/net_namespace.h>

#include "engine/work.h"
#include "instance/instance.h"
#include "command.h"
#include "proc.h"
#include "views.h"

static struct kp_quota quota;
static struct proc_dir_entry *control_entry;

static struct file_kind {
	const char *name;
	void (*view)(struct kp_instance *instance, struct kp_buffer *buf);
	struct proc_dir_entry *entry;
} files[] = {
	{ "prof_metrics", kp_view_metrics },
	{ "prof_dump", kp_view_dump },
	{ "prof_preview", kp_view_preview },
	{ "prof_status", kp_view_status },
};

static int proc_open(struct inode *inode, struct file *file)
{
	const struct file_kind *kind = pde_data(inode);
	struct kp_buffer *buf;

	if (file->f_mode & FMODE_WRITE)
		return -EACCES;
	buf = kp_view_render(kind->view, kp_default_instance(), &quota);
	if (buf == ERR_PTR(-ENOBUFS)) {
		pr_notice_ratelimited("open snapshots would pass max_snapshot_mb: close some, or raise it\n");
		return -ENOMEM;
	}
	file->private_data = buf;
	return PTR_ERR_OR_ZERO(buf);
}

static ssize_t proc_read(struct kiocb *iocb, struct iov_iter *to)
{
	int work = kp_work_begin();
	ssize_t ret = kp_buffer_read(iocb->ki_filp->private_data, to, &iocb->ki_pos);

	kp_work_end(work);
	return ret;
}

static loff_t proc_lseek(struct file *file, loff_t offset, int whence)
{
	const struct kp_buffer *buf = file->private_data;

	return generic_file_llseek_size(file, offset, whence, MAX_LFS_FILESIZE, buf->length);
}

static int proc_release(struct inode *inode, struct file *file)
{
	int work = kp_work_begin();

	kp_buffer_destroy(file->private_data);
	kp_work_end(work);
	return 0;
}

static const struct proc_ops ops = {
	.proc_open = proc_open,
	.proc_read_iter = proc_read,
	.proc_lseek = proc_lseek,
	.proc_release = proc_release,
};

int kp_proc_init(kgid_t gid, long max_bytes)
{
	struct file_kind *kind;

	quota.limit = max_bytes;
	control_entry = proc_create_data("prof_control", 0600, init_net.proc_net, &kp_command_ops,
					 &quota);
	if (!control_entry)
		return -ENOMEM;
	for (kind = files; kind < files + ARRAY_SIZE(files); kind++) {
		kind->entry = proc_create_data(kind->name, 0440, init_net.proc_net, &ops, kind);
		if (!kind->entry) {
			kp_proc_exit();
			return -ENOMEM;
		}
		proc_set_user(kind->entry, GLOBAL_ROOT_UID, gid);
	}
	return 0;
}

/* procfs releases the files that are still open, whose reads then fail. */
void kp_proc_exit(void)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(files); i++)
		proc_remove(files[i].entry);
	proc_remove(control_entry);
}
