// SPDX-License-Identifier: GPL-2.0
#include <linux/completion.h>
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "instance/edit.h"
#include "kcompat/compat.h"
#include "rulefile.h"
#include "settings.h"
#include "sysfs.h"

/* The settings' attributes are at their ids, and that of "error" after them. */
static struct attribute attributes[KP_SETTINGS + 1];
static struct bin_attribute lists[KP_LISTS];
static struct kobject directory;
static DECLARE_COMPLETION(released);
static kgid_t readers;

static ssize_t show(struct kobject *kobj, struct attribute *attribute, char *buf)
{
	return kp_setting_read(kp_default_instance(), attribute - attributes, buf);
}

static ssize_t store(struct kobject *kobj, struct attribute *attribute, const char *text,
		     size_t length)
{
	size_t id = attribute - attributes;
	struct kp_error err;

	if (id == KP_SET_ERROR)
		return -EIO;
	return kp_setting_write(kp_default_instance(), id, text, length, &err) ?: length;
}

static ssize_t read_list(struct file *file, struct kobject *kobj, kp_bin_attribute *attribute,
			 char *buf, loff_t offset, size_t size)
{
	struct kp_instance *instance = kp_default_instance();
	const struct kp_rules *rules = &instance->rules[attribute - lists];
	ssize_t ret;

	if (kp_instance_lock_killable(instance))
		return -EINTR;
	kp_edit_flush(instance);
	ret = memory_read_from_buffer(buf, size, &offset, rules->text, rules->length);
	kp_instance_unlock(instance);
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
	int i, ret = 0;

	for (i = 0; i < ARRAY_SIZE(attributes) && !ret; i++) {
		sysfs_attr_init(&attributes[i]);
		attributes[i].name = i == KP_SET_ERROR ? "error" : kp_settings[i].name;
		attributes[i].mode = i == KP_SET_ERROR ? 0440 : kp_settings[i].show ? 0640 : 0200;
		ret = sysfs_create_file(&directory, &attributes[i]);
	}
	for (i = 0; i < KP_LISTS && !ret; i++) {
		sysfs_bin_attr_init(&lists[i]);
		lists[i].attr.name = kp_list_names[i];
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

/* Waits for reads and writes under way, so call it with no lock held. */
void kp_sysfs_exit(void)
{
	kobject_put(&directory);
	wait_for_completion(&released);
}
