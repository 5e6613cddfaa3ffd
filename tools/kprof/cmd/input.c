// SPDX-License-Identifier: GPL-2.0
#include "cmd/input.h"
#include "lib/output.h"
#include "live/live.h"

struct profile *input_load(const char *path)
{
	if (!path)
		return live_snapshot(LIVE_DUMP);
	return output_protect(path) ? NULL : profile_load(path);
}

struct profile *input_load_since(const char *earlier, const char *path)
{
	struct profile *before = earlier ? input_load(earlier) : NULL;
	struct profile *profile = before || !earlier ? input_load(path) : NULL;

	if (profile && before && profile_subtract(profile, before)) {
		profile_free(profile);
		profile = NULL;
	}
	profile_free(before);
	return profile;
}
