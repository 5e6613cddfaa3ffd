/* SPDX-License-Identifier: GPL-2.0 */
/* Command lines. On wrong usage these say why and exit with EXIT_USAGE. */
#ifndef KPROF_OPTIONS_H
#define KPROF_OPTIONS_H

#include <getopt.h>

#include "lib/util.h"

/*
 * The first getopt value of each group of long options, so that a command can
 * combine them: those of view/page.h, of live/session.h, of source/sources.h,
 * and its own.
 */
enum { OPTION_FIRST_PAGE = 256, OPTION_FIRST_SLICE = 272, OPTION_FIRST_SESSION = 320, OPTION_FIRST_SOURCE = 376, OPTION_OWN = 384 };

/* Names the subcommand that usage errors refer to. */
void options_set_command(const char *name);

/*
 * getopt_long() that deals with unknown options and missing arguments, and
 * prints @help for -h and --help, which the caller does not list.
 */
int next_option(int argc, char **argv, const char *letters,
		const struct option *words, const char *help);

/* The one operand after the options, or NULL if there is none. */
const char *optional_operand(int argc, char **argv);

__printf(1, 2) _Noreturn void usage_error(const char *format, ...);

/* Each parses the @text given to @option, such as "--limit". */
u64 option_number(const char *option, const char *text, u64 min, u64 max);
/* "10%" or "10" gives 0.1. */
double option_percent(const char *option, const char *text);
/* "1.5s", "20ms", "100us", "5m"; a bare number counts units of @unit_ns. */
u64 option_duration(const char *option, const char *text, u64 unit_ns);

#endif
