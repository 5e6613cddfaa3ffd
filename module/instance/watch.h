/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the refill thread, and attends to faults, to a clock that goes bad and to suspend. */
#ifndef KP_INSTANCE_WATCH_H
#define KP_INSTANCE_WATCH_H

int kp_watch_start(void);
void kp_watch_stop(void);

#endif
