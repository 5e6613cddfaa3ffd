/* SPDX-License-Identifier: GPL-2.0 */
/* Follows functions from one build to the next, for commands that compare dumps. */
#ifndef KPROF_RENAMES_H
#define KPROF_RENAMES_H

#include "model/profile.h"

/*
 * Gives one name to what is one function in all of @profiles, of which the first @before were
 * recorded before a change and the rest after. "f.isra.0" may have become "f.constprop.0", or "f"
 * and "f.part.0", or have moved into a module. Such clones are added up, under a name that they
 * have afterwards; the others stay as aliases. It says so in a note.
 *
 * A profile that changes is freed and replaced. On failure it prints the cause.
 */
int profiles_follow_renames(struct profile **profiles, size_t count, size_t before);

#endif
