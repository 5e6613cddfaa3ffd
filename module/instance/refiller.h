/* SPDX-License-Identifier: GPL-2.0 */
/* The thread that keeps the pools filled. It polls, as hooks can wake nobody. */
#ifndef KP_INSTANCE_REFILLER_H
#define KP_INSTANCE_REFILLER_H

struct kp_core;
struct work_struct;

/* Queues @watch when @core has a fault, or the clock needs a look. */
int kp_refiller_start(struct kp_core *core, struct work_struct *watch);
void kp_refiller_stop(void);

/* It rests while nothing is hooked and no client counts outside hooked calls. */
void kp_refiller_wake(void);

#endif
