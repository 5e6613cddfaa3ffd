// SPDX-License-Identifier: GPL-2.0
#include "backend/choice.h"
#include "engine/engine.h"
#include "engine/gate.h"
#include "engine/work.h"
#include "lib/memory.h"
#include "profile/refill.h"
#include "profile/tidy.h"
#include "control.h"

/* Listing the functions and reading BTF take about this much for a moment. */
#define CATALOG_BYTES (12 * SZ_1M)

static void tidy(struct work_struct *work)
{
	int token = kp_work_begin();

	mutex_lock(&kp_control.snapshot_lock);
	kp_core_tidy(kp_control.core);
	mutex_unlock(&kp_control.snapshot_lock);
	kp_work_end(token);
}

struct kp_control kp_control = {
	.roster_lock = __MUTEX_INITIALIZER(kp_control.roster_lock),
	.snapshot_lock = __MUTEX_INITIALIZER(kp_control.snapshot_lock),
	.lock = __MUTEX_INITIALIZER(kp_control.lock),
	.regions = LIST_HEAD_INIT(kp_control.regions),
	.backend_choice = "auto",
	.tidy = __WORK_INITIALIZER(kp_control.tidy, tidy),
};

void kp_control_lock(void)
{
	int work = kp_work_begin();

	mutex_lock(&kp_control.lock);
	kp_control.work = work;
}

int kp_control_lock_killable(void)
{
	int work = kp_work_begin();

	if (mutex_lock_killable(&kp_control.lock)) {
		kp_work_end(work);
		return -EINTR;
	}
	kp_control.work = work;
	return 0;
}

void kp_control_unlock(void)
{
	int work = kp_control.work;

	if (!kp_engine_backend() && !kp_control.catalog_holds) {
		kp_catalog_destroy(kp_control.catalog);
		kp_control.catalog = NULL;
	}
	mutex_unlock(&kp_control.lock);
	kp_work_end(work);
}

int kp_control_need_catalog(struct kp_error *err)
{
	struct kp_catalog *catalog;

	if (kp_control.catalog)
		return kp_catalog_complete(kp_control.catalog, err);
	if (kp_memory_check(CATALOG_BYTES, "the list of functions", err))
		return -ENOMEM;
	catalog = kp_catalog_create(err);
	if (!IS_ERR(catalog))
		kp_control.catalog = catalog;
	return PTR_ERR_OR_ZERO(catalog);
}

struct rearrangement {
	void (*change)(void *arg);
	void *arg;
};

static void frozen_rearrange(void *data)
{
	const struct rearrangement *rearrangement = data;

	/* While nothing runs, the shards are empty. */
	if (kp_control.core->running)
		kp_core_retire_shards(kp_control.core);
	rearrangement->change(rearrangement->arg);
}

/*
 * Runs @change while frozen. It may alter what the CPUs' tallies were made from: which
 * profiles run, and the functions that they select, with their marks and addresses.
 */
void kp_control_rearrange(void (*change)(void *arg), void *arg)
{
	struct kp_core *core = kp_control.core;

	mutex_lock(&core->grow_lock);
	kp_freeze(frozen_rearrange, NULL, &(struct rearrangement){ change, arg });
	mutex_unlock(&core->grow_lock);
	kp_core_refill(core);
	kp_control_tidy_soon();
}

int kp_control_init(const struct kp_limits *limits, struct kp_error *err)
{
	int ret;

	kp_control.backend = kp_backend_find(kp_control.backend_choice, err);
	if (IS_ERR(kp_control.backend))
		return PTR_ERR(kp_control.backend);
	kp_clock_init();
	kp_control.core = kp_core_create(limits, nr_cpu_ids, cpumask_bits(cpu_online_mask),
					 kp_clock.khz);
	ret = kp_control.core ? kp_engine_init(kp_control.core) : -ENOMEM;
	if (!ret)
		return 0;
	kp_core_destroy(kp_control.core);
	return kp_fail(err, ret, "cannot set up the engine (error %d)", ret);
}

/* After the last instance has gone. */
void kp_control_exit(void)
{
	struct kp_region *region, *next;

	cancel_work_sync(&kp_control.tidy);
	kp_engine_exit();
	kp_catalog_destroy(kp_control.catalog);
	list_for_each_entry_safe(region, next, &kp_control.regions, list)
		kp_free(region, struct_size(region, name, strlen(region->name) + 1));
	kp_core_destroy(kp_control.core);
}
