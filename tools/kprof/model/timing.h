/* SPDX-License-Identifier: GPL-2.0 */
/* Which calls were timed, and so which times are measured, estimated or missing. */
#ifndef KPROF_TIMING_H
#define KPROF_TIMING_H

#include "model/profile.h"

/*
 * The setting at the moment of the snapshot: "all", "rotate", "off", or "mixed"
 * after a merge. It may have changed on the way, so judge figures by the rest
 * of this file.
 */
const char *profile_timing(const struct profile *profile);

/* Whether the list of collectors @track has one that needs timing=all. */
bool track_needs_every_path(const char *track);
/* Whether that setting, @track, names the collector @word. */
bool track_has(const char *track, const char *word);

static inline u64 function_timed_calls(const struct function *function)
{
	return sat_sub(function->times.calls, function->untimed);
}

/* Whether @function's calls were only counted, so that its times of 0 mean "unknown". */
bool function_lacks_times(const struct function *function);
/* Whether its total, sleep, wait and interrupt times and its histogram are estimates. */
bool function_is_estimated(const struct function *function);
/* Whether it has no extremes or percentiles: no call was timed, or a slice has only some calls. */
bool function_lacks_samples(const struct function *function);
/* Whether it has a self time, below @noise_floor_ns times the calls that it received and made. */
bool function_is_noise(const struct function *function, u64 noise_floor_ns);

bool profile_has_untimed(const struct profile *profile);
/* Whether there were calls, and every function lacks times. */
bool profile_lacks_times(const struct profile *profile);
/* Whether the tree, the self times and the tasks' figures are estimates. */
bool profile_is_estimated(const struct profile *profile);
/* Whether functions are best ranked by their calls, since few or none have times. */
bool profile_ranks_by_calls(const struct profile *profile);

#endif
