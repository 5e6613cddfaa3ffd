/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the dump's error records to where each errno began, and to where it ended. */
#ifndef KPROF_ERRORS_H
#define KPROF_ERRORS_H

#include "model/profile.h"

/* In the order of a report. Those from OUTCOME_CONVERTED on were handled. */
enum outcome {
	OUTCOME_SYSCALL,	/* a system call returned it */
	OUTCOME_PROBE,		/* a driver's probe did */
	OUTCOME_RETURNED,	/* another outermost hooked call did */
	OUTCOME_CONVERTED,	/* a caller returned another errno, with no hooked call in between */
	OUTCOME_HANDLED,
	OUTCOMES
};

/*
 * struct fate - errors that began on one path and ended in one way
 * @number: the errno
 * @origin: the path of the function where it began
 * @reached: that of the outermost function that returned it
 * @syscall: with OUTCOME_SYSCALL, the system call's name; else ""
 * @became: with OUTCOME_CONVERTED, the new errno; else 0
 * @guessed: BTF does not say that @origin's function returns errors
 * @inferred: on the way it passed a function that returned no error itself
 * @cause: where the error began that a callee of @origin had last returned, or NULL. If
 *	that differs between the calls, the most frequent
 * @cause_count: the calls that had it
 * @at_once: no hooked call came between @cause's return and @origin's
 */
struct fate {
	u64 number, count;
	enum outcome outcome;
	const struct node *origin, *reached;
	const char *syscall;
	u64 became;
	bool guessed, inferred;
	const struct error *cause;
	u64 cause_count;
	bool at_once;
};

struct fates {
	struct fate *at;
	size_t count, room;
};

/* By outcome; then those that reached furthest out first, and then by count. Free the vector. */
struct fates errors_fates(const struct profile *profile);

const char *outcome_name(enum outcome outcome);

/* Whether errors were counted, so that a profile without any had none. */
bool profile_counts_errors(const struct profile *profile);

/* Whether @error's errno began in its own function, and did not come from a callee. */
static inline bool error_begins(const struct error *error)
{
	return !error->from || error->from->number != error->number;
}

#endif
