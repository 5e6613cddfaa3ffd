// SPDX-License-Identifier: GPL-2.0
#include "export/families.h"

#include "export/names.h"
#include "export/series.h"
#include "lib/map.h"
#include "model/summary.h"

#define LOSS_PREFIX "lost_"

/* @taken counts, for each stem, the families that wanted it. */
struct builder {
	struct families families;
	struct map by_metric;
	struct map taken;
};

struct edges {
	u64 *at;
	size_t count, room;
};

/* The "le" edges: each bucket's hi, and lo - 1 where empty buckets before it were left out. */
static struct edges edges_of(const struct histogram *histogram)
{
	struct edges edges = {};
	struct bucket bucket;
	u64 next = 0;

	vec_for_each(bucket, histogram) {
		if (bucket.lo > next)
			vec_push(&edges, bucket.lo - 1);
		if (bucket.hi != U64_MAX)
			vec_push(&edges, bucket.hi);
		next = bucket.hi + 1;
	}
	return edges;
}

static bool is_histogram(const struct metric *metric)
{
	return streq(metric->kind, "histogram");
}

static const char *type_of(const struct metric *metric)
{
	return is_histogram(metric) || streq(metric->kind, "counter") ? metric->kind : "gauge";
}

static u64 series_of(const struct metric *metric)
{
	struct edges edges;

	if (!is_histogram(metric))
		return 1;
	edges = edges_of(&metric->histogram);
	free(edges.at);
	return edges.count + HISTOGRAM_EXTRA_SERIES;
}

static bool cut_suffix(char *text, const char *suffix)
{
	size_t length = strlen(text), cut = strlen(suffix);

	if (length <= cut || !streq(text + length - cut, suffix))
		return false;
	text[length - cut] = '\0';
	return true;
}

static bool is_reserved(const char *name)
{
	return starts_with(name, "function_") || starts_with(name, "module_") ||
	       starts_with(name, "export_") || streq(name, "function") ||
	       streq(name, "module") || streq(name, "export") || streq(name, "lost");
}

/* The name without "_total". It never ends in _count, _sum or _bucket, which histograms use. */
static char *stem_of(const struct metric *metric, int decimals)
{
	char *name = name_as_identifier(metric->name);
	const char *suffix = "";
	char *stem;

	cut_suffix(name, "_total");
	if (decimals) {
		cut_suffix(name, decimals == NS_DECIMALS ? "_ns" : "_ps");
		suffix = "_seconds";
	} else if (streq(metric->unit, "bytes") && !strstr(name, "bytes")) {
		suffix = "_bytes";
	} else if (cut_suffix(name, "_count")) {
		suffix = "_number";
	} else if (cut_suffix(name, "_sum")) {
		suffix = "_sum_value";
	} else if (cut_suffix(name, "_bucket")) {
		suffix = "_bucket_value";
	} else if (cut_suffix(name, "_total")) {
		suffix = "_total_value";
	}
	stem = xasprintf("prof_%s%s%s", is_reserved(name) ? "client_" : "", name, suffix);
	free(name);
	return stem;
}

/* A repeated stem gets ":2", ":3" and so on. No stem has a colon, so these cannot collide. */
static char *unique_name(struct builder *builder, const struct metric *metric, int decimals)
{
	const char *total = streq(metric->kind, "counter") ? "_total" : "";
	char *stem = stem_of(metric, decimals);
	void **slot = map_slot_text(&builder->taken, 0, stem, "");
	size_t users = (size_t)*slot + 1;
	char *name = users == 1 ? xasprintf("%s%s", stem, total) :
				  xasprintf("%s:%zu%s", stem, users, total);

	*slot = (void *)users;
	free(stem);
	return name;
}

static char *label_of(const struct metric *metric)
{
	static const char *const reserved[] = { "le", "quantile", "job", "instance" };
	char *label = name_as_identifier(metric->label);
	bool usable = label[0] > '9' && label[0] != '_';

	for (size_t i = 0; i < ARRAY_SIZE(reserved); i++)
		usable &= !streq(label, reserved[i]);
	if (usable)
		return label;
	free(label);
	return xstrdup("slot");
}

/* lost_calls is the sum of several others, so it keeps a name of its own. */
static bool is_kind_of_loss(const struct metric *metric)
{
	return metric_is_loss(metric) && !streq(metric->name, "lost_calls") &&
	       !is_histogram(metric);
}

static struct family *new_family(struct builder *builder, const struct metric *metric)
{
	struct family *family = xzalloc(sizeof(*family));

	family->own = streq(metric->group, "profiler");
	family->losses = is_kind_of_loss(metric);
	if (family->losses) {
		family->name = xstrdup("prof_lost_total");
		family->label = xstrdup("reason");
	} else {
		family->decimals = streq(metric->unit, "ns") ? NS_DECIMALS :
				   streq(metric->unit, "ps") ? PS_DECIMALS : 0;
		family->name = unique_name(builder, metric, family->decimals);
		family->label = label_of(metric);
	}
	vec_push(&builder->families, family);
	return family;
}

struct families families_of(const struct profile *profile)
{
	struct builder builder = {};
	const struct metric *metric;

	vec_for_each(metric, &profile->metrics) {
		void **slot = is_kind_of_loss(metric) ?
			map_slot_text(&builder.by_metric, 1, "", "") :
			map_slot_text(&builder.by_metric, 0, metric->name, metric->kind);
		struct family *family = *slot ?: new_family(&builder, metric);

		*slot = family;
		vec_push(&family->members, metric);
		family->series += series_of(metric);
	}
	map_free(&builder.by_metric);
	map_free(&builder.taken);
	return builder.families;
}

void families_free(struct families *families)
{
	struct family *family;

	vec_for_each(family, families) {
		free(family->name);
		free(family->label);
		free(family->members.at);
		free(family);
	}
	free(families->at);
}

static void put_member(FILE *out, const struct family *family, const struct metric *metric)
{
	const char *slot = family->losses ? metric->flat_name + strlen(LOSS_PREFIX) : metric->slot;
	struct series series = {
		family->name, family->decimals, { { *slot ? family->label : NULL, slot } }
	};

	if (is_histogram(metric)) {
		struct edges edges = edges_of(&metric->histogram);

		series_put_histogram(out, &series, &metric->histogram, metric->sum,
				     edges.at, edges.count);
		free(edges.at);
	} else if (metric->negative) {
		series_put_negative(out, &series, metric->value);
	} else {
		series_put(out, &series, metric->value);
	}
}

void family_write(FILE *out, const struct family *family)
{
	const struct metric *metric = family->members.at[0];

	if (family->losses)
		series_put_family(out, family->name, "counter", "What the profiler lost, and why");
	else
		series_put_family(out, family->name, type_of(metric),
				  *metric->help ? metric->help : metric->name);
	vec_for_each(metric, &family->members)
		put_member(out, family, metric);
}
