// SPDX-License-Identifier: GPL-2.0
/*
 * Prometheus's text format, within a bound on the number of series.
 *
 * There is no series for "the other functions": it would fall whenever one of
 * them got a series of its own, which rate() takes for a restart. The sums for
 * each module cover every function instead.
 */
#include "export/errors.h"
#include "export/families.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/series.h"
#include "lib/map.h"
#include "model/timing.h"

/* The same edges everywhere, so that machines can be added up: 127 ns to 69 s. */
#define FIRST_EDGE_BITS 7
#define EDGES 30

/* prof_export_info, prof_export_estimated and prof_export_omitted_series */
#define EXPORT_SERIES 3

#define ESTIMATE_HELP "; an estimate, since only some calls were timed"

enum figure { CALLS, SELF, CPU, SLEEP, WAIT, IRQ, MAX, PARTIAL, UNTIMED, FIGURES };

/* Sets of figures, as bits. A module has those that can be added up over functions. */
#define MODULE_FIGURES (1U << CALLS | 1U << SELF)
#define COUNT_FIGURES (1U << CALLS | 1U << PARTIAL | 1U << UNTIMED)
#define ALL_FIGURES ((1U << FIGURES) - 1)

static const struct {
	const char *name, *type;
	int decimals;
	const char *help;
} figures[FIGURES] = {
	[CALLS] = { "calls_total", "counter", 0, "Calls that ended" },
	[SELF] = { "self_seconds_total", "counter", NS_DECIMALS,
		   "CPU time, less that of the hooked calls made" },
	[CPU] = { "cpu_seconds_total", "counter", NS_DECIMALS, "CPU time, with all calls made" },
	[SLEEP] = { "sleep_seconds_total", "counter", NS_DECIMALS, "Time blocked" },
	[WAIT] = { "wait_seconds_total", "counter", NS_DECIMALS, "Time runnable but off the CPU" },
	[IRQ] = { "irq_seconds_total", "counter", NS_DECIMALS, "Time taken by interrupts" },
	[MAX] = { "max_seconds", "gauge", NS_DECIMALS, "The longest wall time of one call" },
	[PARTIAL] = { "partial", "gauge", 0, "1 if it was unhooked, and so misses calls" },
	[UNTIMED] = { "untimed_calls_total", "counter", 0,
		      "Calls that were only counted; if there are any, its times are estimates" },
};

/* A function, or a module if @function is NULL. @known has a bit for each figure that it has. */
struct row {
	const struct function *function;
	const char *module;
	char *name;
	u64 rank;
	u64 figures[FIGURES];
	unsigned int known;
};

struct rows {
	struct row *at;
	size_t count, room;
};

struct allowance {
	u64 left, omitted;
};

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_u64(b->rank, a->rank) ?: strcmp(a->module, b->module) ?:
	       strcmp(a->name, b->name);
}

static u64 *ranks_of(const struct profile *profile, const struct value *value)
{
	u64 *ranks = xcalloc(profile->functions.count, sizeof(*ranks));
	u64 *shares = value_of_nodes(value, profile);
	const struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (node->function)
			ranks[node->function->index] =
				sat_add(ranks[node->function->index], shares[node->index]);
	}
	free(shares);
	return ranks;
}

/* A time that was never taken gets no series, since one of 0 would read as a measurement. */
static unsigned int known_figures(const struct function *function, bool has_untimed)
{
	unsigned int known = function_lacks_times(function) ? COUNT_FIGURES : ALL_FIGURES;

	if (function->unknown & UNKNOWN_SPREAD)
		known &= ~(1U << MAX);
	return has_untimed ? known : known & ~(1U << UNTIMED);
}

static struct rows function_rows(const struct profile *profile, const struct value *value)
{
	bool by_calls = !value->counter && profile_ranks_by_calls(profile);
	bool has_untimed = profile_has_untimed(profile);
	u64 *ranks = ranks_of(profile, value);
	const struct function *function;
	struct rows rows = {};

