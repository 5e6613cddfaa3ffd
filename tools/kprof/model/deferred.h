/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Deferred work. Each path of it has a root of its own, whose @origin is the path that
 * deferred it. So code that knows only of parents never adds its time to the submitter's.
 */
#ifndef KPROF_DEFERRED_H
#define KPROF_DEFERRED_H

#include "model/profile.h"

bool profile_follows(const struct profile *profile);
/* Whether @node is in or below deferred work. */
bool node_is_deferred(const struct node *node);
/* By node index, the CPU time of all work that was deferred from it or below it. The caller frees it. */
u64 *deferred_times(const struct profile *profile);

/*
 * For formats that know only stacks, and add a child's time to its parent: moves the roots of
 * deferred work under "[deferred]" and one frame "from NAME" for each on the submitter's path.
 * Nodes get new indexes, and @profile can no longer be saved, merged or subtracted.
 */
void deferred_spell_out(struct profile *profile);

/* Lines for a summary, or NULL. The caller frees them. */
char *summary_of_deferred(const struct profile *profile);
char *summary_of_scope(const struct profile *profile);

#endif
