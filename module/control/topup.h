/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that keeps the pools filled. It polls, as hooks can wake nobody. */
#ifndef PM_CONTROL_TOPUP_H
#define PM_CONTROL_TOPUP_H

struct pm_recording;
struct work_struct;

/* Queues @watch when the recording has a fault, or its clock needs a look. */
int pm_topup_start(struct pm_recording *rec, struct work_struct *watch);
void pm_topup_stop(void);

/* It rests while nothing is hooked and no client counts outside hooked calls. */
void pm_topup_wake(void);

#endif
