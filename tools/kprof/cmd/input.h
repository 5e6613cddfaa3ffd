/* SPDX-License-Identifier: GPL-2.0 */
/* Where a command that reads gets its profile: a saved dump or the module. */
#ifndef KPROF_INPUT_H
#define KPROF_INPUT_H

#include "model/profile.h"

/*
 * @path is a file, "-" for stdin, or NULL for the live module. On failure it
 * prints the cause and returns NULL.
 */
struct profile *input_load(const char *path);
/* input_load(@path), minus the snapshot in the file @earlier unless that is NULL. */
struct profile *input_load_since(const char *earlier, const char *path);

#endif
