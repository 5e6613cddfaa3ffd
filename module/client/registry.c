// SPDX-License-Identifier: GPL-2.0
#include <linux/list.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/notifier.h>
#include <linux/string.h>

#include "engine/work.h"
#include "instance/clients.h"
#include "instance/instance.h"
#include "lib/memory.h"
#include "host.h"
#include "names.h"
#include "print.h"
#include "registry.h"
#include "storage.h"

/**
 * struct registration - A group that is registered.
 * @link: In the registry, oldest first.
 * @group: It lies in the client's memory, as do its texts.
 * @shown_in: The profiles whose snapshots show it.
 */
struct registration {
	struct list_head link;
	struct prof_group *group;
	u8 shown_in;
};

/**
 * struct registry - All groups.
 * @lock: Guards the rest. It is held while groups are printed, so a client
 *	cannot go meanwhile; a finished snapshot refers to no client.
 * @groups: Their &struct registration.
 * @names: The names that they take.
 */
static struct registry {
	struct mutex lock;
	struct list_head groups;
	struct kp_names names;
} registry = {
	.lock = __MUTEX_INITIALIZER(registry.lock),
	.groups = LIST_HEAD_INIT(registry.groups),
};

#define SCRATCH_METRICS(M)							\
	M(ARRAY, counters, NULL, "Scratch counter", PROF_NAME("scratch"),	\
	  PROF_NUMBERED_SLOTS("slot", PROF_SCRATCH_SLOTS), PROF_SPARSE)
PROF_STATIC_GROUP(scratch, "scratch", SCRATCH_METRICS);

/* A copy of the handle above. Clients hold this module, so never outlive it. */
struct prof_array prof_scratch __read_mostly;
EXPORT_SYMBOL_GPL(prof_scratch);

static int check_group_name(const struct prof_group *group, struct kp_error *err)
{
	struct registration *entry;

	if (!strcmp(group->name, "profiler") || !strcmp(group->name, "tree"))
		return kp_fail(err, -EEXIST, "the group name %s is reserved for the profiler",
			       group->name);
	list_for_each_entry(entry, &registry.groups, link)
		if (!strcmp(entry->group->name, group->name))
			return kp_fail(err, -EEXIST, "a group called %s is registered already",
				       group->name);
	return 0;
}

static void detach_group(struct prof_group *group)
{
	const struct prof_desc *desc;
	void *handle;

	kp_group_for_each(group, desc, handle)
		kp_storage_detach(desc, handle);
	kp_names_release(&registry.names, group);
}

static int attach_group(struct prof_group *group, struct kp_error *err)
{
	const struct prof_desc *desc;
	void *handle;
	int ret;

	ret = kp_names_claim(&registry.names, group, err);
	if (ret)
		return ret;

	kp_group_for_each(group, desc, handle) {
		ret = kp_storage_attach(group, desc, handle, err);
		if (ret) {
			detach_group(group);
			return ret;
		}
		if (kp_desc_on_tree(desc))
			kp_names_keep(&registry.names, desc);
	}
	return 0;
}

static int add_group(struct prof_group *group, u8 shown_in, struct kp_error *err)
{
	struct registration *entry;
	int ret;

	lockdep_assert_held(&registry.lock);
	ret = kp_group_check(group, err) ?: check_group_name(group, err);
	if (ret)
		return ret;

	entry = kp_alloc(sizeof(*entry));
	if (!entry)
		return kp_fail(err, -ENOMEM, "no memory for the group %s", group->name);
	ret = attach_group(group, err);
	if (ret) {
		kp_free(entry, sizeof(*entry));
		return ret;
	}
	entry->group = group;
	entry->shown_in = shown_in;
	list_add_tail(&entry->link, &registry.groups);
	return 0;
}

static void remove_group(struct registration *entry)
{
	lockdep_assert_held(&registry.lock);
	detach_group(entry->group);
	list_del(&entry->link);
	kp_free(entry, sizeof(*entry));
}

