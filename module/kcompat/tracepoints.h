/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to the kernel's tracepoints by name, as few of them are exported. */
#ifndef KP_KCOMPAT_TRACEPOINTS_H
#define KP_KCOMPAT_TRACEPOINTS_H

#include <linux/types.h>

struct kp_error;
struct tracepoint;

/**
 * struct kp_probe - A function to call at a tracepoint.
 * @name: The tracepoint's name.
 * @fn: Takes a void pointer, which is NULL, and then exactly the tracepoint's
 *	arguments: CFI checks the prototype.
 * @optional: Go on without it if this kernel has no such tracepoint.
 * @tp: The tracepoint while @fn is attached, else NULL.
 */
struct kp_probe {
	const char *name;
	void *fn;
	bool optional;
	struct tracepoint *tp;
};

/* Attaches in order; all that are not optional, or none. Sleeps. */
int kp_probes_attach(struct kp_probe *probes, size_t count, struct kp_error *err);

/* Detaches in reverse order, and waits until none runs. Harmless if detached. */
void kp_probes_detach(struct kp_probe *probes, size_t count);

#endif
