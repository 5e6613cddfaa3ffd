/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The running module's files. What fails here has said why and what to do, and
 * returns NULL or EXIT_FAILURE.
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
 * Takes the advisory lock on a setting and returns a descriptor that holds it.
 * Returns -1 on failure, and silently LIVE_LOCK_TAKEN unless it is to @wait.
 */
#define LIVE_LOCK_TAKEN (-2)
int live_lock(const char *name, bool wait);

#endif
