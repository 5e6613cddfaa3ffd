// SPDX-License-Identifier: GPL-2.0
#include "engine/engine.h"
#include "lib/memory.h"
#include "control.h"
#include "hooks.h"

static u32 nr_hooked;
/* The back end has a function that the catalog no longer lists. */
static bool departed;

u32 kp_hooks_count(void)
{
	return READ_ONCE(nr_hooked);
}

void kp_hooks_note_departure(void)
{
	departed = true;
}

static int hook_wanted(size_t count, struct kp_error *err)
{
	size_t i, bytes = (count + KP_CALIBRATION_FUNCS) * sizeof(struct kp_target);
	struct kp_target *targets = kp_alloc(bytes), *target = targets;
	struct kp_entry *entry;
	int ret;

	if (!targets)
		return kp_fail(err, -ENOMEM, "out of memory for the list of functions to hook");
	kp_catalog_for_each(entry, i, kp_control.catalog)
		if (entry->wanted_by)
			*target++ = (struct kp_target){ entry->ip, entry->ip - entry->offset, entry->name };
	ret = kp_engine_hook(targets, count, err);
	if (!ret) {
		target = targets;
		kp_catalog_for_each(entry, i, kp_control.catalog) {
			entry->hooked = entry->wanted_by;
			entry->refused = entry->hooked && target++->refused;
		}
		WRITE_ONCE(nr_hooked, count);
		departed = false;
	}
	kp_free(targets, bytes);
	return ret;
}

/* Does nothing if the hooks are as wanted, or the engine is off. A failure changes nothing. */
int kp_hooks_update(struct kp_error *err)
{
	const struct kp_entry *entry;
	bool changed = departed;
	size_t i, count = 0;

	if (!kp_engine_backend() || !kp_control.catalog)
		return 0;
	kp_catalog_for_each(entry, i, kp_control.catalog) {
		count += !!entry->wanted_by;
		changed |= entry->hooked != !!entry->wanted_by;
	}
	return changed ? hook_wanted(count, err) : 0;
}

/* Stops the engine, and with it every profile. */
void kp_hooks_stop(void)
{
	struct kp_entry *entry;
	size_t i;

	kp_engine_stop();
	if (kp_control.catalog)
		kp_catalog_for_each(entry, i, kp_control.catalog)
			entry->hooked = false;
	WRITE_ONCE(nr_hooked, 0);
	departed = false;
}
