/* SPDX-License-Identifier: GPL-2.0 */
/* Writes to the rule lists: all that one open file writes stands or falls together. */
#ifndef KP_ABI_RULEFILE_H
#define KP_ABI_RULEFILE_H

#include "symbols/select.h"

void kp_rulefile_init(void);
void kp_rulefile_exit(void);

/* These take the session's lock, and leave the cause of a refusal in "error". */
int kp_rulefile_write(enum kp_list list, struct file *file, const char *text, loff_t offset,
		      size_t length);
int kp_rulefile_set(enum kp_list list, const char *text);
int kp_rulefile_settle(void);

/* With the lock held. */
void kp_rulefile_flush(void);
bool kp_rulefile_is_open(void);

#endif
