/* SPDX-License-Identifier: GPL-2.0 */
/* Joins the trace of deferred work to the trace in which that work was deferred. */
#ifndef KPROF_HANDOVERS_H
#define KPROF_HANDOVERS_H

#include "model/profile.h"

/*
 * struct handover - where one traced piece of work was deferred
 * @from: the trace of the submitter; NULL if that was not kept, or the work was not deferred
 * @at_ns: the place in it, as &span.start_ns counts
 */
struct handover {
	const struct trace *from;
	u64 at_ns;
};

struct handover trace_handover(const struct profile *profile, const struct trace *work);

#endif
