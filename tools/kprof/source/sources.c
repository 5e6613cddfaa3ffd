// SPDX-License-Identifier: GPL-2.0
#include "lib/map.h"
#include "model/inlining.h"
#include "source/search.h"
#include "source/sources.h"

#define MISSING_SHOWN 4

/*
 * struct lookup - one call of sources_add()
 * @ids: the build id of each module, by its name
 * @files: by module and build id, its debug file, or this struct if there is none
 * @missing: the names of those that have none, each once
 */
struct lookup {
	struct profile *profile;
	struct map ids, files;

	VEC(struct debug_file *) open;
	VEC(const char *) missing;
};

static bool no_lines;

bool sources_option(int option)
{
	if (option == OPTION_SYMBOLS)
		search_add(optarg);
	no_lines |= option == OPTION_NO_LINES;
	return option == OPTION_SYMBOLS || option == OPTION_NO_LINES;
}

static void note_missing(struct lookup *lookup, const char *module)
{
	const char *name;

	vec_for_each(name, &lookup->missing) {
		if (streq(name, module))
			return;
	}
	vec_push(&lookup->missing, module);
}

static struct debug_file *file_of(struct lookup *lookup, const char *module, const char *id)
{
	void **slot;

	if (!id || !*id)
		return NULL;
	slot = map_slot_text(&lookup->files, 0, module, id);
	if (!*slot) {
		*slot = (void *)search_debug_file(lookup->profile->system.release, module, id) ?: lookup;
		if (*slot == lookup)
			note_missing(lookup, module);
		else
			vec_push(&lookup->open, *slot);
	}
	return *slot == lookup ? NULL : *slot;
}

/*
 * Returns, for the caller to free, which functions are @wanted, by index. One that a
 * rule names and that was never called always is, since every summary speaks of it.
 */
static bool *choose(const struct profile *profile, unsigned int wanted)
{
	bool *chosen = functions_named_by_rules(profile);
	const struct function *function;
	const struct error *error;
	const struct node *node;

	vec_for_each(function, &profile->functions) {
		if (function_has_figures(function))
			chosen[function->index] = wanted & (SOURCES_OF_FUNCTIONS | SOURCES_OF_ALL_FUNCTIONS);
		else
			chosen[function->index] |= !!(wanted & SOURCES_OF_ALL_FUNCTIONS);
	}
	vec_for_each(node, &profile->nodes) {
		if ((wanted & SOURCES_OF_FUNCTIONS) && node->function)
			chosen[node->function->index] = true;
	}
	vec_for_each(error, &profile->errors)
		chosen[error->node->function->index] |= !!(wanted & SOURCES_OF_ERRORS);
	return chosen;
}

static void place_functions(struct lookup *lookup, unsigned int wanted)
{
	struct profile *profile = lookup->profile;
	bool *chosen = choose(profile, wanted);
	struct function *function;
	struct debug_file *file;

	vec_for_each(function, &profile->functions) {
		if (!chosen[function->index] || function->scope || function->source)
			continue;
		file = file_of(lookup, function->module,
			       map_get_text(&lookup->ids, 0, function->module, ""));
		if (file)
			debug_file_place_function(file, function, &profile->arena);
	}
	free(chosen);
}

static void place_sites(struct lookup *lookup, unsigned int wanted)
{
	struct debug_file *file;
	struct site *site;

	vec_for_each(site, &lookup->profile->sites) {
		if (site->source || !((wanted & SOURCES_OF_ALL_SITES) ||
				      ((wanted & SOURCES_OF_LIVE_SITES) && (site->live || site->value))))
			continue;
		file = file_of(lookup, site->module, site->build);
		if (file)
			debug_file_place_site(file, site, &lookup->profile->arena);
	}
}

static void write_hint(const struct lookup *lookup)
{
	struct profile *profile = lookup->profile;
	char *names = NULL;

	for (size_t i = 0; i < min_u64(lookup->missing.count, MISSING_SHOWN); i++)
		xappendf(&names, "%s%s", i ? ", " : "",
			 *lookup->missing.at[i] ? lookup->missing.at[i] : "vmlinux");
	if (lookup->missing.count > MISSING_SHOWN)
		xappendf(&names, " and %zu more", lookup->missing.count - MISSING_SHOWN);
	if (names)
		profile->source_hint = arena_printf(&profile->arena,
			"No source lines for %s: give --symbols DIR with the unstripped files, or install the debug package (Debian: linux-image-%s-dbg).",
			names, profile->system.release);
	free(names);
}

void sources_add(struct profile *profile, unsigned int wanted)
{
	struct lookup lookup = { profile };
	struct debug_file *file;
	struct build *build;

	if (no_lines)
		return;
	if (!profile->builds.count) {
		if (search_has_additions())
			note("%s has no build ids, so no debug file can be matched to it: record it again with this version",
			     profile->source);
		return;
	}
	vec_for_each(build, &profile->builds)
		*map_slot_text(&lookup.ids, 0, build->module, "") = (void *)build->id;
	place_functions(&lookup, wanted);
	place_sites(&lookup, wanted);
	search_refuse_strangers(profile);
	write_hint(&lookup);

	vec_for_each(file, &lookup.open)
		debug_file_close(file);
	free(lookup.open.at);
	free(lookup.missing.at);
	map_free(&lookup.ids);
	map_free(&lookup.files);
}
