/* SPDX-License-Identifier: GPL-2.0 */
/* A recording of one function with its callees, for kprof slow and kprof trace. */
#ifndef KPROF_BELOW_H
#define KPROF_BELOW_H

#include "live/session.h"

/*
 * Records on the open @session until its end, and returns the snapshot or NULL. It
 * traces @function, unless the session cannot. With no filter from the user it
 * also hooks all that @function calls, unless the module cannot hook so much.
 */
struct profile *record_below(struct session *session, const char *function);

#endif
