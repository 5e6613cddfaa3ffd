// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/string.h>
#include <linux/thread_info.h>

#include "memory.h"
#include "task.h"

#define BUCKET_BYTES	(sizeof(struct pm_task_bucket) << PM_TASK_BITS)
#define FOLDED_BYTES	(sizeof(struct pm_folded) * (PM_FOLDED_NAMES + 1))
#define FOLD_PROBES	16

void pm_tasks_init(struct pm_tasks *tasks, struct pm_node *root, u32 max_tasks, u32 max_depth)
{
	struct pm_deep_stack *stack;

	*tasks = (struct pm_tasks){ .root = root, .max_depth = max_depth };
	pm_pool_init(&tasks->records, ALIGN(sizeof(struct pm_task), 64), max_tasks);
	pm_pool_init(&tasks->stacks, struct_size(stack, frames, max_depth + PM_FRAMES_EXTRA),
		     max_tasks);
}

int pm_tasks_reserve(struct pm_tasks *tasks)
{
	u32 i;

	if (!tasks->folded)
		tasks->folded = pm_alloc(FOLDED_BYTES);
	if (!tasks->folded)
		return -ENOMEM;
	if (tasks->buckets)
		return 0;
	tasks->buckets = pm_alloc(BUCKET_BYTES);
	if (!tasks->buckets)
		return -ENOMEM;
	for (i = 0; i < BIT(PM_TASK_BITS); i++)
		INIT_HLIST_NULLS_HEAD(&tasks->buckets[i].head, i);
	return 0;
}

void pm_tasks_empty(struct pm_tasks *tasks)
{
	pm_pool_empty(&tasks->records);
	pm_pool_empty(&tasks->stacks);
	pm_free(tasks->buckets, BUCKET_BYTES);
	pm_free(tasks->folded, FOLDED_BYTES);
	tasks->buckets = NULL;
	tasks->folded = NULL;
}

/* Returns a blank record that pm_tasks_find() will not find, or NULL. */
struct pm_task *pm_tasks_take(struct pm_tasks *tasks, const struct pm_identity *id)
{
	struct pm_task *task = pm_pool_get(&tasks->records);

	if (!task)
		return NULL;
	task->shallow[0] = (struct pm_frame){
		.slot = ULONG_MAX,
		.node = tasks->root,
		.flags = PM_FRAME_MARKER | PM_FRAME_OUTSIDE,
	};
	task->hash.pprev = NULL;
	task->base = task->shallow;
	task->top = task->base;
	task->deepest = task->base;
	task->deep = NULL;
	task->overhead = 0;
	task->calls = 0;
	task->headroom = THREAD_SIZE;
	task->out = false;
	task->paused = false;
	task->paused_away = 0;
	task->markers = 0;
	task->pass = 0;
	task->overflows = 0;
	task->unwinds = 0;
	/* A snapshot takes a record with a key for a whole one. */
	smp_wmb();
	task->id = *id;
	return task;
}

struct pm_task *pm_tasks_add(struct pm_tasks *tasks, const struct pm_identity *id)
{
	struct pm_task_bucket *bucket = &tasks->buckets[pm_task_hash(id->key)];
	struct pm_task *task = pm_tasks_take(tasks, id);

	if (task) {
		pm_lock(&bucket->lock);
		hlist_nulls_add_head_rcu(&task->hash, &bucket->head);
		pm_unlock(&bucket->lock);
	}
	return task;
}

/* Moves the frames to a stack of full depth, which the task then keeps. */
bool pm_task_deepen(struct pm_tasks *tasks, struct pm_task *task)
{
	struct pm_deep_stack *deep = pm_pool_get(&tasks->stacks);
	size_t top = task->top - task->base;

	if (!deep)
		return false;
	memcpy(deep->frames, task->base, (top + 1) * sizeof(*task->base));
	/* Pairs with pm_task_frames(). */
	smp_wmb();
	task->deep = deep;
	task->deepest = deep->frames + (task->deepest - task->base);
	WRITE_ONCE(task->base, deep->frames);
	WRITE_ONCE(task->top, deep->frames + top);
	return true;
}

/*
 * For a reader on another CPU: returns the base, and in @count how many frames
 * there are with it. They may change meanwhile, but each has a valid node.
 */
struct pm_frame *pm_task_frames(const struct pm_tasks *tasks, const struct pm_task *task,
				u32 *count)
{
	struct pm_frame *base = READ_ONCE(task->base);
	size_t bytes = (void *)READ_ONCE(task->top) - (void *)base;
	size_t room = base == task->shallow ? PM_SHALLOW_DEPTH : tasks->max_depth;

	/* A frame is written before the pointer that covers it. */
	smp_rmb();
	*count = bytes < (room + PM_FRAMES_EXTRA) * sizeof(*base) ? bytes / sizeof(*base) + 1 : 1;
	return base;
}

/* Includes what the task's open calls have gathered from calls that returned. */
void pm_task_sum(const struct pm_tasks *tasks, const struct pm_task *task,
		 struct pm_task_sums *sums)
{
	u32 i, count, why;
	const struct pm_frame *frame = pm_task_frames(tasks, task, &count);
	size_t deepest = READ_ONCE(task->deepest) - frame;

