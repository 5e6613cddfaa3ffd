/* SPDX-License-Identifier: GPL-2.0 */
/* Hooks other modules as they load, and unhooks them as they unload. */
#ifndef KP_INSTANCE_NOTIFIER_H
#define KP_INSTANCE_NOTIFIER_H

int kp_notifier_init(void);
void kp_notifier_exit(void);

#endif
