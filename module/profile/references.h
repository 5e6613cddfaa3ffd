/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Counted references, in the table of live resources. Unlike memory, one object can be held
 * many times and from many places. It has a &struct kp_resource for each site that holds it,
 * whose size is the number of that site's references. So a site's live count is of objects.
 */
#ifndef KP_PROFILE_REFERENCES_H
#define KP_PROFILE_REFERENCES_H

#include "profile.h"

/**
 * struct kp_put - A call that gives a reference back.
 * @counter: The resource.
 * @key: The object.
 * @func: The releasing function.
 * @caller: The frame of the recorded call that it is made in, or NULL.
 * @exit: The module's exit function that it is made in, which has no frame; or NULL.
 * @recorded: It is made by code that the profile records.
 */
struct kp_put {
	const struct kp_counter *counter;
	unsigned long key;
	const struct kp_func *func;
	struct kp_frame *caller;
	const struct kp_func *exit;
	bool recorded;
};

/* In a hook, on the CPU of @share. With no @site, the reference is counted as lost. */
void kp_reference_get(struct kp_resources *resources, struct kp_share *share, struct kp_site *site,
		      unsigned long key, u64 now);
void kp_reference_put(struct kp_resources *resources, struct kp_share *share,
		      const struct kp_put *put);

/* Only while frozen, with &kp_core.grow_lock held. */
void kp_references_forget(struct kp_profile *profile, const struct kp_counter *counter);

#endif
