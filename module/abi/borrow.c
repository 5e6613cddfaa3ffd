// SPDX-License-Identifier: GPL-2.0
#include <linux/pid.h>

#include "instance/edit.h"
#include "lib/memory.h"
#include "borrow.h"
#include "settings.h"

/**
 * struct kp_loan - The default instance's settings as they were.
 * @rules: The lists that hook functions.
 * @values: The others, by &enum kp_setting_id.
 */
struct kp_loan {
	struct kp_rules rules[KP_LIST_PREVIEW];
	char values[KP_SETTINGS][PAGE_SIZE];
};

static void free_loan(struct kp_loan *loan)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(loan->rules); i++)
		kp_rules_free(&loan->rules[i]);
	kp_free(loan, sizeof(*loan));
}

static int save(const struct kp_instance *instance, struct kp_loan *loan, struct kp_error *err)
{
	const struct kp_family *family = instance->task_filter.family;
	size_t length = 0;
	int i;

	if (instance->owner.pid)
		return kp_fail(err, -EBUSY, "%s (pid %d) has the default recording",
			       instance->owner.name, pid_vnr(instance->owner.pid));
	if (instance->enabled && kp_instance_has_rules(instance))
		return kp_fail(err, -EBUSY, "the default recording is running");
	for (i = 0; i < KP_SETTINGS; i++)
		if (kp_settings[i].show && i != KP_SET_PIDS)
			kp_settings[i].show(instance, loan->values[i], PAGE_SIZE);
	for (i = 0; family && i < family->nr_pids; i++)
		length += scnprintf(loan->values[KP_SET_PIDS] + length, PAGE_SIZE - length, "%d ",
				    pid_nr(family->pids[i]));
	for (i = 0; i < ARRAY_SIZE(loan->rules); i++)
		if (kp_rules_copy(&loan->rules[i], &instance->rules[i]))
			return kp_fail(err, -ENOMEM, "out of memory for a copy of the rules");
	return 0;
}

struct kp_loan *kp_loan_begin(struct kp_error *err)
{
	struct kp_instance *instance = kp_default_instance();
	struct kp_loan *loan = kp_alloc(sizeof(*loan));
	int ret;

	if (!loan)
		return ERR_PTR(kp_fail(err, -ENOMEM, "out of memory for a copy of the settings"));
	ret = kp_instance_lock_killable(instance);
	if (!ret) {
		kp_edit_flush(instance);
		ret = save(instance, loan, err);
		if (!ret)
			kp_instance_set_owner(instance, current);
		kp_instance_unlock(instance);
	}
	if (!ret)
		return loan;
	free_loan(loan);
	return ERR_PTR(ret);
}

/* What cannot be put back, such as a process that has exited, is cleared. The log says why. */
static void restore_setting(struct kp_instance *instance, enum kp_setting_id id, const char *value)
{
	struct kp_error err;

	if (kp_setting_write(instance, id, value, strlen(value), &err) && id != KP_SET_BACKEND)
		kp_setting_write(instance, id, "", 0, &err);
}

static void restore_all(struct kp_instance *instance, const struct kp_loan *loan)
{
	struct kp_error err;
	int i;

	restore_setting(instance, KP_SET_ENABLE, "0");
	/* These would keep "timing" from being put back. */
	if (strcmp(loan->values[KP_SET_TIMING], "all"))
		restore_setting(instance, KP_SET_PAIR, "");
	restore_setting(instance, KP_SET_ERRORS, "0");
	restore_setting(instance, KP_SET_FOLLOW, "0");
	/* The borrower's collectors could stand in the way of the owner's timing. */
	if (strcmp(loan->values[KP_SET_TIMING], "all"))
		restore_setting(instance, KP_SET_TRACK, loan->values[KP_SET_TRACK]);
	/* And the borrower's timing in the way of the owner's rules for "trace". */
	restore_setting(instance, KP_SET_TIMING, "all");
	for (i = 0; i < ARRAY_SIZE(loan->rules); i++)
		if (kp_edit_whole(instance, i, false, loan->rules[i].text, loan->rules[i].length, &err))
			kp_edit_whole(instance, i, false, "", 0, &err);
	for (i = 0; i < KP_SETTINGS; i++)
		if (kp_settings[i].show && i != KP_SET_ENABLE)
			restore_setting(instance, i, loan->values[i]);
	restore_setting(instance, KP_SET_ENABLE, loan->values[KP_SET_ENABLE]);
}

void kp_loan_end(struct kp_loan *loan, bool restore)
{
	struct kp_instance *instance = kp_default_instance();

	if (restore)
		restore_all(instance, loan);
	kp_instance_lock(instance);
	kp_instance_set_owner(instance, NULL);
	kp_instance_unlock(instance);
	free_loan(loan);
}
