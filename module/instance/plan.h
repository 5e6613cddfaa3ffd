/* SPDX-License-Identifier: GPL-2.0 */
/* Works out from an instance's rules, and the clients' regions, what it is to record. */
#ifndef KP_INSTANCE_PLAN_H
#define KP_INSTANCE_PLAN_H

#include "lib/array.h"
#include "instance.h"

/**
 * struct kp_wish - What is to become of one function of the profile.
 * @entry: Its entry in the catalog if it is @wanted; NULL for a region.
 * @skipped: Why the rules select it in vain, or NULL.
 * @wanted: It is to be recorded.
 * @under: It is to have that mark.
 * @traced: Likewise.
 */
struct kp_wish {
	struct kp_entry *entry;
	const char *skipped;
	bool wanted;
	bool under;
	bool traced;
};

/*
 * A plan.
 * @instance: Whose it is.
 * @wishes: For every function of the profile, by id.
 * @functions: How many functions are wanted.
 * @regions: How many regions and modules' exit functions are.
 * @hooks: How many functions all instances together will then want.
 * @moved: Some function has nodes under an old address or exit.
 */
struct kp_plan {
	struct kp_instance *instance;
	KP_DECLARE_ARRAY(struct kp_wish, wishes);
	u32 functions;
	u32 regions;
	u32 hooks;
	bool moved;
};

/* With &kp_control.lock held. Free @plan->wishes, and see to @plan->moved, even if it fails. */
int kp_plan_make(struct kp_plan *plan, struct kp_error *err);

/* Gives @plan a wish for each function that the profile's table has now. */
int kp_plan_cover_all(struct kp_plan *plan);

/* Any of them may make a first call, and then needs a frame stack. */
u32 kp_count_threads(void);

#endif
