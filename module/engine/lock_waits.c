// SPDX-License-Identifier: GPL-2.0
#include "actor.h"
#include "events.h"
#include "lock_waits.h"
#include "wakeups.h"

/* The calls that a wait makes have returned by its end, and have passed their sleep down. */
static s64 slept_so_far(const struct kp_task *task)
{
	return task ? kp_frame_not_running(task->top, KP_CAUSE_SLEEP) : 0;
}

s64 kp_lock_wait_begin(unsigned long lock, const char *kind)
{
	struct kp_sleeper *sleeper = NULL;
	struct kp_event event;
	struct kp_task *task;
	s64 mark;

	if (!kp_events_begin(&event))
		return KP_NO_SLEEP;
	task = event.cpu->task;
	mark = slept_so_far(task);
	if ((event.cpu->core->watching & event.cpu->core->locking) &&
	    ((task && task->sleeper != &kp_unwatched) || kp_is_to_be_watched(task)))
		sleeper = kp_wakeups_watch(&event);
	/* On PREEMPT_RT a wait can meet another lock, and its sleeps stay with the first. */
	if (sleeper && !sleeper->lock) {
		sleeper->kind = kind;
		/* A waker on another CPU that sees the lock must see a kind. */
		smp_store_release(&sleeper->lock, lock);
	}
	kp_event_end(&event, event.cpu->core->costs.event);
	return mark;
}

static void count_wait(struct kp_event *event, struct kp_wait_key *key, u64 ns, s64 slept)
{
	const struct kp_core *core = event->cpu->core;
	struct kp_actor actor;
	struct kp_wait *wait;
	unsigned int index;

	kp_current_actor(event->cpu->task, &actor);
	kp_for_each_index(index, core->locking & kp_scope(event->cpu, event->covered)) {
		key->sleeper = kp_party_of(&actor, index);
		if (!key->sleeper.node)
			continue;
		wait = kp_waits_get(core->profiles[index]->waits, key);
		if (!wait) {
			kp_lose(&event->cpu->shares[index], KP_LOST_WAITS);
			continue;
		}
		atomic64_add(ns, &wait->whole_ns);
		kp_wait_count(wait, slept);
	}
}

void kp_lock_wait_end(unsigned long lock, const char *kind, u64 ns, s64 mark)
{
	struct kp_wait_key key = { .handler = KP_WHOLE_WAIT, .lock = lock, .kind = kind };
	struct kp_event event;
	struct kp_task *task;
	s64 slept;

	if (!kp_gate_take(&event))
		return;
	if (!kp_engine.running) {
		kp_gate_release(&event);
		return;
	}
	kp_event_begin(&event, kp_clock_now());
	task = event.cpu->task;
	if (task && task->sleeper->lock == lock)
		WRITE_ONCE(task->sleeper->lock, 0);
	if (task && !task->paused) {
		/* A reset on the way takes the sleep so far out of the frames. */
		slept = mark == KP_NO_SLEEP ? 0 : max_t(s64, slept_so_far(task) - mark, 0);
		count_wait(&event, &key, ns, slept);
	}
	kp_event_end(&event, event.cpu->core->costs.event);
}
