// SPDX-License-Identifier: GPL-2.0
/* What a reader must know before trusting the references that --pair shows as held. */
#include "view/values.h"

static bool holds_references(const struct profile *profile)
{
	struct site *site;

	vec_for_each(site, &profile->sites) {
		if (site->value && strchr(site->counter->name, '/'))
			return true;
	}
	return false;
}

static bool is_narrowed(const struct profile *profile)
{
	return profile_has_under(profile) || *profile_setting(profile, "pids") ||
	       *profile_setting(profile, "cgroup") || *profile_setting(profile, "when");
}

void explain_pairs(const struct page *page, const struct profile *profile)
{
	u64 ignored = profile_number(profile, "pair_releases_ignored");
	u64 guessed = profile_number(profile, "pair_releases_guessed");

	if (!holds_references(profile))
		return;
	if (ignored)
		page_remark(page, "Not counted: %llu release%s of a held object by code other than its holder. A reference that was handed over is no leak.",
			    ignored, ignored == 1 ? "" : "s");
	if (guessed)
		page_remark(page, "%llu release%s could have answered any of several call sites. The number of references is exact, but their lines are a guess.",
			    guessed, guessed == 1 ? "" : "s");
	if (is_narrowed(profile))
		page_remark(page, "A release outside the recording, as by another task, was not seen. Record with -a, and without --under or --when, to see all.");
}
