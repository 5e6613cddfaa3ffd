/* SPDX-License-Identifier: GPL-2.0 */
/* Tells leaks from caches, by what is still held after each run of a command. */
#ifndef KPROF_VERDICT_H
#define KPROF_VERDICT_H

#include "lib/map.h"
#include "model/profile.h"

enum finding {
	FINDING_LEAK,
	/* It has grown since the first run, but not with each. */
	FINDING_UNSTEADY,
	/* It has not grown since the first run. */
	FINDING_STEADY,
	/* The kernel keeps it: see model/keepers.h. */
	FINDING_KEPT,
};

/*
 * struct holding - a site of the last run that holds something
 * @growth: its mean growth in a run, after the first
 * @runs_grown: how many of those runs it grew in
 */
struct holding {
	const struct site *site;
	enum finding finding;
	u64 growth, runs_grown;
};

/*
 * struct verdict - start it zeroed, but for the first two members
 * @modules: the names of those under test, with ", " between them
 * @counter: the only resource to judge, or NULL for all
 * @runs: how many verdict_add_run() has had
 * @profile: the snapshot after the last of them
 * @holdings: what that holds
 * @doubt: why finding no leak proves nothing, or NULL
 * @unseen: the kinds of resource that were not tracked, for people
 * @loaded: one of @modules is still loaded
 * @histories: what each site and each line of code has held
 */
struct verdict {
	const char *modules, *counter;
	u64 runs;
	struct profile *profile;
	const char *doubt;

	VEC(struct holding) holdings;
	VEC(const char *) unseen;
	bool loaded;
	struct map histories;
	struct arena arena;
};

/* Takes over the snapshot that was made after a run, and judges all runs so far. */
void verdict_add_run(struct verdict *verdict, struct profile *profile);
/*
 * A number that changes when what @profile holds does, leaving out what the kernel keeps. It is 0
 * if there is nothing else, and so nothing to wait for.
 */
u64 verdict_suspects(const struct verdict *verdict, const struct profile *profile);

size_t verdict_count(const struct verdict *verdict, enum finding finding);
/* "leak", "clean", or "unknown" if there is no leak but a doubt. */
const char *verdict_word(const struct verdict *verdict);
void verdict_free(struct verdict *verdict);

#endif
