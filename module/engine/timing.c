// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "profile/bodies.h"
#include "profile/refill.h"
#include "engine.h"
#include "gate.h"
#include "timing.h"

#define TABLE_BYTES (nr_cpu_ids * sizeof(struct kp_dial_table))

void kp_dials_destroy(struct kp_dials *dials)
{
	u32 i;

	if (!dials)
		return;
	for (i = 0; i < KP_DIAL_TABLES && dials->tables[i]; i++) {
		free_percpu(dials->tables[i]);
		kp_memory_account(-(long)TABLE_BYTES);
	}
	for (i = 0; dials->cpus && i < nr_cpu_ids; i++)
		kp_free(dials->cpus[i], sizeof(**dials->cpus));
	kp_free(dials->cpus, nr_cpu_ids * sizeof(*dials->cpus));
	kp_free(dials, sizeof(*dials));
}

static int add_cpus(struct kp_dials *dials)
{
	u32 cpu, table;

	dials->cpus = kp_alloc(nr_cpu_ids * sizeof(*dials->cpus));
	if (!dials->cpus)
		return -ENOMEM;
	for (cpu = 0; cpu < nr_cpu_ids; cpu++) {
		dials->cpus[cpu] = kp_alloc_node(sizeof(**dials->cpus), kp_cpu_nid(cpu));
		if (!dials->cpus[cpu])
			return -ENOMEM;
		for (table = 0; table < KP_DIAL_TABLES; table++)
			dials->cpus[cpu]->tables[table] = per_cpu_ptr(dials->tables[table], cpu);
	}
	return 0;
}

struct kp_dials *kp_dials_create(unsigned int index, unsigned int tables)
{
	struct kp_dials *dials = kp_alloc(sizeof(*dials));
	u32 i;

	if (!dials)
		return NULL;
	dials->index = index;
	for (i = 0; i < tables; i++) {
		dials->tables[i] = alloc_percpu(struct kp_dial_table);
		if (!dials->tables[i])
			goto fail;
		kp_memory_account(TABLE_BYTES);
	}
	/* Fewer tables are for calibration, which sets their dials itself. */
	if (tables < KP_DIAL_TABLES || !add_cpus(dials))
		return dials;
fail:
	kp_dials_destroy(dials);
	return NULL;
}

static int provide_dials(struct kp_profile *profile, struct kp_error *err)
{
	size_t bytes = sizeof(struct kp_dials) + KP_DIAL_TABLES * TABLE_BYTES +
		       nr_cpu_ids * sizeof(struct kp_cpu_dials);
	struct kp_core *core = profile->core;
	struct kp_dials *dials;

	if (core->dials[profile->index])
		return 0;
	if (kp_memory_check(bytes, "the CPUs' counts of calls", err))
		return -ENOMEM;
	dials = kp_dials_create(profile->index, KP_DIAL_TABLES);
	if (!dials)
		return kp_fail(err, -ENOMEM, "out of memory for the CPUs' counts of calls");
	mutex_lock(&core->grow_lock);
	core->dials[profile->index] = dials;
	mutex_unlock(&core->grow_lock);
	return 0;
}

/* Frees the dials that no profile needs, if no hook can have them in hand. */
void kp_timing_trim(struct kp_core *core)
{
	unsigned int index;

	if (kp_engine_backend())
		return;
	mutex_lock(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		if (core->counting & BIT(index))
			continue;
		kp_dials_destroy(core->dials[index]);
		core->dials[index] = NULL;
	}
	mutex_unlock(&core->grow_lock);
}

/* @routes goes to the profile, and is left with those that it had. */
struct change {
	struct kp_profile *profile;
	enum kp_timing timing;
	struct kp_node **routes;
};

static void frozen_change(void *data)
{
	struct change *change = data;
	struct kp_profile *profile = change->profile;
	struct kp_core *core = profile->core;

	/* The tallies would go on timing calls, and the dials counting them. */
	kp_core_retire_shards(core);
	profile->rotation.timing = change->timing;
	swap(profile->rotation.routes, change->routes);
	core->counting &= ~kp_profile_bit(profile);
	core->counting |= change->timing == KP_TIMING_ALL ? 0 : kp_profile_bit(profile);
}

/* The figures so far stay. Going back to KP_TIMING_ALL cannot fail. kp_core_tidy() is due. */
int kp_timing_set(struct kp_profile *profile, enum kp_timing timing, struct kp_error *err)
{
	struct change change = { profile, timing };
	struct kp_core *core = profile->core;
	int ret;

	if (timing == profile->rotation.timing)
		return 0;
	ret = timing == KP_TIMING_ALL ? 0 : provide_dials(profile, err);
	if (!ret && timing == KP_TIMING_ROTATE) {
		change.routes = kp_alloc(KP_ROUTE_BYTES);
		if (!change.routes)
			ret = kp_fail(err, -ENOMEM, "out of memory for the table of call sites");
	}
	if (!ret) {
		mutex_lock(&core->grow_lock);
		kp_freeze(frozen_change, NULL, &change);
		mutex_unlock(&core->grow_lock);
		kp_free(change.routes, KP_ROUTE_BYTES);
		kp_core_refill(core);
		kp_profile_index_bodies(profile);
	}
	kp_timing_trim(core);
	return ret;
}
