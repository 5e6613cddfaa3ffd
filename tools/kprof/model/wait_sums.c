// SPDX-License-Identifier: GPL-2.0
#include "model/wait_sums.h"

void wait_maps_free(struct wait_maps *maps)
{
	map_free(&maps->waits);
	map_free(&maps->causes);
}

/* Each text has its length before it, since a task's name can hold any separator. */
static void **wait_slot(struct wait_maps *maps, enum record_type type, const struct wait *wait)
{
	char *key = NULL;
	void **slot;

	schema_for_each(field, type) {
		if (field->type == FIELD_TEXT) {
			const char *text = field_at(const char *, wait, field);

			xappendf(&key, "%zu:%s", strlen(text), text);
		} else if (field->type == FIELD_NODE) {
			const struct node *node = field_at(struct node *, wait, field);

			xappendf(&key, "%u;", node ? node->index + 1 : 0);
		}
	}
	slot = map_slot_text(&maps->waits, type << 1 | !!wait->by_interrupt, key, "");
	free(key);
	return slot;
}

static void **cause_slot(struct wait_maps *maps, const struct wait *wait, const struct wait *cause)
{
	return map_slot(&maps->causes, (u64)wait->index << 32 | cause->index);
}

struct wait *waits_add(struct profile *profile, struct wait_maps *maps, enum record_type type,
		       const struct wait *wait)
{
	void **slot = wait_slot(maps, type, wait);
	struct wait *sum = *slot;

	if (sum) {
		record_add(type, sum, wait);
		return sum;
	}
	sum = record_copy(profile, type, wait);
	*slot = sum;
	if (type == RECORD_WAIT) {
		sum->index = profile->waits.count;
		vec_push(&profile->waits, sum);
	} else {
		sum->index = profile->lock_waits.count;
		vec_push(&profile->lock_waits, sum);
	}
	return sum;
}

void waits_add_cause(struct profile *profile, struct wait_maps *maps, const struct wait_cause *cause)
{
	void **slot = cause_slot(maps, cause->wait, cause->cause);

	if (*slot) {
		record_add(RECORD_WAIT_CAUSE, *slot, cause);
	} else {
		*slot = record_copy(profile, RECORD_WAIT_CAUSE, cause);
		vec_push(&profile->wait_causes, *slot);
	}
}

/* Gives @wait the nodes of another profile. False if that lacks one of them. */
static bool translate(struct wait *wait, struct node *const *node_of)
{
	struct party *parties[] = { &wait->sleeper, &wait->waker, &wait->holder };

	for (size_t i = 0; i < ARRAY_SIZE(parties); i++) {
		if (!parties[i]->node)
			continue;
		parties[i]->node = node_of[parties[i]->node->index];
		if (!parties[i]->node)
			return false;
	}
	return true;
}

static struct wait *merge_wait(struct profile *sum, struct wait_maps *maps, enum record_type type,
			       struct wait wait, struct node *const *node_of)
{
	translate(&wait, node_of);
	return waits_add(sum, maps, type, &wait);
}

struct wait **waits_merge(struct profile *sum, struct wait_maps *maps, const struct profile *part,
			  struct node *const *node_of)
{
	struct wait **wait_of = xcalloc(part->waits.count, sizeof(*wait_of));
	struct wait_cause *cause;
	struct wait *wait;

	vec_for_each(wait, &part->waits)
		wait_of[wait->index] = merge_wait(sum, maps, RECORD_WAIT, *wait, node_of);
	vec_for_each(wait, &part->lock_waits)
		merge_wait(sum, maps, RECORD_LOCK_WAIT, *wait, node_of);
	vec_for_each(cause, &part->wait_causes)
		waits_add_cause(sum, maps, &(struct wait_cause){
			wait_of[cause->wait->index], wait_of[cause->cause->index],
			cause->count, cause->sleep_ns,
		});
	return wait_of;
}

/* Returns the earlier wait that it took away, or NULL. */
static struct wait *subtract_wait(struct wait_maps *earlier, enum record_type type, struct wait *wait,
				  struct node *const *node_of)
{
	struct wait key = *wait, *old = translate(&key, node_of) ? *wait_slot(earlier, type, &key) : NULL;

	if (old)
		record_subtract(type, wait, old);
	return old;
}

void waits_subtract(struct profile *profile, const struct profile *before, struct node *const *node_of)
{
	struct wait **old = xcalloc(profile->waits.count, sizeof(*old));
	struct wait_maps earlier = {};
	struct wait_cause *cause;
	struct wait *wait;

	vec_for_each(wait, &before->waits)
		*wait_slot(&earlier, RECORD_WAIT, wait) = wait;
	vec_for_each(wait, &before->lock_waits)
		*wait_slot(&earlier, RECORD_LOCK_WAIT, wait) = wait;
	vec_for_each(cause, &before->wait_causes)
		*cause_slot(&earlier, cause->wait, cause->cause) = cause;

	vec_for_each(wait, &profile->waits)
		old[wait->index] = subtract_wait(&earlier, RECORD_WAIT, wait, node_of);
	vec_for_each(wait, &profile->lock_waits)
		subtract_wait(&earlier, RECORD_LOCK_WAIT, wait, node_of);
	vec_for_each(cause, &profile->wait_causes) {
		const struct wait *one = old[cause->wait->index], *other = old[cause->cause->index];
		const struct wait_cause *same = one && other ? *cause_slot(&earlier, one, other) : NULL;

		if (same)
			record_subtract(RECORD_WAIT_CAUSE, cause, same);
	}
	wait_maps_free(&earlier);
	free(old);
}
