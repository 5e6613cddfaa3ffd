/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Lends the default instance to one process at a time, and puts its settings back if that
 * process does not. All of these take the locks that they need.
 */
#ifndef KP_ABI_BORROW_H
#define KP_ABI_BORROW_H

#include "lib/error.h"

struct kp_loan;

/* Lends it to the current task. Returns ERR_PTR(-EBUSY) if it is recording or lent already. */
struct kp_loan *kp_loan_begin(struct kp_error *err);

/* With @restore, call it from a kernel thread: the saved pids are those of the initial namespace. */
void kp_loan_end(struct kp_loan *loan, bool restore);

#endif
