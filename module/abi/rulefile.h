/* SPDX-License-Identifier: GPL-2.0 */
/* Writes to the rule lists in sysfs: all that one open file writes is one edit. */
#ifndef KP_ABI_RULEFILE_H
#define KP_ABI_RULEFILE_H

#include "symbols/select.h"

void kp_rulefile_init(void);
void kp_rulefile_exit(void);

/* Takes the locks, and leaves the cause of a refusal in "error". */
int kp_rulefile_write(enum kp_list list, struct file *file, const char *text, loff_t offset,
		      size_t length);

#endif
