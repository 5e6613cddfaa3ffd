/* SPDX-License-Identifier: GPL-2.0 */
/* Cuts a profile down to what a narrower recording would have held. */
#ifndef KPROF_SLICE_H
#define KPROF_SLICE_H

#include "model/profile.h"

/*
 * struct slice_request - what to keep; each is rules, or NULL
 * @under: only the calls of these functions and all below them, which become the roots
 * @filter: only these functions. Any other folds into its nearest caller that stays
 * @per: the functions by whose calls the figures are to be divided
 * @from_paths: the tree has been narrowed, so that the functions' own sums no longer hold
 */
struct slice_request {
	char *under, *filter, *per;
	bool from_paths;
};

/*
 * struct slice - what was done to a profile, which owns it
 * @request: the rules, each list on one line
 * @title: the request in words
 * @per_calls: what outputs divide sums by, or 0. The profile's own figures stay undivided
 * @calls_estimated: functions' calls come from paths, which are estimates
 * @traces_left_out: the traces whose own call is not in the slice
 * @caveats: sentences, up to a NULL, that say what the slice lacks or does not cover
 */
struct slice {
	struct slice_request request;
	const char *title;
	u64 per_calls;
	bool calls_estimated;
	u64 traces_left_out;
	const char *caveats[8];
};

/* Sets @profile->slice, unless @request is empty. Returns 0, or EXIT_FAILURE after saying why. */
int profile_slice(struct profile *profile, const struct slice_request *request);

/* Whether @request cuts anything, rather than only dividing. */
static inline bool slice_cuts(const struct slice_request *request)
{
	return request->under || request->filter;
}

/* What the sums of @profile are to be divided by, or 0. */
static inline u64 profile_per_calls(const struct profile *profile)
{
	return profile->slice ? profile->slice->per_calls : 0;
}

#endif
