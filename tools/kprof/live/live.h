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
#define LIVE_STATUS "/proc/net/prof_status"
#define LIVE_CONTROL "/proc/net/prof_control"

bool live_is_loaded(void);
/* Loads the module if need be: the file @path, or with NULL the one it finds. */
int live_load(const char *path);

/* Opens one of the module's files, with O_CLOEXEC. Returns -1 on failure. */
int live_open(const char *path, int flags);
/*
 * All that is left to read from @fd, without its last newline, for the caller
 * to free. On failure it prints nothing, and leaves the cause in errno.
 */
char *live_read_all(int fd);

/* Reads LIVE_DUMP, LIVE_PREVIEW or LIVE_STATUS. */
struct profile *live_snapshot(const char *path);
/* profile_read() for a snapshot of this kernel, whose BTF has the names of enums' values. */
struct profile *live_read(int fd, const char *source);

/* A setting of the default recording, as live_read_all() gives it. control.h changes them. */
char *live_get(const char *name);

/*
 * Takes flock() on a setting, and returns the descriptor that holds it, or -1
 * on failure. If another process has it and @wait is false, it returns
 * LIVE_LOCK_TAKEN and prints nothing.
 */
#define LIVE_LOCK_TAKEN (-2)
int live_lock(const char *name, bool wait);

#endif
