// SPDX-License-Identifier: GPL-2.0
#include "model/match.h"
#include "model/naming.h"
#include "model/renames.h"

#define RENAMES_SHOWN 5

/* Sets of the sides on which something was called. */
enum { BEFORE = 1, AFTER = 2, BOTH = BEFORE | AFTER };

/*
 * struct family - the functions of one stem, module and instance that were called
 * @sides: where any of them was
 * @changed: one of them was called on only one side
 * @busiest: by side, the one with the most calls
 * @heir: the family after that this one, which was called only before, has become
 */
struct family {
	unsigned int sides;
	bool changed;
	const struct function *busiest[BOTH];
	struct family *heir;
};

/* @sides has, by function_slot(), the sides of each function. */
struct renames {
	struct map sides, families;

	VEC(struct family *) all;
	struct arena arena;
};

static void **family_slot(struct renames *renames, const struct function *function)
{
	struct function key = { .module = function->module, .instance = function->instance,
				.scope = function->scope };
	char *stem = function->scope ? xstrdup(function->name) : name_stem(function->name);
	void **slot;

	key.name = stem;
	slot = function_slot(&renames->families, &key);
	free(stem);
	return slot;
}

static void add_member(struct renames *renames, const struct function *function, unsigned int side)
{
	void **slot = function_slot(&renames->sides, function);
	struct family *family;

	*slot = (void *)((size_t)*slot | side);
	slot = family_slot(renames, function);
	if (!*slot) {
		*slot = arena_alloc(&renames->arena, sizeof(*family));
		vec_push(&renames->all, *slot);
	}
	family = *slot;
	family->sides |= side;
	if (!family->busiest[side] || function->times.calls > family->busiest[side]->times.calls)
		family->busiest[side] = function;
}

/* Files @family under the stem of @name, or @ambiguous if another has that already. */
static void offer(struct map *heirs, const char *name, struct family *family, void *ambiguous)
{
	char *stem = name_stem(name);
	void **slot = map_slot_text(heirs, 0, stem, "");

	*slot = !*slot || *slot == family ? family : ambiguous;
	free(stem);
}

static struct family *claim(struct map *heirs, const char *name)
{
	char *stem = name_stem(name);
	void *heir = map_get_text(heirs, 0, stem, "");

	free(stem);
	return heir == heirs ? NULL : heir;
}

/* Static functions of one name in two modules are unrelated, so only the kernel's can move. */
static bool can_inherit(const struct family *heir, const struct function *old)
{
	const struct function *new = heir->busiest[AFTER];

	return heir->sides == AFTER && new->instance == old->instance &&
	       (!*new->module || !*old->module || streq(new->module, old->module));
}

/* Pairs off the families that were called on one side only, by any of their names. */
static void find_heirs(struct renames *renames)
{
	char alias[KP_SYMBOL_SIZE];
	struct family *family;
	struct map heirs = {};

	vec_for_each(family, &renames->all) {
		if (family->sides != AFTER || family->busiest[AFTER]->scope)
			continue;
		offer(&heirs, family->busiest[AFTER]->name, family, &heirs);
		for_each_alias(alias, family->busiest[AFTER])
			offer(&heirs, alias, family, &heirs);
	}
	vec_for_each(family, &renames->all) {
		const struct function *old = family->busiest[BEFORE];
		struct family *heir;

		if (family->sides != BEFORE || old->scope)
			continue;
		heir = claim(&heirs, old->name);
		for_each_alias(alias, old)
			heir = heir ?: claim(&heirs, alias);
		if (!heir || !can_inherit(heir, old))
			continue;
		family->heir = heir;
		heir->sides = BOTH;
		heir->busiest[BEFORE] = old;
	}
	map_free(&heirs);
}

/* The function whose name @function is to take, or NULL if it keeps its own. */
static const struct function *namesake(struct renames *renames, const struct function *function)
{
	const struct family *family = function->times.calls ? *family_slot(renames, function) : NULL;

	if (family && family->heir)
		family = family->heir;
	return family && family->changed && family->sides == BOTH ? family->busiest[AFTER] : NULL;
}

