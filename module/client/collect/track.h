/* SPDX-License-Identifier: GPL-2.0 */
/* Switches the built-in collectors. */
#ifndef KP_CLIENT_COLLECT_TRACK_H
#define KP_CLIENT_COLLECT_TRACK_H

#include <linux/types.h>

#include "profile/meter.h"

struct kp_error;
struct kp_instance;

/*
 * Has @instance track exactly the collectors in @words, or changes nothing. A collector runs
 * while any instance tracks it. Hold @instance's settings_lock, but not &kp_control.lock.
 */
int kp_track_set(struct kp_instance *instance, const char *words, struct kp_error *err);

int kp_track_check_timing(unsigned long mask, enum kp_timing timing, struct kp_error *err);

/* Writes the words of those that it tracks, with no newline. Hold its settings_lock. */
void kp_track_show(const struct kp_instance *instance, char *buf, size_t size);

/* With no lock held, before @instance is destroyed. */
void kp_track_drop(struct kp_instance *instance);

#endif
