// SPDX-License-Identifier: GPL-2.0
#include "lib/numeral.h"
#include "model/deferred.h"

/* From this share of the calls on, a report says that they were out of scope. */
#define LARGE_SHARE (1.0 / 3)

bool profile_follows(const struct profile *profile)
{
	return streq(profile_setting(profile, "follow"), "1");
}

bool node_is_deferred(const struct node *node)
{
	while (node->parent && !node->deferred)
		node = node->parent;
	return node->deferred;
}

u64 *deferred_times(const struct profile *profile)
{
	u64 *times = xcalloc(profile->nodes.count, sizeof(*times));
	u64 *own = xcalloc(profile->nodes.count, sizeof(*own));

	/* An item that is still running has no total yet, so add up the self times below it. */
	for (size_t i = profile->nodes.count; i--;) {
		const struct node *node = profile->nodes.at[i];
		const struct node *above = node->deferred ? node->origin : node->parent;

		own[i] = sat_add(own[i], node->times.self_ns);
		if (!above)
			continue;
		times[above->index] = sat_add(times[above->index], times[i]);
		if (node->deferred)
			times[above->index] = sat_add(times[above->index], own[i]);
		else
			own[above->index] = sat_add(own[above->index], own[i]);
	}
	free(own);
	return times;
}

/* @images has, by the old index of a node, the frame that stands for it as a submitter. */
struct speller {
	struct profile *profile;
	struct node **images, *top;

	VEC(struct node *) nodes;
};

static struct node *add_frame(struct speller *speller, struct node *parent, const char *name)
{
	struct node *frame = arena_alloc(&speller->profile->arena, sizeof(*frame));

	*frame = (struct node){ .parent = parent, .name = name, .callback = "", .context = "", .depth = 1 };
	vec_push(&speller->nodes, frame);
	return frame;
}

static struct node *image_of(struct speller *speller, const struct node *node)
{
	struct node **image = node ? &speller->images[node->index] : &speller->top;

	if (!*image && !node)
		*image = add_frame(speller, NULL, "[deferred]");
	else if (!*image)
		*image = add_frame(speller, image_of(speller, node_above(node)),
				   arena_printf(&speller->profile->arena, "from %s", node_full_label(node)));
	return *image;
}

void deferred_spell_out(struct profile *profile)
{
	struct speller speller = { profile, xcalloc(profile->nodes.count, sizeof(*speller.images)) };
	struct node *node;

	vec_for_each(node, &profile->nodes) {
		if (node->deferred && !node->parent) {
			node->parent = image_of(&speller, node->origin);
			node->name = arena_printf(&profile->arena, "to %s", *node->callback ? node->callback :
						  node->child ? node_label(node->child) : "nothing");
		}
		vec_push(&speller.nodes, node);
	}
	vec_for_each(node, &speller.nodes)
		node->index = node_i;
	free(profile->nodes.at);
	profile->nodes.at = speller.nodes.at;
	profile->nodes.count = speller.nodes.count;
	profile->nodes.room = speller.nodes.room;
	free(speller.images);
}

char *summary_of_deferred(const struct profile *profile)
{
	bool *deferred = xcalloc(profile->nodes.count, sizeof(*deferred));
	u64 items = 0, cpu_ns = 0, pending = profile_number(profile, "deferred_pending");
	const struct node *node;
	char *line;

	/* One item can run inside another, so their totals would count some time twice. */
	vec_for_each(node, &profile->nodes) {
		deferred[node->index] = node->deferred || (node->parent && deferred[node->parent->index]);
		if (deferred[node->index])
			cpu_ns = sat_add(cpu_ns, node->times.self_ns);
		if (node->parent && node->parent->deferred)
			items = sat_add(items, node->times.calls);
	}
	free(deferred);
	if (!items && !profile_follows(profile))
		return NULL;
	line = xasprintf("Deferred: %s of CPU time in %s item%s, under their submitters in kprof report --tree.",
			 format_time(cpu_ns).text, format_count(items).text, items == 1 ? "" : "s");
	if (pending)
		xappendf(&line, " %s had yet to run.", format_count(pending).text);
	return line;
}

char *summary_of_scope(const struct profile *profile)
{
	double outside = profile_number(profile, "calls_out_of_scope");
	double share = outside ? outside / (outside + profile_number(profile, "calls_entered")) : 0;
	bool by_task = *profile_setting(profile, "pids") || *profile_setting(profile, "cgroup");
	const char *inside = profile_has_under(profile) ? "--under" :
			     *profile_setting(profile, "when") ? "--when" : NULL;
	/* Rounded down, so that 100% means all. */
	int percent = 100 * share;

	if (share < LARGE_SHARE || profile_follows(profile))
		return NULL;
	/* With no task filter, these are the calls that other code makes of a pair's functions. */
	if (*profile_setting(profile, "pair") && !by_task)
		return NULL;
	if (!inside)
		return xasprintf("Out of scope: %d%% of the hooked functions' calls. --follow adds the work that was deferred to other tasks; -a records every task.",
				 percent);
	return xasprintf("Out of scope: %d%% of the hooked functions' calls, made outside %s%s. --follow adds deferred work%s.",
			 percent, inside, by_task ? " or by other tasks" : "",
			 by_task ? "; -a records every task" : "");
}
