// SPDX-License-Identifier: GPL-2.0
#include <linux/ctype.h>
#include <linux/errno.h>
#include <linux/math64.h>
#include <linux/string.h>

#include "declare.h"

#define AT_MOST		"at most " __stringify(PROF_MAX_NAME) " in all"
#define NAME_RULE	"a letter followed by letters, digits or _, " AT_MOST
#define SLOT_RULE	"letters, digits, _ or -, " AT_MOST
#define UNIT_RULE	"letters, digits or any of _-/%*, " AT_MOST

static const size_t handle_sizes[__PROF_NR_KINDS] = {
	[PROF_KIND_COUNTER]	= sizeof(struct prof_counter),
	[PROF_KIND_ARRAY]	= sizeof(struct prof_array),
	[PROF_KIND_GAUGE]	= sizeof(struct prof_gauge),
	[PROF_KIND_VALUE]	= sizeof(struct prof_value),
	[PROF_KIND_MAX]		= sizeof(struct prof_max),
	[PROF_KIND_INTEGRAL]	= sizeof(struct prof_integral),
	[PROF_KIND_HISTOGRAM]	= sizeof(struct prof_histogram),
	[PROF_KIND_TIMER]	= sizeof(struct prof_timer),
	[PROF_KIND_LOCK]	= sizeof(struct prof_lock),
	[PROF_KIND_SCOPE]	= sizeof(struct prof_scope),
	[PROF_KIND_TREE_SUM]	= sizeof(struct prof_tree),
	[PROF_KIND_TREE_PEAK]	= sizeof(struct prof_tree),
	[PROF_KIND_TREE_MAX]	= sizeof(struct prof_tree),
	[PROF_KIND_RESOURCE]	= sizeof(struct prof_resource),
	[PROF_KIND_CYCLES]	= sizeof(struct prof_counter),
	[PROF_KIND_WEIGHTED]	= sizeof(struct prof_weighted),
};

void *kp_group_next_handle(const struct prof_group *group, const struct prof_desc *desc,
			   void *previous)
{
	if (!previous)
		return (void *)group + ALIGN(sizeof(*group), 8);
	return previous + ALIGN(handle_sizes[desc[-1].kind], 8);
}

void kp_desc_name(const struct prof_group *group, const struct prof_desc *desc,
		  const char *suffix, char name[KP_NAME_SIZE])
{
	if (desc->name)
		snprintf(name, KP_NAME_SIZE, "%s%s", desc->name, suffix);
	else
		snprintf(name, KP_NAME_SIZE, "%s_%s%s", group->name, desc->member, suffix);
}

const char *kp_desc_slot(const struct prof_desc *desc, unsigned int slot,
			 char number[KP_SLOT_NUMBER_SIZE])
{
	if (slot >= desc->nr_slots)
		return KP_SLOT_OUT_OF_RANGE;
	if (desc->slots && desc->slots[slot])
		return desc->slots[slot];
	snprintf(number, KP_SLOT_NUMBER_SIZE, "%u", slot);
	return number;
}

/* Whether @text is short, and made of ASCII letters, digits and @others. */
static bool is_word(const char *text, const char *others)
{
	if (!text || !*text || strnlen(text, PROF_MAX_NAME + 1) > PROF_MAX_NAME)
		return false;
	for (; *text; text++)
		if (!(isascii(*text) && isalnum(*text)) && !strchr(others, *text))
			return false;
	return true;
}

/* A subset of what Prometheus allows, so that no export has to change one. */
static bool is_name(const char *text)
{
	return is_word(text, "_") && isalpha(*text);
}

static bool is_line(const char *text)
{
	if (!text || !*text || strnlen(text, PROF_MAX_HELP + 1) > PROF_MAX_HELP)
		return false;
	for (; *text; text++)
		if (isascii(*text) && iscntrl(*text))
			return false;
	return true;
}

/* Escapes @text, so that it cannot break the log's line. */
static int malformed(struct kp_error *err, const char *owner, const char *what, const char *text,
		     const char *rule)
{
	text = text ?: "";
	return kp_fail(err, -EINVAL, "%s: the %s \"%*pE\" must be %s",
		       owner, what, (int)strnlen(text, PROF_MAX_NAME + 1), text, rule);
}

static int check_slots(const struct prof_desc *desc, const char *name, struct kp_error *err)
{
	char number[KP_SLOT_NUMBER_SIZE];
	unsigned int i, j;

	if (!desc->nr_slots || desc->nr_slots > PROF_MAX_SLOTS)
		return kp_fail(err, -EINVAL,
			       "%s: an ARRAY needs PROF_SLOTS() or PROF_NUMBERED_SLOTS() with 1 to %d slots",
			       name, PROF_MAX_SLOTS);
	if (!is_name(desc->label))
		return malformed(err, name, "label", desc->label, NAME_RULE);

	for (i = 0; desc->slots && i < desc->nr_slots; i++) {
		const char *slot = desc->slots[i];

		if (!slot)
			continue;
		if (!is_word(slot, "_-"))
			return malformed(err, name, "slot", slot, SLOT_RULE);
		for (j = 0; j <= desc->nr_slots; j++)
			if (j != i && !strcmp(slot, kp_desc_slot(desc, j, number)))
				return kp_fail(err, -EEXIST, "%s: two slots are called %s",
					       name, slot);
	}
	return 0;
}

