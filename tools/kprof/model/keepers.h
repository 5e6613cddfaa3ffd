/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A keeper is a part of the kernel that allocates during somebody's call, but for its own use. The
 * module names it in a site's "kept_by".
 */
#ifndef KPROF_KEEPERS_H
#define KPROF_KEEPERS_H

#include "model/profile.h"

/*
 * struct keeper - what kprof knows of one
 * @keeps: what the memory is, for people
 * @per_cpu: the most objects that it holds for each CPU, or 0 if there is no limit. More than
 *	that were taken out of the cache and never given back
 */
struct keeper {
	const char *name, *keeps;
	u64 per_cpu;
};

/* Never NULL, even for a name that only a later module gives. */
const struct keeper *keeper_find(const char *name);

/* Whether @site has pages that another allocator took, whose objects @profile tracks too. */
bool site_is_counted_elsewhere(const struct profile *profile, const struct site *site);

/* Whether @site has resources that are not released. */
static inline bool site_holds(const struct site *site)
{
	return streq(site->counter->kind, "resource") && (site->live || site->value);
}

#endif
