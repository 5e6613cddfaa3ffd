// SPDX-License-Identifier: GPL-2.0
/* Look-ups and derived figures. Nothing here changes a profile. */
#include "model/profile.h"

struct metric *profile_metric(const struct profile *profile, const char *flat_name)
{
	struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		if (streq(metric->flat_name, flat_name))
			return metric;
	}
	return NULL;
}

u64 profile_number(const struct profile *profile, const char *flat_name)
{
	const struct metric *metric = profile_metric(profile, flat_name);

	return metric && !metric->negative ? metric->value : 0;
}

const char *profile_setting(const struct profile *profile, const char *name)
{
	struct setting *setting;

	vec_for_each(setting, &profile->settings) {
		if (streq(setting->name, name))
			return setting->value;
	}
	return "";
}

bool profile_has_under(const struct profile *profile)
{
	struct rule *rule;

	vec_for_each(rule, &profile->rules) {
		if (streq(rule->list, "under"))
			return true;
	}
	return false;
}

u64 profile_elapsed_ns(const struct profile *profile)
{
	return sat_sub(profile->system.time_ns, profile->system.start_ns);
}

bool function_has_figures(const struct function *function)
{
	return function->times.calls || function->times.self_ns || times_wall_ns(&function->times);
}

u64 histogram_samples(const struct histogram *histogram)
{
	struct bucket bucket;
	u64 samples = 0;

	vec_for_each(bucket, histogram)
		samples = sat_add(samples, bucket.count);
	return samples;
}

/* The harmonic mean of @lo and @hi, which has the same relative error towards both. */
static u64 bucket_middle(const struct bucket *bucket)
{
	double lo = bucket->lo, hi = bucket->hi;

	return bucket->lo == bucket->hi ? bucket->lo : round_u64(2 * lo * hi / (lo + hi));
}

struct bucket histogram_percentile(const struct histogram *histogram, double percent)
{
	u64 samples = histogram_samples(histogram);
	u64 millionths = round_u64(percent * 10000), seen = 0;
	/* samples * percent / 100, rounded up, with no floating-point error. */
	u64 rank = samples / 1000000 * millionths +
		   (samples % 1000000 * millionths + 999999) / 1000000;
	struct bucket bucket;

	vec_for_each(bucket, histogram) {
		seen = sat_add(seen, bucket.count);
		if (seen && seen >= rank)
			return bucket;
	}
	return (struct bucket){};
}

u64 function_min_ns(const struct function *function)
{
	/* A call's wall time includes its CPU time. */
	return max_u64(function->min_ns, function->min_total_ns);
}

u64 function_percentile(const struct function *function, double percent)
{
	struct bucket bucket = histogram_percentile(&function->histogram, percent);

	return min_u64(max_u64(bucket_middle(&bucket), function_min_ns(function)),
		       function->max_ns);
}

void times_add(struct times *sum, const struct times *times)
{
	sum->calls = sat_add(sum->calls, times->calls);
	sum->self_ns = sat_add(sum->self_ns, times->self_ns);
	sum->total_ns = sat_add(sum->total_ns, times->total_ns);
	sum->sleep_ns = sat_add(sum->sleep_ns, times->sleep_ns);
	sum->wait_ns = sat_add(sum->wait_ns, times->wait_ns);
	sum->hardirq_ns = sat_add(sum->hardirq_ns, times->hardirq_ns);
	sum->softirq_ns = sat_add(sum->softirq_ns, times->softirq_ns);
	sum->nmi_ns = sat_add(sum->nmi_ns, times->nmi_ns);
	sum->overhead_ns = sat_add(sum->overhead_ns, times->overhead_ns);
	sum->range.below_ns = sat_add(sum->range.below_ns, times->range.below_ns);
	sum->range.above_ns = sat_add(sum->range.above_ns, times->range.above_ns);
}

u32 node_path(const struct node *node, const struct node *path[DUMP_MAX_DEPTH])
{
	u32 length = 0;

	/* The reader refuses a longer path, but a merge can join two. */
	for (const struct node *at = node; at && length < DUMP_MAX_DEPTH; at = node_above(at))
		length++;
	for (u32 i = length; i--; node = node_above(node))
		path[i] = node;
	return length;
}
