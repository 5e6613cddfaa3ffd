// SPDX-License-Identifier: GPL-2.0
/* Makes and frees a profile's captures, and ties them to its functions. */
#include "lib/memory.h"
#include "capture.h"
#include "profile.h"

#define for_each_split(split, i, captures)				\
	for ((i) = 0; (captures) && (i) < KP_SPLITS_KEPT; (i)++)	\
		for ((split) = (captures)->splits[i]; (split); (split) = NULL)

static int find_split(const struct kp_captures *captures, const struct kp_capture *capture)
{
	struct kp_split *split;
	int i;

	for_each_split(split, i, captures)
		if (!memcmp(&split->capture, capture, sizeof(*capture)))
			return i;
	return -1;
}

static int add_split(struct kp_captures *captures, const struct kp_capture *capture,
		     struct kp_error *err)
{
	struct kp_split *split;
	int i, index = 0;

	while (index < KP_SPLITS_KEPT && captures->splits[index])
		index++;
	if (index == KP_SPLITS_KEPT)
		return kp_fail(err, -E2BIG, "the figures of %d splits are kept already: reset first",
			       KP_SPLITS_KEPT);
	if (kp_memory_check(sizeof(*split), "the values of a split", err))
		return -ENOMEM;
	split = kp_alloc(sizeof(*split));
	if (!split)
		return kp_fail(err, -ENOMEM, "out of memory for the values of a split");
	memcpy(&split->capture, capture, sizeof(*capture));
	split->expr = capture->expr;
	for (i = 0; i < KP_ALL_VALUES; i++)
		split->values[i].split = index;
	/* A snapshot may be looking. */
	smp_store_release(&captures->splits[index], split);
	return 0;
}

/* Allocates all that kp_captures_bind() needs for these @splits and for any conditions. */
int kp_captures_reserve(struct kp_profile *profile, const struct kp_capture *splits, u32 count,
			struct kp_error *err)
{
	int ret = 0;
	u32 i;

	if (!profile->captures)
		/* Hooks and snapshots must see it zeroed. */
		smp_store_release(&profile->captures, kp_alloc(sizeof(*profile->captures)));
	if (!profile->captures)
		return kp_fail(err, -ENOMEM, "out of memory for splits and conditions");
	for (i = 0; i < count && !ret; i++)
		if (find_split(profile->captures, &splits[i]) < 0)
			ret = add_split(profile->captures, &splits[i], err);
	return ret;
}

void kp_captures_unbind(struct kp_profile *profile)
{
	struct kp_core *core = profile->core;
	struct kp_split *split;
	int i;

	if (!profile->captures)
		return;
	WRITE_ONCE(core->splitting, core->splitting & ~kp_profile_bit(profile));
	for_each_split(split, i, profile->captures) {
		if (!split->func)
			continue;
		split->func->split = 0;
		split->func->always_timed = false;
	}
	profile->captures->nr_conditions = 0;
	WRITE_ONCE(core->pairing, core->pairing & ~kp_profile_bit(profile));
	for (i = 0; i < profile->captures->nr_pairs; i++)
		if (profile->captures->pair_funcs[i])
			profile->captures->pair_funcs[i]->paired = false;
	profile->captures->nr_pairs = 0;
}

/* NULL while the function's module is not loaded, unless it was before. */
static struct kp_func *func_of(const struct kp_profile *profile, const struct kp_capture *capture)
{
	return kp_funcs_find_name(&profile->funcs, capture->function, capture->module, 0);
}

/* Replaces the captures in force. Retire the shards in the same freeze. */
void kp_captures_bind(struct kp_profile *profile, const struct kp_capture *splits, u32 nr_splits,
		      const struct kp_capture *conditions, u32 nr_conditions)
{
	struct kp_captures *captures = profile->captures;
	struct kp_func *func;
	int index;
	u32 i;

	if (!captures)
		return;
	kp_captures_unbind(profile);
	for (i = 0; i < nr_splits; i++) {
		func = func_of(profile, &splits[i]);
		if (!func)
			continue;
		index = find_split(captures, &splits[i]);
		WRITE_ONCE(captures->splits[index]->func, func);
		func->split = index + 1;
		func->always_timed = true;
		profile->core->splitting |= kp_profile_bit(profile);
	}
	for (i = 0; i < nr_conditions; i++) {
		captures->conditions[i] = conditions[i];
		captures->condition_funcs[i] = func_of(profile, &conditions[i]);
	}
	captures->nr_conditions = nr_conditions;
}

/* After kp_captures_bind(), in the same freeze. */
void kp_captures_bind_pairs(struct kp_profile *profile, const struct kp_capture *ends, u32 count)
{
	struct kp_captures *captures = profile->captures;
	u32 i;

	for (i = 0; i < count; i++) {
		captures->pairs[i] = ends[i];
		captures->pair_funcs[i] = func_of(profile, &ends[i]);
		captures->nr_pairs++;
		if (!captures->pair_funcs[i])
			continue;
		captures->pair_funcs[i]->paired = true;
		profile->core->pairing |= kp_profile_bit(profile);
	}
}

/* For a reset, which leaves no node with a value. */
void kp_captures_clear(struct kp_captures *captures)
{
	struct kp_split *split;
	int i, value;

	for_each_split(split, i, captures) {
		memset(split->chains, 0, sizeof(split->chains));
		for (value = 0; value < KP_ALL_VALUES; value++)
			if (value < atomic_read(&split->used) || value >= KP_VALUES)
				memset(split->values[value].bins, 0, sizeof(split->values->bins));
		atomic_set(&split->used, 0);
	}
}

/* After a reset: frees the splits that are not in force. */
void kp_captures_sweep(struct kp_profile *profile)
{
	struct kp_split *split;
	int i;

	for_each_split(split, i, profile->captures) {
		if (split->func && split->func->split == i + 1)
			continue;
		profile->captures->splits[i] = NULL;
		kp_free(split, sizeof(*split));
	}
}

/* For a profile that is stopped, and has just been reset. */
void kp_captures_destroy(struct kp_profile *profile)
{
	kp_captures_unbind(profile);
	kp_captures_sweep(profile);
	kp_free(profile->captures, sizeof(*profile->captures));
	profile->captures = NULL;
}
