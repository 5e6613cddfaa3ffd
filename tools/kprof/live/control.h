/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Commands to the module, through LIVE_CONTROL. A struct control is an open
 * file that is bound to one recording. The module ends that recording when the
 * file is released, so it stops even if kprof is killed.
 *
 * Where a function takes a control, NULL stands for the default recording,
 * with no claim on it. On failure these print the cause, and return NULL or
 * EXIT_FAILURE.
 */
#ifndef KPROF_CONTROL_H
#define KPROF_CONTROL_H

#include "model/profile.h"

struct control;

/*
 * Borrows the default recording if @try_default is set and the module agrees
 * that it is free. Otherwise creates a recording, with no settings and
 * enable=0. Fork any command first: a child would hold the file until its exec.
 */
struct control *control_claim(bool try_default);
/* The number of a recording that control_claim() created, or 0 for the default one. */
u64 control_recording(const struct control *control);

/* Ends the loan of the default recording, and leaves its settings as they are. */
int control_return(struct control *control);
/*
 * Frees @control, which may be NULL. A created recording ends and loses its
 * figures. One that is still borrowed gets its earlier settings back.
 */
void control_close(struct control *control);

/* @name is that of a sysfs file. */
int control_set(struct control *control, const char *name, const char *value);
int control_append(struct control *control, const char *name, const char *value);
/* Whether the last command was refused because a rule matches no function. */
bool control_found_no_match(const struct control *control);
/* Whether it failed on a limit of the module's. */
bool control_found_too_many(const struct control *control);

/* Waits for the kernel's pending RCU callbacks. @control must not be NULL. */
int control_barrier(struct control *control);

/* With a NULL @control, the right to read LIVE_DUMP is enough. */
struct profile *control_snapshot(struct control *control);

/* Whether commands may be given. */
int control_check_access(void);

/* control_set() in two steps, for a caller that may try something else. @control is not NULL. */
bool control_try_set(struct control *control, const char *name, const char *value);
int control_explain_refusal(const struct control *control, const char *name);

#endif