static int check_tiers(const struct prof_desc *desc, const char *name, struct kp_error *err)
{
	u64 floor = 0, bins = 0, steps, rest;
	unsigned int i;

	if (desc->nr_tiers > PROF_MAX_TIERS)
		return kp_fail(err, -EINVAL, "%s: more than %d tiers", name, PROF_MAX_TIERS);

	for (i = 0; i < desc->nr_tiers; i++) {
		const struct prof_tier *tier = &desc->tiers[i];

		if (!tier->step || tier->limit <= floor || tier->limit == U64_MAX)
			return kp_fail(err, -EINVAL,
				       "%s: tier %u needs a step above 0, and a limit above %llu and below 2^64 - 1",
				       name, i + 1, floor);
		steps = div64_u64_rem(tier->limit - floor, tier->step, &rest);
		if (rest)
			return kp_fail(err, -EINVAL,
				       "%s: steps of %llu do not lead from %llu to %llu",
				       name, tier->step, floor, tier->limit);
		if (steps > PROF_MAX_SLOTS - bins)
			return kp_fail(err, -EINVAL, "%s: more than %d buckets",
				       name, PROF_MAX_SLOTS);
		bins += steps;
		floor = tier->limit;
	}
	return 0;
}

static int check_options(const struct prof_desc *desc, const char *name, struct kp_error *err)
{
	bool weighted = desc->kind == PROF_KIND_WEIGHTED;

	if (desc->kind != PROF_KIND_ARRAY &&
	    ((desc->label && !weighted) || desc->nr_slots || desc->sparse))
		return kp_fail(err, -EINVAL, "%s: only an ARRAY has slots", name);
	if (desc->kind != PROF_KIND_HISTOGRAM && !weighted && desc->nr_tiers)
		return kp_fail(err, -EINVAL, "%s: only a HISTOGRAM or a WEIGHTED has tiers", name);
	if (weighted && !is_word(desc->label, "_-/%*"))
		return malformed(err, name, "weights' unit", desc->label, UNIT_RULE);
	if (!kp_desc_on_tree(desc) && desc->hooked_only)
		return kp_fail(err, -EINVAL,
			       "%s: PROF_HOOKED_ONLY is for tree counters and resources", name);

	if (desc->kind == PROF_KIND_ARRAY)
		return check_slots(desc, name, err);
	return check_tiers(desc, name, err);
}

static int check_desc(const struct prof_group *group, const struct prof_desc *desc,
		      struct kp_error *err)
{
	char name[KP_NAME_SIZE];

	kp_desc_name(group, desc, "", name);
	if (!is_name(name))
		return malformed(err, group->name, "name", name, NAME_RULE);
	if (!is_line(desc->help))
		return kp_fail(err, -EINVAL, "%s: the description must be one line of 1 to %d bytes",
			       name, PROF_MAX_HELP);

	/* A resource's unit becomes part of its names. */
	if (desc->kind == PROF_KIND_RESOURCE && !is_name(desc->unit))
		return malformed(err, name, "resource's unit", desc->unit, NAME_RULE);
	if (desc->unit && *desc->unit && !is_word(desc->unit, "_-/%*"))
		return malformed(err, name, "unit", desc->unit, UNIT_RULE);
	return check_options(desc, name, err);
}

static bool layout_fits(const struct prof_group *group)
{
	size_t size = ALIGN(sizeof(*group), 8);
	unsigned int i;

	for (i = 0; i < group->nr_descs; i++) {
		if ((unsigned int)group->descs[i].kind >= __PROF_NR_KINDS)
			return false;
		size += ALIGN(handle_sizes[group->descs[i].kind], 8);
	}
	return size == group->size;
}

int kp_group_check(const struct prof_group *group, struct kp_error *err)
{
	unsigned int i;
	int ret;

	if (group->abi != PROF_ABI || !layout_fits(group))
		return kp_fail(err, -EINVAL,
			       "a client was built against another version of prof_metrics.h: rebuild it");
	if (!is_name(group->name))
		return malformed(err, "prof_register()", "group name", group->name, NAME_RULE);
	if (group->nr_descs > PROF_MAX_METRICS)
		return kp_fail(err, -EINVAL, "the group %s has more than %d metrics",
			       group->name, PROF_MAX_METRICS);

	for (i = 0; i < group->nr_descs; i++) {
		ret = check_desc(group, &group->descs[i], err);
		if (ret)
			return ret;
	}
	return 0;
}
