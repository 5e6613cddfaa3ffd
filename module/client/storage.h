/* SPDX-License-Identifier: GPL-2.0 */
/* What stands behind the handles of a registered group. */
#ifndef KP_CLIENT_STORAGE_H
#define KP_CLIENT_STORAGE_H

#include <linux/spinlock.h>

#include "bins.h"
#include "declare.h"

/* A histogram's cells. The last bucket has a sum of its own. */
enum {
	KP_CELL_SUM,
	KP_CELL_LAST_SUM,
	KP_CELL_BINS,
};

/**
 * struct kp_histogram - The state of a HISTOGRAM or a WEIGHTED.
 * @cells: The two sums, and then a count for each bucket.
 * @bins: Their bounds.
 */
struct kp_histogram {
	u64 __percpu *cells;
	struct kp_bins bins;
};

/**
 * struct kp_integral - The state of an INTEGRAL.
 * @lock: Guards the rest. CPUs' shares of a level grow without bound when it
 *	rises on one and falls on another, and could not be read at one instant.
 * @level: The gauge.
 * @peak: The highest that @level has been.
 * @area: The sum of @level times nanoseconds, where @level was above 0.
 * @time: Up to when @area is summed.
 */
struct kp_integral {
	raw_spinlock_t lock;
	s64 level;
	s64 peak;
	u64 area;
	u64 time;
};

/* Makes @handle live. On failure, kp_storage_detach() undoes what was done. */
int kp_storage_attach(const struct prof_group *group, const struct prof_desc *desc,
		      void *handle, struct kp_error *err);

/* Makes @handle as it was before; harmless if it is not live. */
void kp_storage_detach(const struct prof_desc *desc, void *handle);

/* Brings the area up to now, and gives the three figures of one instant. */
void kp_integral_read(struct kp_integral *integral, s64 *level, s64 *peak, u64 *area);

#endif
