// SPDX-License-Identifier: GPL-2.0
#include "lib/map.h"
#include "lib/numeral.h"
#include "model/errors.h"

/*
 * struct chain - what follows from the records below an error
 * @origin: the record at which its errno began
 * @syscall: the outermost system call among those, or NULL
 * @left: its count, less the calls whose error a caller passed on or converted
 */
struct chain {
	const struct error *origin;
	const char *syscall;
	u64 left;
	bool inferred;
};

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[OUTCOMES] = {
		"syscall", "probe", "returned", "converted", "handled",
	};

	return names[outcome];
}

bool profile_counts_errors(const struct profile *profile)
{
	return profile->errors.count || streq(profile_setting(profile, "errors"), "1");
}

/* "read" for __x64_sys_read and its like, or NULL. */
static const char *syscall_of(const struct function *function)
{
	static const char *const prefixes[] = {
		"__x64_sys_", "__ia32_sys_", "__ia32_compat_sys_", "__x32_compat_sys_",
		"__x64_compat_sys_", "__arm64_sys_", "__arm64_compat_sys_", "__do_sys_", "__se_sys_",
	};

	for (size_t i = 0; !*function->module && i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(function->name, prefixes[i]))
			return function->name + strlen(prefixes[i]);
	}
	return NULL;
}

/* Whether a function lies between the two, other than a client's region. */
static bool has_gap(const struct error *error)
{
	for (const struct node *node = error->from->node->parent;
	     node && node->depth > error->node->depth; node = node->parent) {
		if (!node->function->scope)
			return true;
	}
	return false;
}

/* Returns an array by the errors' index, for the caller to free. */
static struct chain *follow_chains(const struct profile *profile)
{
	struct chain *chains = xcalloc(profile->errors.count, sizeof(*chains));
	const struct error *error;

	vec_for_each(error, &profile->errors) {
		struct chain *chain = &chains[error->index];
		struct chain *from = error->from ? &chains[error->from->index] : NULL;

		*chain = (struct chain){ error, syscall_of(error->node->function), error->count };
		if (from && (error->at_once || !error_begins(error)))
			from->left = sat_sub(from->left, error->count);
		if (error_begins(error))
			continue;
		chain->origin = from->origin;
		chain->syscall = chain->syscall ?: from->syscall;
		chain->inferred = from->inferred || has_gap(error);
	}
	return chains;
}

/* The driver core gives a probe's errno a positive sign, and so it seems handled there. */
static bool ends_probe(const struct node *node)
{
	const char *caller = node->parent->function->name;

	return streq(caller, "really_probe") && strstr(node->function->name, "probe");
}

static enum outcome outcome_of(const struct error *error, const struct chain *chain)
{
	if (chain->syscall)
		return OUTCOME_SYSCALL;
	if (!error->node->parent || !error->node->parent->function || error->node->parent->function->means)
		return OUTCOME_RETURNED;
	return ends_probe(error->node) ? OUTCOME_PROBE : OUTCOME_HANDLED;
}

/* @places has, by what makes two fates the same, one more than the index in @fates. */
struct collector {
	const struct chain *chains;
	struct fates fates;
	struct map places;
};

/* Adds @count calls for which @error was the last return of its errno. */
static void add_fate(struct collector *collector, const struct error *error, u64 count, u64 became)
{
	const struct chain *chain = &collector->chains[error->index];
	const struct error *origin = chain->origin;
	const struct error *cause = origin->from ? collector->chains[origin->from->index].origin : NULL;
	void **place = map_slot_text(&collector->places,
				     (u64)origin->node->index << 32 | error->node->index,
				     format_number(error->number).text, format_number(became).text);
	struct fate *fate;

	if (!*place) {
		vec_push(&collector->fates, ((struct fate){
			.number = error->number,
			.outcome = became ? OUTCOME_CONVERTED : outcome_of(error, chain),
			.origin = origin->node,
			.reached = error->node,
			.syscall = became ? "" : chain->syscall ?: "",
			.became = became,
		}));
		*place = (void *)collector->fates.count;
	}
	fate = &collector->fates.at[(size_t)*place - 1];
	fate->count = sat_add(fate->count, count);
	fate->guessed |= !!origin->guessed;
	fate->inferred |= chain->inferred;
	if (cause && fate->cause && cause->node == fate->cause->node &&
	    cause->number == fate->cause->number && fate->at_once == !!origin->at_once) {
		fate->cause_count = sat_add(fate->cause_count, count);
	} else if (cause && count > fate->cause_count) {
		fate->cause = cause;
		fate->cause_count = count;
		fate->at_once = origin->at_once;
	}
}

static int compare_fates(const void *left, const void *right)
{
	const struct fate *a = left, *b = right;

	return compare_u64(min_u64(a->outcome, OUTCOME_CONVERTED),
			   min_u64(b->outcome, OUTCOME_CONVERTED)) ?:
	       compare_u64(a->reached->depth, b->reached->depth) ?: compare_u64(b->count, a->count) ?:
	       compare_u64(a->number, b->number) ?: compare_u64(a->origin->index, b->origin->index) ?:
	       compare_u64(a->became, b->became);
}

struct fates errors_fates(const struct profile *profile)
{
	struct chain *chains = follow_chains(profile);
	struct collector collector = { chains };
	const struct error *error;

	vec_for_each(error, &profile->errors) {
		if (chains[error->index].left)
			add_fate(&collector, error, chains[error->index].left, 0);
		if (error->from && error->at_once && error->count && error_begins(error))
			add_fate(&collector, error->from, error->count, error->number);
	}
	vec_sort(&collector.fates, compare_fates);
	map_free(&collector.places);
	free(chains);
	return collector.fates;
}
