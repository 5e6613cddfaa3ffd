/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The only way in which the module adds and removes kprobes. Each of these does what the
 * kernel's function of the like name does, and sleeps.
 */
#ifndef KP_BACKEND_KPROBES_H
#define KP_BACKEND_KPROBES_H

#include <linux/kprobes.h>

int kp_register_kprobe(struct kprobe *probe);
void kp_unregister_kprobe(struct kprobe *probe);
int kp_register_kretprobe(struct kretprobe *probe);
void kp_unregister_kretprobes(struct kretprobe **probes, int count);

#endif