	vec_for_each(function, &profile->functions) {
		const struct times *times = &function->times;

		if (!function_has_figures(function))
			continue;
		vec_push(&rows, ((struct row){
			function, function->module, name_in_module(function),
			by_calls ? times->calls : ranks[function->index], {
				[CALLS] = times->calls,
				[SELF] = times->self_ns,
				[CPU] = times->total_ns,
				[SLEEP] = times->sleep_ns,
				[WAIT] = times->wait_ns,
				[IRQ] = times_irq_ns(times),
				[MAX] = function->max_ns,
				[PARTIAL] = function->partial,
				[UNTIMED] = function->untimed,
			},
			known_figures(function, has_untimed),
		}));
	}
	free(ranks);
	vec_sort(&rows, compare_rows);
	return rows;
}

/* In the order of each module's first function. */
static struct rows module_rows(const struct rows *functions)
{
	struct rows rows = {};
	struct map places = {};
	struct row function;

	vec_for_each(function, functions) {
		void **place = map_slot_text(&places, 0, function.module, "");
		struct row *row;

		if (!*place) {
			vec_push(&rows, ((struct row){ .module = function.module }));
			*place = (void *)rows.count;
		}
		row = &rows.at[(size_t)*place - 1];
		row->known |= function.known & MODULE_FIGURES;
		for (int i = 0; i < FIGURES; i++)
			row->figures[i] = sat_add(row->figures[i], function.figures[i]);
	}
	map_free(&places);
	return rows;
}

static void rows_free(struct rows *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		free(rows->at[i].name);
	free(rows->at);
}

/* Returns whether @series more fit. */
static bool admit(struct allowance *allowance, u64 series)
{
	bool fits = series <= allowance->left;

	if (fits)
		allowance->left -= series;
	else
		allowance->omitted += series;
	return fits;
}

static bool has_histogram(const struct row *row, const struct export_options *options)
{
	return row->function && !options->no_histograms && row->known & 1U << MAX;
}

static u64 series_in_row(const struct row *row, const struct export_options *options)
{
	return __builtin_popcount(row->known) +
	       (has_histogram(row, options) ? EDGES + HISTOGRAM_EXTRA_SERIES : 0);
}

static u64 series_in_rows(const struct rows *rows, const struct export_options *options)
{
	u64 series = 0;

	for (size_t i = 0; i < rows->count; i++)
		series += series_in_row(&rows->at[i], options);
	return series;
}

/* Returns how many of the first @rows fit. */
static size_t admit_rows(struct allowance *allowance, const struct rows *rows,
			 const struct export_options *options)
{
	size_t fitting = 0;

	for (size_t i = 0; i < rows->count; i++) {
		u64 series = series_in_row(&rows->at[i], options);

		if (fitting == i)
			fitting += admit(allowance, series);
		else
			allowance->omitted += series;
	}
	return fitting;
}

/*
 * Sets @chosen in the families that fit and whose @own equals @own. @reserve
 * series stay free.
 */
static void admit_families(struct allowance *allowance, struct families *families, bool own,
			   u64 reserve)
{
	struct family *family;

	allowance->left -= reserve;
	vec_for_each(family, families) {
		if (family->own == own)
			family->chosen = admit(allowance, family->series);
	}
	allowance->left += reserve;
}

static struct series series_of(const char *name, int decimals, const struct row *row)
{
	return (struct series){ name, decimals, {
		{ "module", module_name(row->module) },
		{ row->function ? "function" : NULL, row->name },
	} };
}

static void put_figures(FILE *out, const char *prefix, const struct row *rows, size_t count,
			bool estimated)
{
	for (int figure = 0; figure < FIGURES; figure++) {
		char *name = xasprintf("%s%s", prefix, figures[figure].name);
		char *help = xasprintf("%s%s", figures[figure].help,
				       estimated && figure >= SELF && figure <= IRQ ? ESTIMATE_HELP : "");
		bool first = true;

		for (size_t i = 0; i < count; i++) {
			struct series series = series_of(name, figures[figure].decimals, &rows[i]);

			if (!(rows[i].known & 1U << figure))
				continue;
			if (first)
				series_put_family(out, name, figures[figure].type, help);
			first = false;
			series_put(out, &series, rows[i].figures[figure]);
		}
		free(help);
		free(name);
	}
}

