/* SPDX-License-Identifier: GPL-2.0 */
/* What each proc file holds. These take the locks that they need, and leave failures in @buf. */
#ifndef PM_CONTROL_VIEWS_H
#define PM_CONTROL_VIEWS_H

#include "../export/buffer.h"

void pm_view_metrics(struct pm_buffer *buf);
void pm_view_dump(struct pm_buffer *buf);
void pm_view_preview(struct pm_buffer *buf);

#endif
