// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "instance/instance.h"
#include "kcompat/compat.h"
#include "rulefile.h"
#include "settings.h"
#include "sysfs.h"

/* The settings' attributes are at their ids, and that of "error" after them. */
#define ERROR_ID KP_SETTINGS

static struct attribute attributes[KP_SETTINGS + 1];
static struct bin_attribute lists[KP_LISTS];
static struct kobject directory;
static DECLARE_COMPLETION(released);
static kgid_t readers;

static void show_backends(char *buf, size_t size)
{
	const struct kp_backend *const *each;
	size_t length = scnprintf(buf, size, "auto");

	for (each = kp_backends; *each; each++)
		if (!(*each)->unusable || !(*each)->unusable())
			length += scnprintf(buf + length, size - length,
					    *each == kp_session.backend ? " [%s]" : " %s",
					    (*each)->name);
}

static ssize_t show(struct kobject *kobj, struct attribute *attribute, char *buf)
{
	size_t length, id = attribute - attributes;

	if (id != ERROR_ID && !kp_settings[id].show)
		return -EIO;
	if (kp_settings_lock_killable())
		return -EINTR;
	kp_rulefile_flush();
	buf[0] = '\0';
	if (id == ERROR_ID)
		strscpy(buf, kp_session.error.text, PAGE_SIZE - 1);
	else if (id == KP_SET_BACKEND)
		show_backends(buf, PAGE_SIZE - 1);
	else
		kp_settings[id].show(buf, PAGE_SIZE - 1);
	kp_settings_unlock();

	length = strlen(buf);
	if (length)
		buf[length++] = '\n';
	return length;
}

static ssize_t store(struct kobject *kobj, struct attribute *attribute, const char *text,
		     size_t length)
{
	size_t id = attribute - attributes;

	return id == ERROR_ID ? -EIO : kp_setting_write(id, text, length) ?: length;
}

static ssize_t read_list(struct file *file, struct kobject *kobj, kp_bin_attribute *attribute,
			 char *buf, loff_t offset, size_t size)
{
	const struct kp_rules *rules = &kp_session.rules[attribute - lists];
	ssize_t ret;

	if (kp_settings_lock_killable())
		return -EINTR;
	kp_rulefile_flush();
	ret = memory_read_from_buffer(buf, size, &offset, rules->text, rules->length);
	kp_settings_unlock();
	return ret;
}

static ssize_t write_list(struct file *file, struct kobject *kobj, kp_bin_attribute *attribute,
			  char *text, loff_t offset, size_t length)
{
	return kp_rulefile_write(attribute - lists, file, text, offset, length) ?: length;
}

static void get_ownership(kp_ownership_kobject *kobj, kuid_t *uid, kgid_t *gid)
{
	*uid = GLOBAL_ROOT_UID;
	*gid = readers;
}

static void release(struct kobject *kobj)
{
	complete(&released);
}

static const struct sysfs_ops ops = { .show = show, .store = store };

static const struct kobj_type type = {
	.sysfs_ops = &ops,
	.get_ownership = get_ownership,
	.release = release,
};

static int add_files(void)
{
	static const char *const list_names[KP_LISTS] = { "filter", "under", "preview" };
	int i, ret = 0;

	for (i = 0; i < ARRAY_SIZE(attributes) && !ret; i++) {
		sysfs_attr_init(&attributes[i]);
		attributes[i].name = i == ERROR_ID ? "error" : kp_settings[i].name;
		attributes[i].mode = i == ERROR_ID ? 0440 : kp_settings[i].show ? 0640 : 0200;
		ret = sysfs_create_file(&directory, &attributes[i]);
	}
	for (i = 0; i < KP_LISTS && !ret; i++) {
		sysfs_bin_attr_init(&lists[i]);
		lists[i].attr.name = list_names[i];
		lists[i].attr.mode = 0640;
		lists[i].read = read_list;
		lists[i].write = write_list;
		ret = sysfs_create_bin_file(&directory, &lists[i]);
	}
	return ret;
}

int kp_sysfs_init(kgid_t gid)
{
	int ret;

	readers = gid;
	ret = kobject_init_and_add(&directory, &type, kernel_kobj, KBUILD_MODNAME) ?: add_files();
	if (ret)
		kp_sysfs_exit();
	return ret;
}

/* Waits for reads and writes under way, so call it without the session's lock. */
void kp_sysfs_exit(void)
{
	kobject_put(&directory);
	wait_for_completion(&released);
}