/* The calls since a function's last sample are in no bucket yet, so _sum leaves them out too. */
static u64 histogram_sum_ns(const struct function *function)
{
	u64 wall_ns = times_wall_ns(&function->times);

	if (!function->untimed || !function->times.calls)
		return wall_ns;
	return round_u64((double)wall_ns * histogram_samples(&function->histogram) /
			 function->times.calls);
}

static void put_histograms(FILE *out, const struct row *rows, size_t count,
			   const struct export_options *options, bool estimated)
{
	static const char name[] = "prof_function_duration_seconds";
	const char *help = estimated ? "Wall time of one call" ESTIMATE_HELP : "Wall time of one call";
	bool first = true;
	u64 edges[EDGES];

	for (int i = 0; i < EDGES; i++)
		edges[i] = (1ULL << (FIRST_EDGE_BITS + i)) - 1;
	for (size_t i = 0; i < count; i++) {
		struct series series = series_of(name, NS_DECIMALS, &rows[i]);
		const struct function *function = rows[i].function;

		if (!has_histogram(&rows[i], options))
			continue;
		if (first)
			series_put_family(out, name, "histogram", help);
		first = false;
		series_put_histogram(out, &series, &function->histogram, histogram_sum_ns(function),
				     edges, EDGES);
	}
}

static void put_export_series(FILE *out, const struct profile *profile, u64 omitted_series)
{
	const struct system *system = &profile->system;
	struct series estimated = { "prof_export_estimated" };
	struct series omitted = { "prof_export_omitted_series" };
	struct series info = { "prof_export_info", 0, {
		{ "release", system->release },
		{ "machine", system->machine },
		{ "version", system->version },
		{ "backend", system->backend },
	} };

	series_put_family(out, info.name, "gauge", "The kernel and the module that were read");
	series_put(out, &info, 1);
	series_put_family(out, estimated.name, "gauge",
			  "1 if only some calls were timed, so that self times are estimates");
	series_put(out, &estimated, profile_is_estimated(profile));
	series_put_family(out, omitted.name, "gauge", "Series that --max-series left out");
	series_put(out, &omitted, omitted_series);
}

/* Returns how many of @count sums fit into a quarter of the series that are left. */
static size_t admit_errors(struct allowance *allowance, size_t count)
{
	size_t fitting = min_u64(count, allowance->left / 4 / ERROR_SERIES);

	allowance->left -= fitting * ERROR_SERIES;
	allowance->omitted += (count - fitting) * ERROR_SERIES;
	return fitting;
}

void write_prometheus(FILE *out, struct profile *profile, const struct export_options *options)
{
	bool estimated = profile_is_estimated(profile);
	struct allowance allowance = { options->max_series - EXPORT_SERIES };
	struct rows functions = function_rows(profile, options->value);
	struct rows modules = module_rows(&functions);
	struct families families = families_of(profile);
	struct error_sums errors = error_sums_of(profile);
	size_t module_count, function_count, error_count;
	const struct family *family;

	admit_families(&allowance, &families, true, 0);
	module_count = admit_rows(&allowance, &modules, options);
	error_count = admit_errors(&allowance, errors.count);
	/*
	 * Reserve up to half of what is left, so that clients' metrics cannot
	 * crowd out functions.
	 */
	admit_families(&allowance, &families, false,
		       min_u64(series_in_rows(&functions, options), allowance.left / 2));
	function_count = admit_rows(&allowance, &functions, options);

	put_export_series(out, profile, allowance.omitted);
	vec_for_each(family, &families) {
		if (family->chosen)
			family_write(out, family);
	}
	put_figures(out, "prof_module_", modules.at, module_count, estimated);
	put_figures(out, "prof_function_", functions.at, function_count, estimated);
	put_histograms(out, functions.at, function_count, options, estimated);
	error_sums_write(out, errors.at, error_count);

	free(errors.at);
	families_free(&families);
	rows_free(&modules);
	rows_free(&functions);
}
