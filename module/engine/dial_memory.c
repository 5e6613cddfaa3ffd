// SPDX-License-Identifier: GPL-2.0
#include "lib/memory.h"
#include "profile/refill.h"
#include "dial_memory.h"
#include "gate.h"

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

int kp_dials_provide(struct kp_profile *profile, struct kp_error *err)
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

/* Frees the dials that no profile needs. Only while nothing is hooked. */
void kp_dials_trim(struct kp_core *core)
{
	unsigned int index;

	mutex_lock(&core->grow_lock);
	for (index = 0; index < KP_PROFILES; index++) {
		if (core->counting & BIT(index))
			continue;
		kp_dials_destroy(core->dials[index]);
		core->dials[index] = NULL;
	}
	mutex_unlock(&core->grow_lock);
}
