/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running module's files. On failure these print the cause and a remedy,
 * and return NULL or EXIT_FAILURE.
 */
#ifndef KPROF_LIVE_H
#define KPROF_LIVE_H

#include "model/profile.h"

#define LIVE_SYSFS "/sys/kernel/prof_metrics"
#define LIVE_DUMP "/proc/net/prof_dump"
#define LIVE_PREVIEW "/proc/net/prof_preview"

bool live_is_loaded(void);
/* Loads the module if need be: the file @path, or with NULL the one it finds. */
int live_load(const char *path);

/* Reads LIVE_DUMP or LIVE_PREVIEW. */
struct profile *live_snapshot(const char *path);

/* A setting's text without its last newline, for the caller to free. */
char *live_get(const char *name);
int live_set(const char *name, const char *value);
int live_append(const char *name, const char *value);

/* Whether the settings may be changed. */
int live_check_access(void);

/*
 * Takes flock() on a setting, and returns the descriptor that holds it, or -1
 * on failure. If another process has it and @wait is false, it returns
 * LIVE_LOCK_TAKEN and prints nothing.
 */
#define LIVE_LOCK_TAKEN (-2)
int live_lock(const char *name, bool wait);

#endif
