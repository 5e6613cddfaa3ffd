// SPDX-License-Identifier: GPL-2.0
#include "export/paths.h"

#include <stdint.h>

#include "export/names.h"
#include "lib/map.h"
#include "model/deferred.h"
#include "model/slice.h"
#include "model/waits.h"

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

/* Finds or adds a path below @parent that is no node. */
static u32 extend(struct builder *builder, u32 parent, const char *mark, const char *name,
		  const char *module, const struct source *source)
{
	char *label = *module ? xasprintf("%s%s [%s]", mark, name, module) :
				xasprintf("%s%s", mark, name);
	u32 frame = frame_for(builder, label, module, source);
	void **slot = map_slot(&builder->leaves, (u64)parent << 32 | frame);

	free(label);
	if (!*slot)
		*slot = (void *)((uintptr_t)add_path(builder->paths, parent, frame) + 1);
	return (uintptr_t)*slot - 1;
}

/* This is the order of bcc's offwaketime, which flamegraph.pl --colors=chain knows. */
static u32 path_to_waker(struct builder *builder, const struct wait *wait, const char *mark)
{
	u32 path = wait->sleeper.node->index;
	const struct node *node;

	if (*wait->lock)
		path = extend(builder, path, "", wait->lock, wait->lock_module, NULL);
	path = extend(builder, path, "", "--", "", NULL);
	/* An interrupt's root would only repeat the waker's name. */
	for (node = wait->waker.node; node && (node->function || !wait->by_interrupt); node = node_above(node))
		path = extend(builder, path, mark, node_full_label(node), "", NULL);
	if (wait_hides_handler(wait))
		path = extend(builder, path, mark, wait->handler, wait->handler_module, NULL);
	return extend(builder, path, mark, *wait->waker.task ? wait->waker.task : "[unnamed]", "", NULL);
}

static void add_wakers(struct builder *builder, const char *mark)
{
	struct paths *paths = builder->paths;
	const struct wait *wait;

	paths->of_wait = xcalloc(paths->profile->waits.count, sizeof(*paths->of_wait));
	vec_for_each(wait, &paths->profile->waits) {
		if (wait->sleeper.node && wait->sleep_ns)
			paths->of_wait[wait->index] = path_to_waker(builder, wait, mark);
	}
}

struct paths *paths_new(struct profile *profile, const char *waker_mark)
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

		if (*site->at)
			path = extend(&builder, path, "", site->at, site->module, site->source);
		paths->of_site[i] = path;
	}
	if (waker_mark)
		add_wakers(&builder, waker_mark);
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
	free(paths->of_wait);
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
	} else if (value->has_wakers && paths->of_wait) {
		const struct wait *wait;

		vec_for_each(wait, &profile->waits) {
			u64 *share = &own[paths->of_wait[wait->index]];

			*share = sat_add(*share, wait->sleeper.node ? wait->sleep_ns : 0);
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
