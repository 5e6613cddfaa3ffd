/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a task does for the profiler is left out of the profile: its calls are not
 * recorded, and the time counts as overhead in the calls that it has open. The
 * interrupts that hit it meanwhile are recorded as usual.
 */
#ifndef KP_ENGINE_WORK_H
#define KP_ENGINE_WORK_H

/* Put these around each way into the module that may sleep. They nest. */
int kp_work_begin(void);
void kp_work_end(int token);

#endif
