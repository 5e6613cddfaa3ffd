// SPDX-License-Identifier: GPL-2.0
#include <linux/errno.h>
#include <linux/jhash.h>
#include <linux/overflow.h>
#include <linux/string.h>

#include "lib/memory.h"
#include "names.h"

/**
 * struct kp_name - One name that is taken.
 * @node: In the table.
 * @group: Its owner, or NULL once that has gone.
 * @desc: The metric in @group.
 * @kind: That metric's kind.
 * @kept: It outlives @group.
 * @text: The name.
 */
struct kp_name {
	struct hlist_node node;
	const struct prof_group *group;
	const struct prof_desc *desc;
	enum prof_kind kind;
	bool kept;
	char text[];
};

#define MAX_SUFFIXES 7

/* The names that a metric takes. A final _ stands before the unit. */
static const char *const suffixes[__PROF_NR_KINDS][MAX_SUFFIXES] = {
	[PROF_KIND_COUNTER]	= { "" },
	[PROF_KIND_ARRAY]	= { "" },
	[PROF_KIND_GAUGE]	= { "" },
	[PROF_KIND_VALUE]	= { "" },
	[PROF_KIND_MAX]		= { "" },
	[PROF_KIND_INTEGRAL]	= { "", KP_SUFFIX_INTEGRAL, KP_SUFFIX_PEAK },
	/* Prometheus makes these of a histogram. */
	[PROF_KIND_HISTOGRAM]	= { "", "_bucket", "_count", "_sum" },
	[PROF_KIND_WEIGHTED]	= { "", "_bucket", "_count", "_sum" },
	[PROF_KIND_CYCLES]	= { KP_SUFFIX_CYCLES, KP_SUFFIX_NS },
	[PROF_KIND_TIMER]	= { KP_SUFFIX_CALLS, KP_SUFFIX_NS },
	[PROF_KIND_LOCK]	= { KP_SUFFIX_MISSES, KP_SUFFIX_WAIT },
	[PROF_KIND_SCOPE]	= { "" },
	[PROF_KIND_TREE_SUM]	= { "" },
	[PROF_KIND_TREE_PEAK]	= { "" },
	[PROF_KIND_TREE_MAX]	= { "" },
	[PROF_KIND_RESOURCE]	= { "", "_live_", "_live_count", "_peak_", "_total_",
				    "_total_count", "_largest_" },
};

static const char *const reserved_prefixes[] = { "lost_", "cost_", "calls_", "functions_" };

static const char *const reserved_names[] = {
	"time_ns", "generation", "elapsed_ns", "resources_replaced", "overhead_ns",
	"clamped_ns", "noise_floor_ns", "nodes", "memory_bytes",
	"pair_releases_ignored", "pair_releases_guessed", "traces_kept", "traces_dropped",
	"deferred_pending",
	/* A node's figures, which kprof selects by name as it does tree counters. */
	"calls", "self_ns", "total_ns", "sleep_ns", "wait_ns", "irq_ns", "hardirq_ns",
	"softirq_ns", "nmi_ns",
};

static bool is_reserved(const char *text)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(reserved_prefixes); i++)
		if (str_has_prefix(text, reserved_prefixes[i]))
			return true;
	return match_string(reserved_names, ARRAY_SIZE(reserved_names), text) >= 0;
}

static u32 hash_text(const char *text)
{
	return jhash(text, strlen(text), 0);
}

static size_t name_size(const char *text)
{
	return sizeof(struct kp_name) + strlen(text) + 1;
}

static struct kp_name *find_name(struct kp_names *names, const char *text)
{
	struct kp_name *name;

	hash_for_each_possible(names->table, name, node, hash_text(text))
		if (!strcmp(name->text, text))
			return name;
	return NULL;
}

static void free_name(struct kp_name *name)
{
	hash_del(&name->node);
	kp_free(name, name_size(name->text));
}

static int claim_name(struct kp_names *names, const struct prof_group *group,
		      const struct prof_desc *desc, const char *text, struct kp_error *err)
{
	struct kp_name *name = find_name(names, text);

	if (is_reserved(text))
		return kp_fail(err, -EEXIST, "the name %s is reserved for the profiler", text);
	if (name && name->group)
		return kp_fail(err, -EEXIST, "the name %s is taken by %s in the group %s",
			       text, name->desc->member, name->group->name);
	if (name && name->kind != desc->kind)
		return kp_fail(err, -EEXIST,
			       "the name %s belongs to a tree counter of another kind until prof_metrics is reloaded",
			       text);

	if (!name) {
		name = kp_alloc(name_size(text));
		if (!name)
			return kp_fail(err, -ENOMEM, "no memory for the name %s", text);
		memcpy(name->text, text, strlen(text) + 1);
		hash_add(names->table, &name->node, hash_text(text));
	}
	name->group = group;
	name->desc = desc;
	name->kind = desc->kind;
	return 0;
}

static int claim_metric(struct kp_names *names, const struct prof_group *group,
			const struct prof_desc *desc, struct kp_error *err)
{
	char text[KP_NAME_SIZE];
	int i, ret = 0;

	for (i = 0; !ret && i < MAX_SUFFIXES && suffixes[desc->kind][i]; i++) {
		const char *suffix = suffixes[desc->kind][i];

		kp_desc_name(group, desc, suffix, text);
		if (*suffix && suffix[strlen(suffix) - 1] == '_')
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%s", desc->unit);
		ret = claim_name(names, group, desc, text, err);
	}
	return ret;
}

int kp_names_claim(struct kp_names *names, const struct prof_group *group, struct kp_error *err)
{
	unsigned int i;
	int ret = 0;

	for (i = 0; !ret && i < group->nr_descs; i++)
		ret = claim_metric(names, group, &group->descs[i], err);
	if (ret)
		kp_names_release(names, group);
	return ret;
}

void kp_names_keep(struct kp_names *names, const struct prof_desc *desc)
{
	struct kp_name *name;
	int chain;

	hash_for_each(names->table, chain, name, node)
		if (name->desc == desc)
			name->kept = true;
}

void kp_names_release(struct kp_names *names, const struct prof_group *group)
{
	struct hlist_node *next;
	struct kp_name *name;
	int chain;

	hash_for_each_safe(names->table, chain, next, name, node) {
		if (name->group != group)
			continue;
		name->group = NULL;
		name->desc = NULL;
		if (!name->kept)
			free_name(name);
	}
}

void kp_names_destroy(struct kp_names *names)
{
	struct hlist_node *next;
	struct kp_name *name;
	int chain;

	hash_for_each_safe(names->table, chain, next, name, node)
		free_name(name);
}
