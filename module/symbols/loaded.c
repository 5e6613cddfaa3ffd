// SPDX-License-Identifier: GPL-2.0
#include <linux/kobject.h>

#include "lib/array.h"
#include "loaded.h"

/* The modules whose init has yet to end; sysfs does not know them at first. */
static KP_DECLARE_ARRAY(struct module *, coming);

bool kp_module_is_coming(const struct module *mod)
{
	struct module **each;

	kp_array_for_each(each, &coming)
		if (*each == mod)
			return true;
	return false;
}

/* A module that is not yet going has still to pass the notifier, and waits there for the lock. */
struct module *kp_module_find(const char *name)
{
	struct module *mod, **each;
	struct kobject *kobj;

	kp_array_for_each(each, &coming)
		if (!strcmp((*each)->name, name))
			return *each;
	kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	if (!kobj)
		return NULL;
	mod = container_of(kobj, struct module_kobject, kobj)->mod;
	if (mod && READ_ONCE(mod->state) == MODULE_STATE_GOING)
		mod = NULL;
	kobject_put(kobj);
	return mod;
}

/* sysfs has such a module only if it has parameters or a version, so false proves nothing. */
bool kp_module_is_built_in(const char *name)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, name);
	bool built_in = kobj && !container_of(kobj, struct module_kobject, kobj)->mod;

	kobject_put(kobj);
	return built_in;
}

int kp_module_note_coming(struct module *mod)
{
	if (kp_array_reserve(&coming, 1))
		return -ENOMEM;
	coming.at[coming.count++] = mod;
	return 0;
}

void kp_module_note_settled(struct module *mod)
{
	struct module **each;

	kp_array_for_each(each, &coming)
		if (*each == mod)
			*each = coming.at[--coming.count];
}

void kp_modules_forget(void)
{
	kp_array_free(&coming);
}
