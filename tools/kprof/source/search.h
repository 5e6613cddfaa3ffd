/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the debug file that has a build id. Names only suggest where to look. */
#ifndef KPROF_SEARCH_H
#define KPROF_SEARCH_H

#include "source/debug_file.h"

/* Adds a file, or all below a directory, to look at first. A bad @path ends kprof. */
void search_add(const char *path);
/* Whether search_add() has been called. */
bool search_has_additions(void);

/*
 * Returns the loaded debug file of @module, which is "" for the kernel. If there is none, it says
 * which files of that name it refused, and returns NULL. @release is the kernel's.
 */
struct debug_file *search_debug_file(const char *release, const char *module, const char *id);

/* Says which of the files that search_add() was given by name belong to nothing in @profile. */
void search_refuse_strangers(const struct profile *profile);

#endif
