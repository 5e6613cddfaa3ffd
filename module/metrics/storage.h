/* SPDX-License-Identifier: GPL-2.0 */
/* What stands behind the handles of a registered group. */
#ifndef PM_METRICS_STORAGE_H
#define PM_METRICS_STORAGE_H

#include <linux/spinlock.h>

#include "buckets.h"
#include "declare.h"

/* A histogram's cells. The last bucket has a sum of its own. */
enum {
	PM_CELL_SUM,
	PM_CELL_LAST_SUM,
	PM_CELL_BUCKETS,
};

/**
 * struct pm_histogram - The state of a HISTOGRAM.
 * @cells: The two sums, and then a count for each bucket.
 * @buckets: Their bounds.
 */
struct pm_histogram {
	u64 __percpu *cells;
	struct pm_buckets buckets;
};

/**
 * struct pm_integral - The state of an INTEGRAL.
 * @lock: Guards the rest. CPUs' shares of a level grow without bound when it
 *	rises on one and falls on another, and could not be read at one instant.
 * @level: The gauge.
 * @peak: The highest that @level has been.
 * @area: The sum of @level times nanoseconds, where @level was above 0.
 * @time: Up to when @area is summed.
 */
struct pm_integral {
	raw_spinlock_t lock;
	s64 level;
	s64 peak;
	u64 area;
	u64 time;
};

/* Makes @handle live. On failure, pm_storage_detach() undoes what was done. */
int pm_storage_attach(const struct prof_group *group, const struct prof_desc *desc,
		      void *handle, struct pm_error *err);

/* Makes @handle as it was before; harmless if it is not live. */
void pm_storage_detach(const struct prof_desc *desc, void *handle);

/* Brings the area up to now, and gives the three figures of one instant. */
void pm_integral_read(struct pm_integral *integral, s64 *level, s64 *peak, u64 *area);

#endif
