/* SPDX-License-Identifier: GPL-2.0 */
/* What each proc file holds. These take the locks that they need, and leave failures in @buf. */
#ifndef KP_ABI_VIEWS_H
#define KP_ABI_VIEWS_H

#include "lib/buffer.h"

void kp_view_metrics(struct kp_buffer *buf);
void kp_view_dump(struct kp_buffer *buf);
void kp_view_preview(struct kp_buffer *buf);

#endif
