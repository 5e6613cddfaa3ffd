// SPDX-License-Identifier: GPL-2.0
/*
 * Prometheus's text format, within a bound on the number of series.
 *
 * There is no series for "the other functions": it would fall whenever one of
 * them got a series of its own, which rate() takes for a restart. The sums for
 * each module cover every function instead.
 */
#include "export/families.h"
#include "export/formats.h"
#include "export/names.h"
#include "export/series.h"
#include "lib/map.h"

/* The same edges everywhere, so that machines can be added up: 127 ns to 69 s. */
#define FIRST_EDGE_BITS 7
#define EDGES 30

/* prof_export_info and prof_export_omitted_series */
#define EXPORT_SERIES 2

enum figure { CALLS, SELF, CPU, SLEEP, WAIT, IRQ, MAX, PARTIAL, FIGURES };

/* A module has the figures that can be added up over functions. */
#define MODULE_FIGURES (SELF + 1)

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
};

/* A function, or a module if @function is NULL. */
struct row {
	const struct function *function;
	const char *module;
	char *name;
	u64 rank;
	u64 figures[FIGURES];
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

/* The label that is unique within its module, such as "show#2". */
static char *name_in_module(const struct function *function)
{
	char *name = xstrdup(function->full_label);
	char *suffix = xasprintf(" [%s]", function->module);
	size_t length = strlen(name), cut = strlen(suffix);

	if (*function->module && length > cut && streq(name + length - cut, suffix))
		name[length - cut] = '\0';
	free(suffix);
	return name;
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

static struct rows function_rows(const struct profile *profile, const struct value *value)
{
	u64 *ranks = ranks_of(profile, value);
	const struct function *function;
	struct rows rows = {};

	vec_for_each(function, &profile->functions) {
		const struct times *times = &function->times;

		if (!function_has_figures(function))
			continue;
		vec_push(&rows, ((struct row){
			function, function->module, name_in_module(function),
			ranks[function->index], {
				[CALLS] = times->calls,
				[SELF] = times->self_ns,
				[CPU] = times->total_ns,
				[SLEEP] = times->sleep_ns,
				[WAIT] = times->wait_ns,
				[IRQ] = times_irq_ns(times),
				[MAX] = function->max_ns,
				[PARTIAL] = function->partial,
			}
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
		for (int i = 0; i < MODULE_FIGURES; i++)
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

/* Returns how many of @count things fit, at @each series apiece. */
static size_t admit(struct allowance *allowance, size_t count, u64 each)
{
	size_t fitting = min_u64(count, allowance->left / each);

	allowance->left -= fitting * each;
	allowance->omitted += (count - fitting) * each;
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
			family->chosen = admit(allowance, 1, family->series);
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

static void put_figures(FILE *out, const char *prefix, int figure_count,
			const struct row *rows, size_t count)
{
	for (int figure = 0; count && figure < figure_count; figure++) {
		char *name = xasprintf("%s%s", prefix, figures[figure].name);

		series_put_family(out, name, figures[figure].type, figures[figure].help);
		for (size_t i = 0; i < count; i++) {
			struct series series = series_of(name, figures[figure].decimals, &rows[i]);

			series_put(out, &series, rows[i].figures[figure]);
		}
		free(name);
	}
}

static void put_histograms(FILE *out, const struct row *rows, size_t count)
{
	static const char name[] = "prof_function_duration_seconds";
	u64 edges[EDGES];

	for (int i = 0; i < EDGES; i++)
		edges[i] = (1ULL << (FIRST_EDGE_BITS + i)) - 1;
	if (count)
		series_put_family(out, name, "histogram", "Wall time of one call");
	for (size_t i = 0; i < count; i++) {
		struct series series = series_of(name, NS_DECIMALS, &rows[i]);
		const struct function *function = rows[i].function;

		series_put_histogram(out, &series, &function->histogram,
				     times_wall_ns(&function->times), edges, EDGES);
	}
}

static void put_export_series(FILE *out, const struct system *system, u64 omitted_series)
{
	struct series omitted = { "prof_export_omitted_series" };
	struct series info = { "prof_export_info", 0, {
		{ "release", system->release },
		{ "machine", system->machine },
		{ "version", system->version },
		{ "backend", system->backend },
	} };

	series_put_family(out, info.name, "gauge", "The kernel and the module that were read");
	series_put(out, &info, 1);
	series_put_family(out, omitted.name, "gauge", "Series that --max-series left out");
	series_put(out, &omitted, omitted_series);
}

void write_prometheus(FILE *out, struct profile *profile, const struct export_options *options)
{
	u64 each = FIGURES + (options->no_histograms ? 0 : EDGES + HISTOGRAM_EXTRA_SERIES);
	struct allowance allowance = { options->max_series - EXPORT_SERIES };
	struct rows functions = function_rows(profile, options->value);
	struct rows modules = module_rows(&functions);
	struct families families = families_of(profile);
	size_t module_count, function_count;
	const struct family *family;

	admit_families(&allowance, &families, true, 0);
	module_count = admit(&allowance, modules.count, MODULE_FIGURES);
	/*
	 * Reserve up to half of what is left, so that clients' metrics cannot
	 * crowd out functions.
	 */
	admit_families(&allowance, &families, false,
		       min_u64(functions.count * each, allowance.left / 2));
	function_count = admit(&allowance, functions.count, each);

	put_export_series(out, &profile->system, allowance.omitted);
	vec_for_each(family, &families) {
		if (family->chosen)
			family_write(out, family);
	}
	put_figures(out, "prof_module_", MODULE_FIGURES, modules.at, module_count);
	put_figures(out, "prof_function_", FIGURES, functions.at, function_count);
	if (!options->no_histograms)
		put_histograms(out, functions.at, function_count);

	families_free(&families);
	rows_free(&modules);
	rows_free(&functions);
}
