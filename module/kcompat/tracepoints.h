/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches to the kernel's tracepoints by name, as few of them are exported. */
#ifndef KP_KCOMPAT_TRACEPOINTS_H
#define KP_KCOMPAT_TRACEPOINTS_H

#include <linux/build_bug.h>
#include <linux/types.h>

struct kp_error;
struct tracepoint;

/**
 * struct kp_probe - A function to call at a tracepoint.
 * @name: The tracepoint's name.
 * @fn: Takes a void pointer, which is NULL, and then exactly the tracepoint's
 *	arguments: CFI checks the prototype.
 * @optional: Go on without it if this kernel has no such tracepoint.
 * @first: Call it before the probes that lack this mark.
 * @tp: The tracepoint while @fn is attached, else NULL.
 */
struct kp_probe {
	const char *name;
	void *fn;
	bool optional;
	bool first;
	struct tracepoint *tp;
};

/* Whether a probe of type @type has exactly the prototype of a tracepoint. */
#define KP_PROBE_FITS(tracepoint, type) \
	__same_type(&check_trace_callback_type_##tracepoint, void (*)(type))

/* A &struct kp_probe that does not compile with the wrong prototype. */
#define KP_PROBE(tracepoint, probe) {						\
	.name = #tracepoint,							\
	.fn = (probe),								\
	.optional = BUILD_BUG_ON_ZERO(!KP_PROBE_FITS(tracepoint, typeof(&probe))),	\
}

/* Attaches in order; all that are not optional, or none. Sleeps. */
int kp_probes_attach(struct kp_probe *probes, size_t count, struct kp_error *err);

/* Detaches in reverse order, and waits until none runs. Harmless if detached. */
void kp_probes_detach(struct kp_probe *probes, size_t count);

#endif
