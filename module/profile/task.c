// SPDX-License-Identifier: GPL-2.0
#include <linux/jhash.h>
#include <linux/string.h>
#include <linux/thread_info.h>

#include "lib/memory.h"
#include "task.h"

#define CHAIN_BYTES	(sizeof(struct kp_task_chain) << KP_TASK_BITS)
#define FOLDED_BYTES	(sizeof(struct kp_folded) * (KP_FOLDED_NAMES + 1))
#define FOLD_PROBES	16

void kp_tasks_init(struct kp_tasks *tasks, struct kp_node *root, u32 max_tasks, u32 max_depth)
{
	struct kp_deep_stack *stack;

	*tasks = (struct kp_tasks){ .root = root, .max_depth = max_depth };
	kp_pool_init(&tasks->records, ALIGN(sizeof(struct kp_task), 64), max_tasks);
	kp_pool_init(&tasks->stacks, struct_size(stack, frames, max_depth + KP_FRAMES_EXTRA),
		     max_tasks);
}

int kp_tasks_reserve(struct kp_tasks *tasks)
{
	u32 i;

	if (!tasks->folded)
		tasks->folded = kp_alloc(FOLDED_BYTES);
	if (!tasks->folded)
		return -ENOMEM;
	if (tasks->chains)
		return 0;
	tasks->chains = kp_alloc(CHAIN_BYTES);
	if (!tasks->chains)
		return -ENOMEM;
	for (i = 0; i < BIT(KP_TASK_BITS); i++)
		INIT_HLIST_NULLS_HEAD(&tasks->chains[i].head, i);
	return 0;
}

void kp_tasks_empty(struct kp_tasks *tasks)
{
	kp_pool_empty(&tasks->records);
	kp_pool_empty(&tasks->stacks);
	kp_free(tasks->chains, CHAIN_BYTES);
	kp_free(tasks->folded, FOLDED_BYTES);
	tasks->chains = NULL;
	tasks->folded = NULL;
}

/* Returns a blank record that kp_tasks_find() will not find, or NULL. */
struct kp_task *kp_tasks_take(struct kp_tasks *tasks, const struct kp_identity *id)
{
	struct kp_task *task = kp_pool_get(&tasks->records);

	if (!task)
		return NULL;
	task->shallow[0] = (struct kp_frame){
		.slot = ULONG_MAX,
		.node = tasks->root,
		.flags = KP_FRAME_MARKER | KP_FRAME_OUTSIDE,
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
	task->paused_off_cpu = 0;
	task->markers = 0;
	task->pass = 0;
	task->overflows = 0;
	task->unwinds = 0;
	/* A snapshot takes a record with a key for a whole one. */
	smp_wmb();
	task->id = *id;
	return task;
}

struct kp_task *kp_tasks_add(struct kp_tasks *tasks, const struct kp_identity *id)
{
	struct kp_task_chain *chain = &tasks->chains[kp_task_hash(id->key)];
	struct kp_task *task = kp_tasks_take(tasks, id);