/* A call from "f" to "f.part.0" is no further call of the two together, and its time is in f's. */
static void take_out_inner_calls(struct profile *profile, const struct function **namesakes)
{
	const struct node *node;

	vec_for_each(node, &profile->nodes) {
		struct function *inner = node->function;
		const struct function *outer = node->parent ? node->parent->function : NULL;
		struct times *times;

		if (!inner || !outer || inner == outer || !namesakes[inner->index] ||
		    namesakes[inner->index] != namesakes[outer->index])
			continue;
		times = &inner->times;
		times->calls = sat_sub(times->calls, node->times.calls);
		times->total_ns = sat_sub(times->total_ns, node->times.total_ns);
		times->sleep_ns = sat_sub(times->sleep_ns, node->times.sleep_ns);
		times->wait_ns = sat_sub(times->wait_ns, node->times.wait_ns);
		times->hardirq_ns = sat_sub(times->hardirq_ns, node->times.hardirq_ns);
		times->softirq_ns = sat_sub(times->softirq_ns, node->times.softirq_ns);
		times->nmi_ns = sat_sub(times->nmi_ns, node->times.nmi_ns);
		times->overhead_ns = sat_sub(times->overhead_ns, node->times.overhead_ns);
		inner->untimed = min_u64(inner->untimed, times->calls);
	}
}

/* Renames the functions of @profile in place. Returns whether there were any to rename. */
static bool rename_functions(struct profile *profile, const struct function **namesakes)
{
	struct function *function;
	bool any = false;

	take_out_inner_calls(profile, namesakes);
	vec_for_each(function, &profile->functions) {
		const struct function *new = namesakes[function->index];

		if (!new || (streq(new->name, function->name) && streq(new->module, function->module)))
			continue;
		function_add_aliases(profile, function, function->name);
		function->name = arena_strdup(&profile->arena, new->name);
		function->module = arena_strdup(&profile->arena, new->module);
		any = true;
	}
	return any;
}

static void note_renames(const struct renames *renames)
{
	const struct family *family;
	char *pairs = NULL;
	size_t count = 0;

	vec_for_each(family, &renames->all) {
		const char *old, *new;

		if (!family->changed || family->sides != BOTH || count++ >= RENAMES_SHOWN)
			continue;
		old = family->busiest[BEFORE]->full_label;
		new = family->busiest[AFTER]->full_label;
		xappendf(&pairs, streq(old, new) ? "%s%s with its clones" : "%s%s with %s",
			 pairs ? ", " : "", old, new);
	}
	if (count > RENAMES_SHOWN)
		xappendf(&pairs, " and %zu more", count - RENAMES_SHOWN);
	if (pairs)
		note("names or clones differ between the builds, so this matches %s", pairs);
	free(pairs);
}

static void find_families(struct renames *renames, struct profile **profiles, size_t count,
			  size_t before)
{
	const struct function *function;

	for (size_t i = 0; i < count; i++) {
		vec_for_each(function, &profiles[i]->functions) {
			if (function->times.calls)
				add_member(renames, function, i < before ? BEFORE : AFTER);
		}
	}
	for (size_t i = 0; i < count; i++) {
		vec_for_each(function, &profiles[i]->functions) {
			if (function->times.calls &&
			    (size_t)*function_slot(&renames->sides, function) != BOTH)
				((struct family *)*family_slot(renames, function))->changed = true;
		}
	}
	find_heirs(renames);
}

int profiles_follow_renames(struct profile **profiles, size_t count, size_t before)
{
	const struct function ***namesakes = xcalloc(count, sizeof(*namesakes)), *function;
	bool *renamed = xcalloc(count, sizeof(*renamed));
	struct renames renames = {};
	int status = 0;

	find_families(&renames, profiles, count, before);
	note_renames(&renames);
	/* In three passes, since the families and the namesakes point into all of the profiles. */
	for (size_t i = 0; i < count; i++) {
		namesakes[i] = xcalloc(profiles[i]->functions.count, sizeof(**namesakes));
		vec_for_each(function, &profiles[i]->functions)
			namesakes[i][function->index] = namesake(&renames, function);
	}
	for (size_t i = 0; i < count; i++)
		renamed[i] = rename_functions(profiles[i], namesakes[i]);
	for (size_t i = 0; i < count; i++) {
		/* Copying adds up the functions and the paths that now have one name. */
		struct profile *copy = renamed[i] && !status ? profile_copy(profiles[i]) : NULL;

		if (copy) {
			profile_free(profiles[i]);
			profiles[i] = copy;
		} else if (renamed[i]) {
			status = EXIT_FAILURE;
		}
		free(namesakes[i]);
	}
	map_free(&renames.sides);
	map_free(&renames.families);
	arena_free(&renames.arena);
	free(renames.all.at);
	free(namesakes);
	free(renamed);
	return status;
}
