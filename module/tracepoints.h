/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to the kernel's tracepoints by name, as few of them are exported. */
#ifndef PM_TRACEPOINTS_H
#define PM_TRACEPOINTS_H

#include <linux/types.h>

struct pm_error;
struct tracepoint;

/**
 * struct pm_probe - A function to call at a tracepoint.
 * @name: The tracepoint's name.
 * @fn: Takes a void pointer, which is NULL, and then exactly the tracepoint's
 *	arguments: CFI checks the prototype.
 * @optional: Go on without it if this kernel has no such tracepoint.
 * @tp: The tracepoint while @fn is attached, else NULL.
 */
struct pm_probe {
	const char *name;
	void *fn;
	bool optional;
	struct tracepoint *tp;
};

/* Attaches in order; all that are not optional, or none. Sleeps. */
int pm_probes_attach(struct pm_probe *probes, size_t count, struct pm_error *err);

/* Detaches in reverse order, and waits until none runs. Harmless if detached. */
void pm_probes_detach(struct pm_probe *probes, size_t count);

#endif
