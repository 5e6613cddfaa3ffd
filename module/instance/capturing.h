/* SPDX-License-Identifier: GPL-2.0 */
/* The part that the settings "split", "when" and "pair" have in an instance's plan. */
#ifndef KP_INSTANCE_CAPTURING_H
#define KP_INSTANCE_CAPTURING_H

#include "profile/capture.h"
#include "instance.h"

/* In &kp_entry.lists, after the bits of the rule lists: "pair" names the function. */
#define KP_LIST_PAIRED KP_LISTS

/**
 * struct kp_capture_list - The setting "split", "when" or "pair", if it is not empty.
 * @count: How many entries it has.
 * @at: The entries.
 * @text: The setting as it was written.
 */
struct kp_capture_list {
	u32 count;
	struct kp_capture at[KP_CAPTURES];
	char text[PAGE_SIZE];
};

/* With &kp_control.lock held, and the last while frozen. */
void kp_capturing_select(const struct kp_instance *instance, struct kp_catalog *catalog);
int kp_capturing_reserve(const struct kp_instance *instance, struct kp_error *err);
void kp_capturing_bind(struct kp_instance *instance);

#endif
