// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"
#include "live/live.h"

struct profile *input_load(const char *path)
{
	return path ? profile_load(path) : live_snapshot(LIVE_DUMP);
}

struct profile *input_load_since(const char *earlier, const char *path)
{
	struct profile *before = earlier ? profile_load(earlier) : NULL;
	struct profile *profile = before || !earlier ? input_load(path) : NULL;

	if (profile && before && profile_subtract(profile, before)) {
		profile_free(profile);
		profile = NULL;
	}
	profile_free(before);
	return profile;
}
