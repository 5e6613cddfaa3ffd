/* SPDX-License-Identifier: GPL-2.0 */
/* Judges whether a kernel can be profiled, and how well. */
#ifndef KPROF_FINDINGS_H
#define KPROF_FINDINGS_H

#include "live/kconfig.h"

enum verdict { VERDICT_OK, VERDICT_UNKNOWN, VERDICT_LIMITED, VERDICT_BLOCKED };

/* @remedy says what a lack costs and what to do about it. It is empty if there is no lack. */
struct finding {
	const char *name, *found, *remedy;
	enum verdict verdict;
};

/* All zeroes is none. @arena holds the findings and their text. */
struct findings {
	VEC(struct finding *) all;
	struct arena arena;
};

__printf(5, 6) void findings_add(struct findings *findings, const char *name, enum verdict verdict,
				 const char *remedy, const char *format, ...);
void findings_free(struct findings *findings);

/* All that a configuration shows, of a kernel that need not be running. */
void findings_of_config(struct findings *findings, const struct kconfig *config);
/* That, and the state of the running kernel. This needs no privilege, and changes nothing. */
void findings_of_machine(struct findings *findings);

#endif