static int register_group(struct prof_group *group, u8 shown_in, struct kp_error *err)
{
	int ret, work = kp_work_begin();

	mutex_lock(&registry.lock);
	ret = add_group(group, shown_in, err);
	mutex_unlock(&registry.lock);
	kp_work_end(work);
	return ret;
}

int kp_metrics_register(struct prof_group *group, struct kp_error *err)
{
	return register_group(group, 0, err);
}

void kp_metrics_leave(struct prof_group *group, struct kp_instance *instance)
{
	const struct prof_desc *desc;
	void *handle;

	kp_group_for_each(group, desc, handle)
		if (kp_desc_on_tree(desc))
			kp_client_counter_leave(((struct prof_tree *)handle)->counter, instance);
}

int kp_metrics_join(struct prof_group *group, struct kp_instance *instance, struct kp_error *err)
{
	const struct prof_desc *desc;
	void *handle;
	int ret = 0;

	kp_group_for_each(group, desc, handle)
		if (!ret && kp_desc_on_tree(desc))
			ret = kp_client_counter_join(((struct prof_tree *)handle)->counter, instance, err);
	if (ret)
		kp_metrics_leave(group, instance);
	return ret;
}

void kp_metrics_show(struct prof_group *group, const struct kp_instance *instance, bool show)
{
	u8 bit = kp_profile_bit(instance->profile);
	struct registration *entry;

	mutex_lock(&registry.lock);
	list_for_each_entry(entry, &registry.groups, link)
		if (entry->group == group)
			entry->shown_in = show ? entry->shown_in | bit : entry->shown_in & ~bit;
	mutex_unlock(&registry.lock);
}

int prof_do_register(struct prof_group *group)
{
	struct kp_error err;
	int ret = register_group(group, U8_MAX, &err);

	if (ret)
		kp_client_refuse(&err);
	return ret;
}
EXPORT_SYMBOL_GPL(prof_do_register);

void prof_do_unregister(struct prof_group *group)
{
	struct registration *entry, *next;
	int work = kp_work_begin();

	mutex_lock(&registry.lock);
	list_for_each_entry_safe(entry, next, &registry.groups, link)
		if (entry->group == group)
			remove_group(entry);
	mutex_unlock(&registry.lock);
	kp_work_end(work);
}
EXPORT_SYMBOL_GPL(prof_do_unregister);

static void remove_groups_of(const struct module *owner)
{
	struct registration *entry, *next;
	int work = kp_work_begin();

	mutex_lock(&registry.lock);
	list_for_each_entry_safe(entry, next, &registry.groups, link)
		if (entry->group->owner == owner)
			remove_group(entry);
	mutex_unlock(&registry.lock);
	kp_work_end(work);
}

/* A client that fails to load, or forgets to unregister, must not be read again. */
static int module_event(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING)
		remove_groups_of(module);
	return NOTIFY_DONE;
}

static struct notifier_block module_notifier = { .notifier_call = module_event };

void kp_metrics_print(struct kp_metric_sink *sink, const struct kp_instance *instance)
{
	struct registration *entry;

	mutex_lock(&registry.lock);
	list_for_each_entry(entry, &registry.groups, link)
		if (entry->shown_in & kp_profile_bit(instance->profile))
			kp_group_print(entry->group, sink);
	mutex_unlock(&registry.lock);
}

int kp_metrics_init(void)
{
	struct kp_error err;
	int ret;

	ret = register_group(&scratch.__group, U8_MAX, &err);
	if (ret)
		return ret;
	prof_scratch = scratch.counters;

	ret = register_module_notifier(&module_notifier);
	if (ret)
		prof_unregister(&scratch);
	return ret;
}

void kp_metrics_exit(void)
{
	unregister_module_notifier(&module_notifier);
	remove_groups_of(THIS_MODULE);
	kp_names_destroy(&registry.names);
}
