/* SPDX-License-Identifier: GPL-2.0 */
/* The options of the commands that can slice a profile. */
#ifndef KPROF_SLICING_H
#define KPROF_SLICING_H

#include "lib/options.h"
#include "model/slice.h"

enum { OPTION_SLICE_UNDER = OPTION_FIRST_SLICE, OPTION_SLICE_PER };

#define SLICE_LETTERS "f:"
#define SLICE_WORDS							\
	{ "under", required_argument, NULL, OPTION_SLICE_UNDER },	\
	{ "filter", required_argument, NULL, 'f' },			\
	{ "per", required_argument, NULL, OPTION_SLICE_PER }
#define SLICE_HELP							\
	"      --under FUNC     only the calls of FUNC, and all below them\n" \
	"  -f, --filter RULES   only these functions; others fold into their callers\n" \
	"      --per FUNC       divide calls and sums by the calls of FUNC\n"

/* Handles an option of SLICE_WORDS. Returns false for any other. */
bool slice_option(struct slice_request *request, int option);
void slice_request_free(struct slice_request *request);

#endif
