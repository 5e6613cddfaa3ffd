// SPDX-License-Identifier: GPL-2.0
#include "export/errors.h"
#include "export/names.h"
#include "export/series.h"
#include "lib/errnos.h"
#include "lib/map.h"
#include "model/errors.h"

static int compare_sums(const void *left, const void *right)
{
	const struct error_sum *a = left, *b = right;

	return compare_u64(b->began, a->began) ?: compare_u64(b->returned, a->returned) ?:
	       strcmp(a->function->full_label, b->function->full_label) ?:
	       compare_u64(a->number, b->number);
}

struct error_sums error_sums_of(const struct profile *profile)
{
	struct error_sums sums = {};
	const struct error *error;
	struct map places = {};

	vec_for_each(error, &profile->errors) {
		const struct function *function = error->node->function;
		void **place = map_slot(&places, (u64)function->index << 32 | error->number);
		struct error_sum *sum;

		if (!*place) {
			vec_push(&sums, ((struct error_sum){ function, error->number }));
			*place = (void *)sums.count;
		}
		sum = &sums.at[(size_t)*place - 1];
		sum->returned = sat_add(sum->returned, error->count);
		sum->began = sat_add(sum->began, error_begins(error) ? error->count : 0);
		sum->guessed |= !!error->guessed;
	}
	map_free(&places);
	vec_sort(&sums, compare_sums);
	return sums;
}

static void put_family(FILE *out, const struct error_sum *sums, size_t count, bool began)
{
	const char *family = began ? "prof_function_errors_began_total" : "prof_function_errors_total";

	series_put_family(out, family, "counter", began ?
			  "Calls that returned an errno which no hooked callee had given them" :
			  "Calls that returned an errno");
	for (const struct error_sum *sum = sums; sum < sums + count; sum++) {
		struct numeral number = errno_name(sum->number);
		char *name = name_in_module(sum->function);
		struct series series = { family, 0, {
			{ "module", module_name(sum->function->module) },
			{ "function", name },
			{ "errno", number.text },
			{ sum->guessed ? "guessed" : NULL, "1" },
		} };

		series_put(out, &series, began ? sum->began : sum->returned);
		free(name);
	}
}

void error_sums_write(FILE *out, const struct error_sum *sums, size_t count)
{
	if (!count)
		return;
	put_family(out, sums, count, false);
	put_family(out, sums, count, true);
}
