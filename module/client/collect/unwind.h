/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the return addresses of the running code, quickly enough to do so for each allocation. */
#ifndef KP_CLIENT_COLLECT_UNWIND_H
#define KP_CLIENT_COLLECT_UNWIND_H

#include <linux/types.h>

/*
 * Calls @visit for each return address from the innermost on, until that returns true or the
 * unwinder can go no further. Where another tracer has swapped one, @visit may get the tracer's
 * address before the real one.
 */
void kp_unwind(bool (*visit)(void *arg, unsigned long address), void *arg);

#endif
