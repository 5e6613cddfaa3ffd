// SPDX-License-Identifier: GPL-2.0
#include <linux/fs.h>
#include <linux/fsnotify_backend.h>

#include "lib/memory.h"
#include "closewatch.h"

const void *kp_close_key(const struct file *file)
{
	return &file->f_path;
}

#ifdef CONFIG_FSNOTIFY

static void (*on_close)(const void *which);
static struct fsnotify_group *group;
static struct fsnotify_mark *watched;

static int handle_event(struct fsnotify_group *unused, u32 mask, const void *data, int data_type,
			struct inode *dir, const struct qstr *name, u32 cookie,
			struct fsnotify_iter_info *iter)
{
	if (mask & FS_CLOSE_WRITE)
		on_close(fsnotify_data_path(data, data_type));
	return 0;
}

static void free_mark(struct fsnotify_mark *mark)
{
	kp_free(mark, sizeof(*mark));
}

static const struct fsnotify_ops ops = { .handle_event = handle_event, .free_mark = free_mark };

void kp_close_init(void (*closed)(const void *which))
{
	on_close = closed;
	group = fsnotify_alloc_group(&ops, 0);
}

/* Waits for @closed, so hold none of the locks that it takes. */
void kp_close_exit(void)
{
	if (IS_ERR(group))
		return;
	fsnotify_wait_marks_destroyed();
	fsnotify_put_group(group);
}

bool kp_close_watch(struct file *file)
{
	struct fsnotify_mark *mark = IS_ERR(group) ? NULL : kp_alloc(sizeof(*mark));

	if (!mark)
		return false;
	fsnotify_init_mark(mark, group);
	mark->mask = FS_CLOSE_WRITE;
	if (fsnotify_add_inode_mark(mark, file_inode(file), 0)) {
		fsnotify_put_mark(mark);
		return false;
	}
	watched = mark;
	return true;
}

void kp_close_unwatch(void)
{
	if (!watched)
		return;
	fsnotify_destroy_mark(watched, group);
	fsnotify_put_mark(watched);
	watched = NULL;
}

#else

void kp_close_init(void (*closed)(const void *which))
{
}

void kp_close_exit(void)
{
}

bool kp_close_watch(struct file *file)
{
	return false;
}

void kp_close_unwatch(void)
{
}

#endif
