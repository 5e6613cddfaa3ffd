// SPDX-License-Identifier: GPL-2.0
#include "model/timing.h"

const char *profile_timing(const struct profile *profile)
{
	const char *timing = profile_setting(profile, "timing");

	return *timing ? timing : "all";
}

bool track_has(const char *track, const char *word)
{
	while (*track) {
		size_t length = strcspn(track, " ,\n");

		if (length == strlen(word) && starts_with(track, word))
			return true;
		track += length + !!track[length];
	}
	return false;
}

bool track_needs_every_path(const char *track)
{
	return track_has(track, "slab") || track_has(track, "pages") || track_has(track, "vmalloc") ||
	       track_has(track, "percpu") || track_has(track, "wakeups");
}

bool function_lacks_samples(const struct function *function)
{
	return (function->untimed && !function_timed_calls(function)) ||
	       function->unknown & UNKNOWN_SPREAD;
}

bool function_lacks_times(const struct function *function)
{
	/* Between two snapshots, an estimate can grow although no further call was timed. */
	return function->untimed && !function_timed_calls(function) && !function->times.self_ns &&
	       !times_wall_ns(&function->times);
}

bool function_is_estimated(const struct function *function)
{
	return function->untimed && !function_lacks_times(function);
}

bool function_is_noise(const struct function *function, u64 noise_floor_ns)
{
	u64 floor;

	if (function_lacks_times(function))
		return false;
	return __builtin_mul_overflow(sat_add(function->times.calls, function->calls_made),
				      noise_floor_ns, &floor) ||
	       function->times.self_ns < floor;
}

bool profile_has_untimed(const struct profile *profile)
{
	struct function *function;

	vec_for_each(function, &profile->functions) {
		if (function->untimed)
			return true;
	}
	return false;
}

bool profile_lacks_times(const struct profile *profile)
{
	struct function *function;
	bool counted = false;

	vec_for_each(function, &profile->functions) {
		if (function_lacks_times(function))
			counted = true;
		else if (function_has_figures(function))
			return false;
	}
	return counted;
}

bool profile_is_estimated(const struct profile *profile)
{
	return profile->system.estimated && !profile_lacks_times(profile);
}

bool profile_ranks_by_calls(const struct profile *profile)
{
	return streq(profile_timing(profile), "off") || profile_lacks_times(profile);
}
