// SPDX-License-Identifier: GPL-2.0
#include "capturing.h"

static u32 count_of(const struct kp_capture_list *list)
{
	return list ? list->count : 0;
}

static const struct kp_capture *entries_of(const struct kp_capture_list *list)
{
	return list ? list->at : NULL;
}

static void select_list(const struct kp_capture_list *list, struct kp_catalog *catalog,
			enum kp_list as)
{
	struct kp_entry *entry;
	u32 i;

	for (i = 0; i < count_of(list); i++) {
		entry = kp_select_one(catalog, list->at[i].function, list->at[i].module);
		if (entry && !entry->twin)
			entry->lists |= BIT(as);
	}
}

/* After kp_select(): adds the split functions to "filter", and those of conditions to "under". */
void kp_capturing_select(const struct kp_instance *instance, struct kp_catalog *catalog)
{
	struct kp_entry *entry;
	size_t i;

	kp_catalog_for_each(entry, i, catalog)
		entry->lists &= ~BIT(KP_LIST_PAIRED);
	select_list(instance->captures[KP_CAPTURE_PAIR], catalog, KP_LIST_PAIRED);
	select_list(instance->captures[KP_CAPTURE_SPLIT], catalog, KP_LIST_FILTER);
	select_list(instance->captures[KP_CAPTURE_WHEN], catalog, KP_LIST_UNDER);
}

int kp_capturing_reserve(const struct kp_instance *instance, struct kp_error *err)
{
	const struct kp_capture_list *splits = instance->captures[KP_CAPTURE_SPLIT];

	if (!splits && !instance->captures[KP_CAPTURE_WHEN] && !instance->captures[KP_CAPTURE_PAIR])
		return 0;
	return kp_captures_reserve(instance->profile, entries_of(splits), count_of(splits), err);
}

void kp_capturing_bind(struct kp_instance *instance)
{
	const struct kp_capture_list *splits = instance->captures[KP_CAPTURE_SPLIT];
	const struct kp_capture_list *conditions = instance->captures[KP_CAPTURE_WHEN];
	const struct kp_capture_list *pairs = instance->captures[KP_CAPTURE_PAIR];

	kp_captures_bind(instance->profile, entries_of(splits), count_of(splits),
			 entries_of(conditions), count_of(conditions));
	kp_captures_bind_pairs(instance->profile, entries_of(pairs), count_of(pairs));
	instance->captures_changed = false;
}
