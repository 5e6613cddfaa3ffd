/* SPDX-License-Identifier: GPL-2.0 */
/* What each proc file holds. These take the locks that they need, and leave failures in @buf. */
#ifndef KP_ABI_VIEWS_H
#define KP_ABI_VIEWS_H

#include "lib/buffer.h"

struct kp_instance;

void kp_view_metrics(struct kp_instance *instance, struct kp_buffer *buf);
void kp_view_dump(struct kp_instance *instance, struct kp_buffer *buf);
void kp_view_preview(struct kp_instance *instance, struct kp_buffer *buf);
void kp_view_status(struct kp_instance *first, struct kp_buffer *buf);

/* Runs one of those into a new buffer, which is charged to @quota. An ERR_PTR() on failure. */
struct kp_buffer *kp_view_render(void (*view)(struct kp_instance *instance, struct kp_buffer *buf),
				 struct kp_instance *instance, struct kp_quota *quota);

#endif
