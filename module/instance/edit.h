/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Changes a rule list. The text may come in pieces, and all of it stands or falls together:
 * whatever fails ends the edit, puts the old list back and leaves the cause in @err and in
 * the instance's "error". A rule that matches nothing fails with -ENODATA.
 */
#ifndef KP_INSTANCE_EDIT_H
#define KP_INSTANCE_EDIT_H

#include "instance.h"

/* With kp_instance_lock() held. */
int kp_edit_begin(struct kp_instance *instance, enum kp_list list, bool append,
		  struct kp_error *err);
void kp_edit_hold_catalog(struct kp_instance *instance);
int kp_edit_take(struct kp_instance *instance, const char *text, size_t length, bool last,
		 struct kp_error *err);
int kp_edit_apply(struct kp_instance *instance, struct kp_error *err);
void kp_edit_flush(struct kp_instance *instance);
int kp_edit_finish(struct kp_instance *instance, struct kp_error *err);
void kp_edit_end(struct kp_instance *instance);

/* These take that lock, and return -EINTR if the task is killed meanwhile. */
int kp_edit_settle(struct kp_instance *instance);
int kp_edit_whole(struct kp_instance *instance, enum kp_list list, bool append, const char *text,
		  size_t length, struct kp_error *err);

#endif
