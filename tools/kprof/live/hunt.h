/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a command against some modules with all their memory tracked, for a verdict on leaks. */
#ifndef KPROF_HUNT_H
#define KPROF_HUNT_H

#include "live/session.h"
#include "model/verdict.h"

/*
 * struct hunt - what to do
 * @session: with the command; hunt_add_module() gives it its filter
 * @modules: their names, as the kernel has them
 * @repeat: how often to run the command
 * @quiet_ns: after a run, how long nothing may be freed before what is left counts
 * @stdout_to_stderr: for the command, when kprof's own output is for a program
 * @verdict: the result
 */
struct hunt {
	struct session session;

	VEC(const char *) modules;
	u64 repeat, quiet_ns;
	bool stdout_to_stderr;
	struct verdict verdict;
};

/* @text is a module's name or file. A wrong one ends in usage_error(). */
void hunt_add_module(struct hunt *hunt, const char *text);
/* Returns 0 if @hunt->verdict has at least one run, even one in which the command failed. */
int hunt_run(struct hunt *hunt);
/* Ends the recording and frees all. */
int hunt_close(struct hunt *hunt);

#endif