	if (task) {
		kp_lock(&chain->lock);
		hlist_nulls_add_head_rcu(&task->hash, &chain->head);
		kp_unlock(&chain->lock);
	}
	return task;
}

/* Moves the frames to a stack of full depth, which the task then keeps. */
bool kp_task_deepen(struct kp_tasks *tasks, struct kp_task *task)
{
	struct kp_deep_stack *deep = kp_pool_get(&tasks->stacks);
	size_t top = task->top - task->base;

	if (!deep)
		return false;
	memcpy(deep->frames, task->base, (top + 1) * sizeof(*task->base));
	/* Pairs with kp_task_frames(). */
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
struct kp_frame *kp_task_frames(const struct kp_tasks *tasks, const struct kp_task *task,
				u32 *count)
{
	struct kp_frame *base = READ_ONCE(task->base);
	size_t bytes = (void *)READ_ONCE(task->top) - (void *)base;
	size_t room = base == task->shallow ? KP_SHALLOW_DEPTH : tasks->max_depth;

	/* A frame is written before the pointer that covers it. */
	smp_rmb();
	*count = bytes < (room + KP_FRAMES_EXTRA) * sizeof(*base) ? bytes / sizeof(*base) + 1 : 1;
	return base;
}

/* Includes what the task's open calls have gathered from calls that returned. */
void kp_task_sum(const struct kp_tasks *tasks, const struct kp_task *task,
		 struct kp_task_sums *sums)
{
	u32 i, count, why;
	const struct kp_frame *frame = kp_task_frames(tasks, task, &count);
	size_t deepest = READ_ONCE(task->deepest) - frame;

	*sums = (struct kp_task_sums){
		.calls = READ_ONCE(task->calls),
		.overhead = READ_ONCE(task->overhead) - READ_ONCE(task->paused_off_cpu),
		.max_depth = deepest <= tasks->max_depth ? deepest : KP_SHALLOW_DEPTH,
		.max_stack = THREAD_SIZE - READ_ONCE(task->headroom),
		.overflows = READ_ONCE(task->overflows),
		.unwinds = READ_ONCE(task->unwinds),
	};
	for (i = 0; i < count; i++, frame++) {
		if (kp_frame_level(frame) == KP_LEVEL_TASK)
			sums->cpu += frame->children;
		for (why = 0; why < KP_CAUSES; why++)
			sums->not_running[why] += kp_frame_not_running(frame, why);
	}
}

static void add_sums(struct kp_task_sums *to, const struct kp_task_sums *from)
{
	int why;

	to->calls += from->calls;
	to->cpu += from->cpu;
	for (why = 0; why < KP_CAUSES; why++)
		to->not_running[why] += from->not_running[why];
	to->overhead += from->overhead;
	to->max_depth = max(to->max_depth, from->max_depth);
	to->max_stack = max(to->max_stack, from->max_stack);
	to->overflows += from->overflows;
	to->unwinds += from->unwinds;
	to->exited++;
}

static bool fold_into(struct kp_folded *folded, const char name[KP_NAME_SIZE],
		      const struct kp_task_sums *sums)
{
	bool fits;

	kp_lock(&folded->lock);
	if (!folded->sums.exited)
		memcpy(folded->name, name, KP_NAME_SIZE);
	fits = !strcmp(folded->name, name);
	if (fits)
		add_sums(&folded->sums, sums);
	kp_unlock(&folded->lock);
	return fits;
}

static void fold_by_name(struct kp_tasks *tasks, const char name[KP_NAME_SIZE],
			 const struct kp_task_sums *sums)
{
	static const char other[KP_NAME_SIZE] = "[other]";
	u32 i, hash = jhash(name, strlen(name), 0);

	for (i = 0; i < FOLD_PROBES; i++)
		if (fold_into(&tasks->folded[(hash + i) % KP_FOLDED_NAMES], name, sums))
			return;
	fold_into(&tasks->folded[KP_FOLDED_NAMES], other, sums);
}

/* After this, a new task may have its key. Harmless if it is in no chain. */
void kp_tasks_unhash(struct kp_tasks *tasks, struct kp_task *task)
{
	struct kp_task_chain *chain = &tasks->chains[kp_task_hash(task->id.key)];

	kp_lock(&chain->lock);
	hlist_nulls_del_init_rcu(&task->hash);
	kp_unlock(&chain->lock);
}

/* Adds the figures of a task that is gone to its name's, and frees its record. */
void kp_tasks_fold(struct kp_tasks *tasks, struct kp_task *task)
{
	struct kp_task_sums sums;

	kp_tasks_unhash(tasks, task);
	WRITE_ONCE(task->id.key, NULL);

	kp_task_sum(tasks, task, &sums);
	if (sums.max_depth || sums.overflows || sums.calls)
		fold_by_name(tasks, task->id.name, &sums);
	if (task->deep)
		kp_pool_put(&tasks->stacks, task->deep);
	kp_pool_put(&tasks->records, task);
}

static void clear_task(struct kp_task *task, u64 now)
{
	struct kp_frame *frame;

	for (frame = task->base; frame <= task->top; frame++) {
		frame->start = now;
		frame->entered = now;
		frame->children = 0;
		memset(frame->not_running, 0, sizeof(frame->not_running));
		kp_tree_keep(frame->node);
	}
	task->deepest = task->base + kp_task_depth(task);
	task->overhead = 0;
	task->calls = 0;
	task->headroom = THREAD_SIZE;
	task->left = now;
	task->left_children = 0;
	task->woken = task->woken ? now : 0;
	task->settled = now;
	task->pause = (struct kp_pause){ .clock = now };
	task->paused_off_cpu = 0;
	task->overflows = 0;
	task->unwinds = 0;
}

/*
 * Clears the figures of the records in part @slice of @slices, so that CPUs
 * can share the work. Open calls begin anew at @now, and their paths are kept.
 * Returns how many those calls are.
 */
u64 kp_tasks_clear(struct kp_tasks *tasks, u32 slice, u32 slices, u64 now)
{
	u32 each = DIV_ROUND_UP(kp_pool_count(&tasks->records), slices);
	struct kp_task *task;
	u32 i = slice * each;
	u64 open = 0;

	for (; (task = kp_pool_next(&tasks->records, &i)) && i < (slice + 1) * each; i++) {
		if (!task->id.key)
			continue;
		clear_task(task, now);
		open += kp_task_depth(task);
	}
	if (!slice && tasks->folded)
		memset(tasks->folded, 0, FOLDED_BYTES);
	return open;
}