	*sums = (struct pm_task_sums){
		.calls = READ_ONCE(task->calls),
		.overhead = READ_ONCE(task->overhead) - READ_ONCE(task->paused_away),
		.max_depth = deepest <= tasks->max_depth ? deepest : PM_SHALLOW_DEPTH,
		.max_stack = THREAD_SIZE - READ_ONCE(task->headroom),
		.overflows = READ_ONCE(task->overflows),
		.unwinds = READ_ONCE(task->unwinds),
	};
	for (i = 0; i < count; i++, frame++) {
		if (pm_frame_level(frame) == PM_LEVEL_TASK)
			sums->cpu += frame->children;
		for (why = 0; why < PM_AWAYS; why++)
			sums->away[why] += pm_frame_away(frame, why);
	}
}

static void add_sums(struct pm_task_sums *to, const struct pm_task_sums *from)
{
	int why;

	to->calls += from->calls;
	to->cpu += from->cpu;
	for (why = 0; why < PM_AWAYS; why++)
		to->away[why] += from->away[why];
	to->overhead += from->overhead;
	to->max_depth = max(to->max_depth, from->max_depth);
	to->max_stack = max(to->max_stack, from->max_stack);
	to->overflows += from->overflows;
	to->unwinds += from->unwinds;
	to->exited++;
}

static bool fold_into(struct pm_folded *folded, const char name[PM_NAME_SIZE],
		      const struct pm_task_sums *sums)
{
	bool fits;

	pm_lock(&folded->lock);
	if (!folded->sums.exited)
		memcpy(folded->name, name, PM_NAME_SIZE);
	fits = !strcmp(folded->name, name);
	if (fits)
		add_sums(&folded->sums, sums);
	pm_unlock(&folded->lock);
	return fits;
}

static void fold_by_name(struct pm_tasks *tasks, const char name[PM_NAME_SIZE],
			 const struct pm_task_sums *sums)
{
	static const char other[PM_NAME_SIZE] = "[other]";
	u32 i, hash = jhash(name, strlen(name), 0);

	for (i = 0; i < FOLD_PROBES; i++)
		if (fold_into(&tasks->folded[(hash + i) % PM_FOLDED_NAMES], name, sums))
			return;
	fold_into(&tasks->folded[PM_FOLDED_NAMES], other, sums);
}

/* After this, a new task may have its key. Harmless if it is in no chain. */
void pm_tasks_unhash(struct pm_tasks *tasks, struct pm_task *task)
{
	struct pm_task_bucket *bucket = &tasks->buckets[pm_task_hash(task->id.key)];

	pm_lock(&bucket->lock);
	hlist_nulls_del_init_rcu(&task->hash);
	pm_unlock(&bucket->lock);
}

/* Adds the figures of a task that is gone to its name's, and frees its record. */
void pm_tasks_fold(struct pm_tasks *tasks, struct pm_task *task)
{
	struct pm_task_sums sums;

	pm_tasks_unhash(tasks, task);
	WRITE_ONCE(task->id.key, NULL);

	pm_task_sum(tasks, task, &sums);
	if (sums.max_depth || sums.overflows || sums.calls)
		fold_by_name(tasks, task->id.name, &sums);
	if (task->deep)
		pm_pool_put(&tasks->stacks, task->deep);
	pm_pool_put(&tasks->records, task);
}

static void clear_task(struct pm_task *task, u64 now)
{
	struct pm_frame *frame;

	for (frame = task->base; frame <= task->top; frame++) {
		frame->start = now;
		frame->entered = now;
		frame->children = 0;
		memset(frame->away, 0, sizeof(frame->away));
		pm_tree_keep(frame->node);
	}
	task->deepest = task->base + pm_task_depth(task);
	task->overhead = 0;
	task->calls = 0;
	task->headroom = THREAD_SIZE;
	task->left = now;
	task->left_children = 0;
	task->woken = task->woken ? now : 0;
	task->settled = now;
	task->pause = (struct pm_pause){ .clock = now };
	task->paused_away = 0;
	task->overflows = 0;
	task->unwinds = 0;
}

/*
 * Clears the figures of the records in part @slice of @slices, so that CPUs
 * can share the work. Open calls begin anew at @now, and their paths are kept.
 * Returns how many those calls are.
 */
u64 pm_tasks_clear(struct pm_tasks *tasks, u32 slice, u32 slices, u64 now)
{
	u32 each = DIV_ROUND_UP(pm_pool_count(&tasks->records), slices);
	struct pm_task *task;
	u32 i = slice * each;
	u64 open = 0;

	for (; (task = pm_pool_next(&tasks->records, &i)) && i < (slice + 1) * each; i++) {
		if (!task->id.key)
			continue;
		clear_task(task, now);
		open += pm_task_depth(task);
	}
	if (!slice && tasks->folded)
		memset(tasks->folded, 0, FOLDED_BYTES);
	return open;
}
