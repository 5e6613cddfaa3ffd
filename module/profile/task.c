// SPDX-License-Identifier: GPL-2.0
#include <linux/string.h>
#include <linux/thread_info.h>

#include "lib/memory.h"
#include "task.h"

struct kp_sleeper kp_unwatched = { .awake = U64_MAX, .since = U64_MAX };

#define CHAIN_BYTES	(sizeof(struct kp_task_chain) << KP_TASK_BITS)

static_assert(offsetof(struct kp_task, shallow_frames) == offsetofend(struct kp_task, shallow));

static u32 capacity_of(const struct kp_tasks *tasks, enum kp_stack_size size)
{
	return size == KP_STACK_DEEP ? tasks->max_depth :
				       max_t(u32, tasks->max_depth, KP_SHALLOW_DEPTH) * KP_PROFILES;
}

void kp_tasks_init(struct kp_tasks *tasks, struct kp_node *root, u32 max_tasks, u32 max_depth)
{
	int size;

	*tasks = (struct kp_tasks){ .root = root, .max_depth = max_depth };
	kp_pool_init(&tasks->states, ALIGN(sizeof(struct kp_task), 64), max_tasks);
	kp_pool_init(&tasks->sleepers, sizeof(struct kp_sleeper), max_tasks);
	for (size = 0; size < KP_STACK_SIZES; size++)
		kp_pool_init(&tasks->stacks[size], sizeof(struct kp_stack) + sizeof(struct kp_frame) *
			     (capacity_of(tasks, size) + KP_FRAMES_EXTRA), max_tasks);
}

int kp_tasks_reserve(struct kp_tasks *tasks)
{
	u32 i;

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
	int size;

	kp_pool_empty(&tasks->states);
	kp_pool_empty(&tasks->sleepers);
	for (size = 0; size < KP_STACK_SIZES; size++)
		kp_pool_empty(&tasks->stacks[size]);
	kp_free(tasks->chains, CHAIN_BYTES);
	tasks->chains = NULL;
}

/* Makes the task's figures in one profile blank. The caller deals with that profile's frames. */
void kp_task_clear_part(struct kp_task *task, unsigned int index)
{
	task->passes[index].word = 0;
	task->headroom[index] = THREAD_SIZE;
	task->swaps[index] = 0;
	task->parts[index] = (struct kp_part){};
	kp_stack_of(task->base)->cpu[index] = 0;
}

/* Returns a blank state that kp_tasks_find() will not find, or NULL. */
struct kp_task *kp_tasks_take(struct kp_tasks *tasks, const struct kp_identity *id)
{
	struct kp_task *task = kp_pool_get(&tasks->states);
	unsigned int index;

	if (!task)
		return NULL;
	task->shallow.capacity = KP_SHALLOW_DEPTH;
	task->shallow_frames[0] = (struct kp_frame){
		.slot = ULONG_MAX,
		.node = tasks->root,
		.flags = KP_FRAME_MARKER | KP_FRAME_BOUNDARY,
	};
	task->hash.pprev = NULL;
	task->base = task->shallow_frames;
	task->top = task->base;
	task->overhead = 0;
	task->out = false;
	task->paused = false;
	task->markers = 0;
	task->dials = 0;
	task->fast_epoch = 0;
	task->reserved = 0;
	task->keys = 0;
	task->sleeper = &kp_unwatched;
	for (index = 0; index < KP_PROFILES; index++) {
		kp_task_clear_part(task, index);
		task->logs[index] = &kp_no_log;
	}
	/* A snapshot takes a state with a key for a whole one. */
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

static void put_stack(struct kp_tasks *tasks, struct kp_task *task, struct kp_stack *stack)
{
	if (stack != &task->shallow)
		kp_pool_put(&tasks->stacks[stack->capacity > tasks->max_depth ? KP_STACK_SHARED :
										KP_STACK_DEEP], stack);
}

/* Moves the frames to the next larger stack, which the task then keeps. */
bool kp_task_deepen(struct kp_tasks *tasks, struct kp_task *task)
{
	struct kp_stack *larger, *stack = kp_stack_of(task->base);
	int size = stack->capacity < tasks->max_depth ? KP_STACK_DEEP : KP_STACK_SHARED;
	size_t top = task->top - task->base;
	struct kp_frame *base;

	larger = stack->capacity < capacity_of(tasks, size) ? kp_pool_get(&tasks->stacks[size]) : NULL;
	if (!larger)
		return false;
	base = (struct kp_frame *)(larger + 1);
	larger->capacity = capacity_of(tasks, size);
	memcpy(larger->cpu, stack->cpu, sizeof(stack->cpu));
	memcpy(base, task->base, (top + 1) * sizeof(*base));
	/* Pairs with kp_task_frames(). */
	smp_wmb();
	if (task->out)
		task->left_top = base + (task->left_top - task->base);
	WRITE_ONCE(task->base, base);
	WRITE_ONCE(task->top, base + top);
	put_stack(tasks, task, stack);
	return true;
}

/*
 * For a reader on another CPU: returns the base, and in @count how many frames
 * there are with it. They may change meanwhile, but each has a valid node.
 */
struct kp_frame *kp_task_frames(const struct kp_task *task, u32 *count)
{
	struct kp_frame *base = READ_ONCE(task->base);
	size_t bytes = (void *)READ_ONCE(task->top) - (void *)base;

