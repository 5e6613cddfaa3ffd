// SPDX-License-Identifier: GPL-2.0
#include "sleeps.h"

/* Harmless if @task is watched already. False if the pool is empty. */
bool kp_sleeper_watch(struct kp_core *core, struct kp_task *task, u64 now)
{
	struct kp_sleeper *sleeper;

	if (task->sleeper != &kp_unwatched)
		return true;
	sleeper = kp_pool_get(&core->tasks.sleepers);
	if (!sleeper)
		return false;
	memset_after(sleeper, 0, pooled);
	sleeper->awake = now;
	sleeper->since = now;
	/* A waker on another CPU must not see what the last owner left. */
	smp_store_release(&task->sleeper, sleeper);
	return true;
}

/* Keeps the longest sleeps, in no order. */
static void add_to_log(struct kp_log *log, const struct kp_log_sleep *sleep)
{
	struct kp_log_sleep *each, *shortest = log->sleeps;

	if (log->nr_sleeps++ < KP_LOG_SLEEPS) {
		log->sleeps[log->nr_sleeps - 1] = *sleep;
		return;
	}
	for (each = log->sleeps; each < log->sleeps + KP_LOG_SLEEPS; each++)
		if (each->length < shortest->length)
			shortest = each;
	if (sleep->length > shortest->length)
		*shortest = *sleep;
}

/*
 * kp_sleeper_resume(), which also adds the sleep to the logs of @task's traced calls. The waker
 * could not do that: a task on its way off a CPU may still begin and end a traced call.
 */
void kp_sleeper_arrive(struct kp_core *core, struct kp_task *task)
{
	struct kp_sleeper *sleeper = task->sleeper;
	const struct kp_sleep *sleep = kp_recent_sleep(sleeper, 0);
	const struct kp_frame *traced;
	struct kp_log *log;
	unsigned int index;
	u64 began;

	kp_sleeper_resume(sleeper);
	if (sleeper->logged == sleeper->sleeps)
		return;
	sleeper->logged = sleeper->sleeps;
	kp_for_each_index(index, core->tracing & core->watching) {
		log = task->logs[index];
		if (log == &kp_no_log || log->muted || !sleep->waits[index])
			continue;
		/* A reset makes the traced call begin anew, perhaps during this sleep or after it. */
		traced = task->base + log->depth;
		began = max(sleep->began, traced->entered);
		if (sleep->ended > began)
			add_to_log(log, &(struct kp_log_sleep){
				.start = kp_task_clock(task, began),
				.length = sleep->ended - began,
				.wait = sleep->waits[index],
				.waker = sleeper->waker,
			});
	}
}

/* For a @call of profile @index that began at @entered: finds the wait that took most of it. */
void kp_sleeper_explain(const struct kp_sleeper *sleeper, unsigned int index, u64 entered,
			struct kp_slow_call *call)
{
	const struct kp_sleep *one, *other, *end = sleeper->recent + KP_RECENT_SLEEPS;
	s64 sum;

	for (one = sleeper->recent; one < end; one++) {
		sum = 0;
		for (other = one; one->waits[index] && other < end; other++)
			if (other->ended > entered && other->waits[index] == one->waits[index])
				sum += other->ended - max(other->began, entered);
		if (sum > call->woken) {
			call->woken = sum;
			call->wait = one->waits[index];
		}
	}
}

void kp_sleepers_adjust(struct kp_core *core, u64 now)
{
	struct kp_task *task;
	u32 i;

	if (!core->watching) {
		kp_tasks_unwatch(&core->tasks);
		return;
	}
	kp_tasks_for_each(task, i, &core->tasks) {
		if (!task->id.key)
			continue;
		if (task->sleeper != &kp_unwatched) {
			/* The end of its wait may have gone unseen. */
			if (!core->locking)
				task->sleeper->lock = 0;
		} else if (task->out && !task->woken && kp_sleeper_watch(core, task, now)) {
			task->sleeper->asleep = now;
		}
	}
}
