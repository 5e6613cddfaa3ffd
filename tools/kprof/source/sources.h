/* SPDX-License-Identifier: GPL-2.0 */
/* Adds source lines to a profile, from the debug files that match its build ids. */
#ifndef KPROF_SOURCES_H
#define KPROF_SOURCES_H

#include "lib/options.h"
#include "model/profile.h"

enum { OPTION_SYMBOLS = OPTION_FIRST_SOURCE, OPTION_NO_LINES };

#define SOURCE_WORDS							\
	{ "symbols", required_argument, NULL, OPTION_SYMBOLS },		\
	{ "no-lines", no_argument, NULL, OPTION_NO_LINES }
#define SOURCE_HELP							\
	"      --symbols DIR    also look there for debug files, which give source lines\n" \
	"      --no-lines       look for no debug files\n"

/* Takes @option if it is one of those above, and returns whether it was. */
bool sources_option(int option);

/* What a command is going to show, since each look-up takes time. */
enum {
	/* Functions that have figures or are on a path. */
	SOURCES_OF_FUNCTIONS = 1,
	SOURCES_OF_ALL_FUNCTIONS = 2,
	/* The functions in which an error is on record. */
	SOURCES_OF_ERRORS = 4,
	/* Call sites that still hold something. */
	SOURCES_OF_LIVE_SITES = 8,
	SOURCES_OF_ALL_SITES = 16,
};

/*
 * Sets the @source of the @wanted functions and sites, and the functions' @inlined_in. If a debug
 * file is missing, it sets &profile.source_hint, which page_end() prints.
 */
void sources_add(struct profile *profile, unsigned int wanted);

#endif