	/* A frame is written before the pointer that covers it. */
	smp_rmb();
	*count = 1;
	if (bytes <= (kp_stack_of(base)->capacity + KP_MAX_MARKERS) * sizeof(*base))
		*count += bytes / sizeof(*base);
	return base;
}

/* The calibrated cost of the calls that the trampoline has counted in &union kp_pass. */
static s64 cost_of_passes(u64 calls, u64 swaps, const struct kp_costs *costs)
{
	return (s64)(calls - swaps) * kp_call_cost(costs, KP_EXIT_CALL) +
	       (s64)swaps * kp_call_cost(costs, KP_EXIT_SWAP);
}

/* Moves the trampoline's counts to the task's part, before @costs change. */
void kp_task_settle(struct kp_task *task, unsigned int index, const struct kp_costs *costs)
{
	union kp_pass *pass = &task->passes[index];

	task->parts[index].calls += pass->calls;
	task->parts[index].overhead += cost_of_passes(pass->calls, task->swaps[index], costs);
	pass->calls = 0;
	task->swaps[index] = 0;
}

/* Its figures in profile @index, with what its open calls have gathered so far. From any CPU. */
void kp_task_sum(const struct kp_task *task, unsigned int index, const struct kp_costs *costs,
		 struct kp_task_sums *sums)
{
	union kp_pass pass = { .word = READ_ONCE(task->passes[index].word) };
	const struct kp_part *part = &task->parts[index];
	const struct kp_frame *frame;
	bool in_call = false;
	u32 count, why;

	frame = kp_task_frames(task, &count);
	*sums = (struct kp_task_sums){
		.calls = READ_ONCE(part->calls) + pass.calls,
		.cpu = READ_ONCE(kp_stack_of(frame)->cpu[index]),
		.overhead = READ_ONCE(part->overhead) +
			    cost_of_passes(pass.calls, READ_ONCE(task->swaps[index]), costs),
		.max_depth = READ_ONCE(part->max_depth),
		.max_stack = THREAD_SIZE - READ_ONCE(task->headroom[index]),
		.overflows = READ_ONCE(part->overflows),
		.unwinds = READ_ONCE(part->unwinds),
	};
	memcpy(sums->not_running, part->not_running, sizeof(sums->not_running));
	for (; count--; frame++) {
		if (kp_frame_index(frame) == index) {
			in_call = true;
			sums->overhead += costs->call[kp_frame_exit(frame)].outer;
			if (kp_frame_level(frame) == KP_LEVEL_TASK)
				sums->cpu += frame->children;
		}
		for (why = 0; in_call && why < KP_CAUSES; why++)
			sums->not_running[why] += kp_frame_not_running(frame, why);
	}
}

/* After this, a new task may have its key. Harmless if it is in no chain. */
void kp_tasks_unhash(struct kp_tasks *tasks, struct kp_task *task)
{
	struct kp_task_chain *chain = &tasks->chains[kp_task_hash(task->id.key)];

	kp_lock(&chain->lock);
	hlist_nulls_del_init_rcu(&task->hash);
	kp_unlock(&chain->lock);
}

/* Nobody may be waking @task: it is dead, or the core is frozen. */
void kp_task_unwatch(struct kp_tasks *tasks, struct kp_task *task)
{
	if (task->sleeper != &kp_unwatched)
		kp_pool_put(&tasks->sleepers, task->sleeper);
	task->sleeper = &kp_unwatched;
}

/* @task is in no chain, and its key is NULL. */
void kp_tasks_free(struct kp_tasks *tasks, struct kp_task *task)
{
	kp_task_unwatch(tasks, task);
	put_stack(tasks, task, kp_stack_of(task->base));
	kp_pool_put(&tasks->states, task);
}

/* Only while frozen: no task is watched any more. Switches and wake-ups are about to go unseen. */
void kp_tasks_unwatch(struct kp_tasks *tasks)
{
	struct kp_task *task;
	u32 i;

	kp_tasks_for_each(task, i, tasks)
		if (task->id.key)
			kp_task_unwatch(tasks, task);
}
