// SPDX-License-Identifier: GPL-2.0
#include "export/paths.h"

#include <stdint.h>

#include "export/names.h"
#include "lib/map.h"
#include "model/deferred.h"
#include "model/slice.h"

/* Both maps hold an index plus one. */
struct builder {
	struct paths *paths;
	struct map frames;
	struct map leaves;
};

/* Call sites of two builds can have one label, and yet be different lines. */
static u32 frame_for(struct builder *builder, const char *label, const char *module,
		     const struct source *source)
{
	void **slot = map_slot_text(&builder->frames, source ? source->line : 0, label, "");
	struct paths *paths = builder->paths;

	if (!*slot) {
		vec_push(&paths->frames, ((struct frame){ name_as_text(label), module, source }));
		*slot = (void *)paths->frames.count;
	}
	return (uintptr_t)*slot - 1;
}

static u32 add_path(struct paths *paths, u32 parent, u32 frame)
{
	vec_push(&paths->list, ((struct path){ parent, frame }));
	return paths->list.count - 1;
}

static u32 leaf_for(struct builder *builder, u32 parent, const struct site *site)
{
	char *label = *site->module ? xasprintf("%s [%s]", site->at, site->module) :
				      xstrdup(site->at);
	u32 frame = frame_for(builder, label, site->module, site->source);
	void **slot = map_slot(&builder->leaves, (u64)parent << 32 | frame);

	free(label);
	if (!*slot)
		*slot = (void *)((uintptr_t)add_path(builder->paths, parent, frame) + 1);
	return (uintptr_t)*slot - 1;
}

struct paths *paths_new(struct profile *profile)
{
	struct paths *paths = xzalloc(sizeof(*paths));
	struct builder builder = { paths };
	const struct node *node;
	u32 outside;

	paths->profile = profile;
	deferred_spell_out(profile);
	vec_for_each(node, &profile->nodes) {
		const char *module = node->function ? node->function->module : "";

		add_path(paths, node->parent ? node->parent->index : NO_PARENT,
			 frame_for(&builder, node_full_label(node), module,
				   node->function ? node->function->source : NULL));
	}
	outside = add_path(paths, NO_PARENT, frame_for(&builder, "[outside]", "", NULL));

	paths->of_site = xcalloc(profile->sites.count, sizeof(*paths->of_site));
	for (size_t i = 0; i < profile->sites.count; i++) {
		const struct site *site = profile->sites.at[i];
		u32 path = site->node ? site->node->index : outside;

		paths->of_site[i] = *site->at ? leaf_for(&builder, path, site) : path;
	}
	map_free(&builder.frames);
	map_free(&builder.leaves);
	return paths;
}

void paths_free(struct paths *paths)
{
	for (size_t i = 0; i < paths->frames.count; i++)
		free(paths->frames.at[i].name);
	free(paths->frames.at);
	free(paths->list.at);
	free(paths->of_site);
	free(paths);
}

struct weight paths_weight(const struct paths *paths, const struct value *value)
{
	const struct profile *profile = paths->profile;
	u64 *own = xcalloc(paths->list.count, sizeof(*own));

	if (value->counter) {
		for (size_t i = 0; i < profile->sites.count; i++) {
			u64 *share = &own[paths->of_site[i]];

			*share = sat_add(*share, value_of_site(value, profile->sites.at[i]));
		}
	} else {
		u64 *of_nodes = value_of_nodes(value, profile);

		memcpy(own, of_nodes, (profile->nodes.count + 1) * sizeof(*own));
		free(of_nodes);
	}
	return (struct weight){ value, own };
}

void weight_divide(const struct paths *paths, struct weight weight)
{
	bool carries = streq(weight.value->unit, "ns") || streq(weight.value->unit, "bytes");
	u64 divisor = profile_per_calls(paths->profile), carry = divisor / 2;

	for (size_t i = 0; divisor && weight.value->additive && i < paths->list.count; i++) {
		u64 sum = sat_add(weight.own[i], carry);

		weight.own[i] = sum / divisor;
		if (carries)
			carry = sum % divisor;
	}
}

struct weights paths_weights(const struct paths *paths, const struct value *first)
{
	struct weights weights = {};

	vec_push(&weights, paths_weight(paths, first));
	for (const struct value *value = value_list(paths->profile); value->name; value++) {
		if (value->additive && !streq(value->name, first->name))
			vec_push(&weights, paths_weight(paths, value));
	}
	for (size_t i = 0; i < weights.count; i++)
		weight_divide(paths, weights.at[i]);
	return weights;
}

void weights_free(struct weights *weights)
{
	for (size_t i = 0; i < weights->count; i++)
		free(weights->at[i].own);
	free(weights->at);
}

bool weights_have_figures(const struct weights *weights, u32 path)
{
	for (size_t i = 0; i < weights->count; i++) {
		if (weights->at[i].own[path])
			return true;
	}
	return false;
}
