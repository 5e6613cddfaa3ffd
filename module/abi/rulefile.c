// SPDX-License-Identifier: GPL-2.0
/*
 * sysfs delivers a long list in many writes, and bash's printf a line at a time.
 * Each write is checked at once. But changing the hooks walks all of ftrace's
 * records, so only the first few writes do that themselves: the rest take effect
 * when the file is closed, or when the writer pauses.
 *
 * sysfs has no open or release, so three stand-ins keep those promises: a tag tells
 * one open file from the next, fsnotify reports the close, and a timer the pause.
 * prof_control needs none of them.
 */
#include "instance/edit.h"
#include "kcompat/closewatch.h"
#include "kcompat/file_tag.h"
#include "rulefile.h"

#define EAGER_WRITES	4
#define PAUSE_MS	100

/* A file's tag is KP_NO_TAG, TAG_REFUSED, or tag_of() its edit with perhaps TAG_CARRY. */
#define TAG_REFUSED	(KP_NO_TAG - 1)
#define TAG_CARRY	1	/* a rule of that file's is unfinished */

/**
 * struct writer - The latest file that was written. Under the default instance's locks.
 * @serial: That of its edit.
 * @key: Its kp_close_key().
 * @watched: Its close will be seen.
 */
static struct writer {
	u64 serial;
	const void *key;
	bool watched;
} writer;

static loff_t tag_of(const struct kp_edit *edit)
{
	return edit->serial * 2;
}

static void on_pause(struct work_struct *work)
{
	kp_edit_settle(kp_default_instance());
}

static DECLARE_DELAYED_WORK(pause_work, on_pause);

/* Finds the file's edit, or begins one. */
static int join(struct kp_instance *instance, enum kp_list list, struct file *file, loff_t offset,
		struct kp_error *err)
{
	bool replace = !(file->f_flags & O_APPEND) && !offset;
	loff_t tag = *kp_file_tag(file);
	int ret;

	if (tag == TAG_REFUSED)
		return -EINVAL;
	if (tag != KP_NO_TAG && !replace) {
		/* If its edit has ended, its rules were refused while it paused. */
		if (tag_of(&instance->edit) == (tag & ~TAG_CARRY))
			return instance->edit.open ? 0 : -EINVAL;
		if (tag & TAG_CARRY) {
			kp_fail(err, 0, "another writer changed the rules in the middle of one");
			kp_instance_refuse(instance, err);
			return -EBUSY;
		}
	}
	kp_close_unwatch();
	ret = kp_edit_begin(instance, list, !replace, err);
	if (ret)
		return ret;
	writer = (struct writer){ instance->edit.serial, kp_close_key(file), kp_close_watch(file) };
	if (writer.watched)
		kp_edit_hold_catalog(instance);
	return 0;
}

int kp_rulefile_write(enum kp_list list, struct file *file, const char *text, loff_t offset,
		      size_t length)
{
	struct kp_instance *instance = kp_default_instance();
	const struct kp_edit *edit = &instance->edit;
	bool full_page = length == PAGE_SIZE;
	struct kp_error err;
	int ret;

	if (kp_instance_lock_killable(instance))
		return -EINTR;
	ret = join(instance, list, file, offset, &err) ?:
	      kp_edit_take(instance, text, length, !full_page, &err);
	if (!ret && edit->pending) {
		if (writer.watched && (full_page || edit->applied >= EAGER_WRITES))
			mod_delayed_work(system_long_wq, &pause_work, msecs_to_jiffies(PAUSE_MS));
		else
			ret = kp_edit_apply(instance, &err);
	}
	*kp_file_tag(file) = ret ? TAG_REFUSED : tag_of(edit) | (full_page ? TAG_CARRY : 0);
	kp_instance_unlock(instance);
	/* As set_ftrace_filter does for a rule that matches nothing. */
	return ret == -ENODATA ? -EINVAL : ret;
}

static void on_close(const void *key)
{
	struct kp_instance *instance = kp_default_instance();
	struct kp_error err;

	kp_instance_lock(instance);
	if (writer.key == key) {
		if (instance->edit.open && instance->edit.serial == writer.serial)
			kp_edit_finish(instance, &err);
		kp_close_unwatch();
	}
	kp_instance_unlock(instance);
}

void kp_rulefile_init(void)
{
	kp_close_init(on_close);
}

/* After the sysfs files have gone. */
void kp_rulefile_exit(void)
{
	struct kp_instance *instance = kp_default_instance();

	kp_instance_lock(instance);
	kp_edit_end(instance);
	kp_close_unwatch();
	kp_instance_unlock(instance);
	cancel_delayed_work_sync(&pause_work);
	kp_close_exit();
}
