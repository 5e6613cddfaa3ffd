// SPDX-License-Identifier: GPL-2.0
#include <linux/align.h>
#include <linux/string.h>

#include "meter.h"

void kp_rotation_init(struct kp_rotation *rotation, u32 max_nodes)
{
	kp_pool_init(&rotation->meters, ALIGN(sizeof(struct kp_meter), 64), KP_MAX_FUNCTIONS);
	kp_pool_init(&rotation->sketches, sizeof(struct kp_sketch), max_nodes);
}

/* A new meter has @credit, and counts time from @now. */
struct kp_meter *kp_meter_of(struct kp_rotation *rotation, struct kp_func *func, s64 credit, u64 now)
{
	struct kp_meter *blank, *meter = READ_ONCE(func->meter);

	if (likely(meter))
		return meter;
	blank = kp_pool_get(&rotation->meters);
	if (!blank)
		return NULL;
	*blank = (struct kp_meter){
		.pooled = blank->pooled, .func = func, .credit = credit, .last = now, .sums = KP_STAT_BLANK,
	};
	meter = cmpxchg(&func->meter, NULL, blank);
	if (!meter)
		return blank;
	blank->func = NULL;
	kp_pool_put(&rotation->meters, blank);
	return meter;
}

struct kp_sketch *kp_sketch_of(struct kp_rotation *rotation, struct kp_node *node)
{
	struct kp_sketch *blank, *sketch = READ_ONCE(node->sketch);

	if (likely(sketch))
		return sketch;
	blank = kp_pool_get(&rotation->sketches);
	if (!blank)
		return NULL;
	*blank = (struct kp_sketch){ .pooled = blank->pooled, .node = node };
	sketch = cmpxchg(&node->sketch, NULL, blank);
	if (!sketch)
		return blank;
	blank->node = NULL;
	kp_pool_put(&rotation->sketches, blank);
	return sketch;
}

void kp_rotation_clear(struct kp_rotation *rotation)
{
	struct kp_sketch *sketch;
	struct kp_meter *meter;
	u32 i;

	rotation->sampling = false;
	rotation->allowance_spent = 0;
	if (rotation->routes)
		memset(rotation->routes, 0, KP_ROUTE_BYTES);
	kp_pool_for_each(meter, i, &rotation->meters) {
		if (!meter->func)
			continue;
		meter->func->meter = NULL;
		meter->func = NULL;
		kp_pool_put(&rotation->meters, meter);
	}
	kp_pool_for_each(sketch, i, &rotation->sketches) {
		if (!sketch->node)
			continue;
		sketch->node->sketch = NULL;
		sketch->node = NULL;
		kp_pool_put(&rotation->sketches, sketch);
	}
}

void kp_rotation_empty(struct kp_rotation *rotation)
{
	kp_pool_empty(&rotation->meters);
	kp_pool_empty(&rotation->sketches);
}
