/* SPDX-License-Identifier: GPL-2.0 */
/* Switches the built-in collectors. */
#ifndef PM_COLLECT_TRACK_H
#define PM_COLLECT_TRACK_H

#include <linux/types.h>

struct pm_error;

/*
 * Runs exactly the collectors in @words, or changes nothing. "" stops all and
 * cannot fail. Call it without the session's lock.
 */
int pm_track_set(const char *words, struct pm_error *err);

/* Writes the words of those that run, with no newline. Takes no lock. */
void pm_track_show(char *buf, size_t size);

#endif
