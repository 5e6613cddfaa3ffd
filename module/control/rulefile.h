/* SPDX-License-Identifier: GPL-2.0 */
/* Writes to the rule lists: all that one open file writes stands or falls together. */
#ifndef PM_CONTROL_RULEFILE_H
#define PM_CONTROL_RULEFILE_H

#include "select.h"

void pm_rulefile_init(void);
void pm_rulefile_exit(void);

/* These take the session's lock, and leave the cause of a refusal in "error". */
int pm_rulefile_write(enum pm_list list, struct file *file, const char *text, loff_t offset,
		      size_t length);
int pm_rulefile_set(enum pm_list list, const char *text);
int pm_rulefile_settle(void);

/* With the lock held. */
void pm_rulefile_flush(void);
bool pm_rulefile_is_open(void);

#endif
