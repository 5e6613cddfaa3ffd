/* SPDX-License-Identifier: GPL-2.0 */
/* Where a command that reads gets its profile: a saved dump or the module. */
#ifndef KPROF_INPUT_H
#define KPROF_INPUT_H

#include "live/session.h"
#include "model/profile.h"

/*
 * @path is a file, "-" for stdin, or NULL for the live module. On failure it
 * prints the cause and returns NULL.
 */
struct profile *input_load(const char *path);
/* input_load(@path), minus the snapshot in the file @earlier unless that is NULL. */
struct profile *input_load_since(const char *earlier, const char *path);

/* For a command that reads FILE or records "-- COMMAND": takes optarg as that file. */
void input_take_operand(const char **path);
/*
 * After the last option: takes the command, and returns whether the user asked for a new
 * recording. If so and the command @has_dump too, it ends in usage_error().
 */
bool input_wants_recording(struct session *session, int argc, char **argv, bool has_dump);
/* Makes that recording, by default of all functions. With @for_programs, stdout stays kprof's own. */
struct profile *input_record(struct session *session, bool for_programs);

#endif
