/* SPDX-License-Identifier: GPL-2.0 */
/* Begins to watch tasks (see sleeper.h), and hands their sleeps to traces and slow calls. */
#ifndef KP_PROFILE_SLEEPS_H
#define KP_PROFILE_SLEEPS_H

#include "core.h"

/* These are for the CPU that runs @task, with the gate taken. */
bool kp_sleeper_watch(struct kp_core *core, struct kp_task *task, u64 now);
void kp_sleeper_arrive(struct kp_core *core, struct kp_task *task);
void kp_sleeper_explain(const struct kp_sleeper *sleeper, unsigned int index, u64 entered,
			struct kp_slow_call *call);

/* Only while frozen. It is due after any change of &kp_core.watching or &kp_core.locking. */
void kp_sleepers_adjust(struct kp_core *core, u64 now);

#endif
