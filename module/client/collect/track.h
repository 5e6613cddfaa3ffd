/* SPDX-License-Identifier: GPL-2.0 */
/* Switches the built-in collectors. */
#ifndef KP_CLIENT_COLLECT_TRACK_H
#define KP_CLIENT_COLLECT_TRACK_H

#include <linux/types.h>

struct kp_error;

/*
 * Runs exactly the collectors in @words, or changes nothing. "" stops all and
 * cannot fail. Call it without the session's lock.
 */
int kp_track_set(const char *words, struct kp_error *err);

/* Writes the words of those that run, with no newline. Takes no lock. */
void kp_track_show(char *buf, size_t size);

#endif
