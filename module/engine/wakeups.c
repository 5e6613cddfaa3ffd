// SPDX-License-Identifier: GPL-2.0
#include <linux/sched/signal.h>

#include "profile/sleeps.h"
#include "profile/wake.h"
#include "actor.h"
#include "call.h"
#include "event.h"
#include "wakeups.h"

DEFINE_PER_CPU_ALIGNED(struct kp_handlers, kp_handlers);

const struct task_struct *kp_invited[1 << KP_INVITED_BITS];

static void invite(const struct task_struct *task)
{
	if (READ_ONCE(*kp_invitation(task)) != task)
		WRITE_ONCE(*kp_invitation(task), task);
}

/* Watches the current task from now on. NULL if there is no room for that. */
struct kp_sleeper *kp_wakeups_watch(struct kp_event *event)
{
	struct kp_cpu *cpu = event->cpu;
	const struct kp_pool *states = &cpu->core->tasks.states;

	/* The next task at this address is not the one that was meant. */
	if (READ_ONCE(*kp_invitation(current)) == current)
		WRITE_ONCE(*kp_invitation(current), NULL);
	/* A task that makes no recorded call must leave enough states for those that do. */
	if (!cpu->task && (!current->pid || kp_pool_used(states) > states->limit / 2 ||
			   atomic_read(&states->spare) < min_t(u32, states->limit, KP_SPARE_STATES) / 2 ||
			   !kp_call_make_state(event)))
		return NULL;
	return kp_sleeper_watch(cpu->core, cpu->task, event->now) ? cpu->task->sleeper : NULL;
}

void kp_wakeups_leave(struct kp_event *event, bool runnable)
{
	const struct kp_task *task = event->cpu->task;
	struct kp_sleeper *sleeper = NULL;

	if ((task && task->sleeper != &kp_unwatched) || kp_is_to_be_watched(task))
		sleeper = kp_wakeups_watch(event);
	if (sleeper)
		WRITE_ONCE(sleeper->asleep, runnable ? 0 : event->now);
}

/* The state of the current task, or NULL. After a task has died, the next is not the owner yet. */
static __always_inline struct kp_task *own_state(void)
{
	const struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);

	return likely(cpu->owner == current) ? cpu->task : kp_tasks_find(&cpu->core->tasks, current);
}

static __always_inline const unsigned long *interrupt_handler(void)
{
	static const unsigned long none;

	if (in_hardirq())
		return &raw_cpu_ptr(&kp_handlers)->hardirq;
	return in_serving_softirq() ? &raw_cpu_ptr(&kp_handlers)->softirq : &none;
}

/* Returns the place for the sleep that is ending, with no entry in any profile yet. */
static __always_inline struct kp_sleep *end_sleep(struct kp_sleeper *sleeper, u64 began, u64 now,
						  pid_t waker)
{
	struct kp_sleep *sleep = &sleeper->recent[++sleeper->sleeps % KP_RECENT_SLEEPS];

	*sleep = (struct kp_sleep){ began, now };
	sleeper->asleep = 0;
	sleeper->awake = now;
	sleeper->waker = waker;
	return sleep;
}

/* The current task, whose sleeps are in @past, has ended a sleep of @wait that began at @began. */
static noinline void blame(struct kp_waits *waits, unsigned int index, struct kp_wait *wait,
			   const struct kp_sleeper *past, u64 began)
{
	if (!kp_wake_blame(waits, index, wait, past, began) && past == &kp_unwatched && wait->wanted)
		invite(current);
}

/* Whoever a recorded call wakes may be about to work for it, and to wake it in turn. */
static noinline void invite_woken(const struct task_struct *woken)
{
	const struct kp_task *waker = own_state();

	if (waker && kp_task_in_call(waker) && !kp_context())
		invite(woken);
}

static void describe(struct kp_wake *wake, struct task_struct *woken, struct kp_task *task)
{
	const struct kp_task *waker = own_state();
	const struct kp_sleeper *sleeper = READ_ONCE(task->sleeper);

	if (kp_current_actor(waker, &wake->waker) == KP_LEVEL_TASK)
		wake->past = waker ? waker->sleeper : &kp_unwatched;
	wake->handler = wake->past ? wake->past->handler : *interrupt_handler();
	wake->woken = (struct kp_actor){ READ_ONCE(task->top), woken->comm };
	/* An interrupt can wake the very task that it hit. */
	while (!wake->began && kp_frame_level(wake->woken.top) != KP_LEVEL_TASK)
		wake->woken.top--;
	/* The task's calls are not charged with the time that it spends working for us. */
	if (task->paused)
		wake->woken.top = NULL;
	/* Pairs with kp_lock_wait_begin(). */
	wake->lock = smp_load_acquire(&sleeper->lock);
	wake->kind = sleeper->kind;
	wake->released = wake->lock && !signal_pending_state(READ_ONCE(woken->__state), woken);
}

static void charge_each(struct kp_cpu *cpu, struct kp_sleeper *sleeper, struct kp_wake *wake)
{
	struct kp_sleep *sleep = NULL;
	struct kp_waits *waits;
	struct kp_wait *wait;
	unsigned int index;

	if (wake->began)
		sleep = end_sleep(sleeper, wake->began, wake->now, wake->past ? current->pid : 0);
	else
		wake->began = wake->now;
	kp_for_each_index(index, cpu->core->watching & cpu->core->running) {
		waits = cpu->core->profiles[index]->waits;
		wait = kp_wake_charge(cpu, index, wake);
		if (wait && sleep)
			sleep->waits[index] = wait->id;
		if (wait && sleep && wake->past)
			blame(waits, index, wait, wake->past, max(wake->began, waits->since));
	}
}

/* Any wake-up of @woken, whose state is @task, at @now. */
static noinline void wake_in_full(struct task_struct *woken, struct kp_task *task, u64 now)
{
	struct kp_sleeper *sleeper = READ_ONCE(task->sleeper);
	struct kp_wake wake = { .began = READ_ONCE(sleeper->asleep), .now = now };
	struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);
	unsigned int index;

	if (sleeper == &kp_unwatched)
		invite_woken(woken);
	if (sleeper == &kp_unwatched && task->out && !task->woken) {
		/* It found no room when it fell asleep. This CPU holds its pi_lock, with interrupts off. */
		kp_for_each_index(index, cpu->core->watching & cpu->core->running)
			if (kp_task_depth(task, index))
				kp_lose(&cpu->shares[index], KP_LOST_WAITS);
	} else if (wake.began || kp_task_in_call(task)) {
		describe(&wake, woken, task);
		charge_each(cpu, sleeper, &wake);
	}
	kp_switch_wake(task, now);
}

/*
 * The common case of wake_in_full(): only one profile tracks wake-ups, it has seen this pair
 * before, and there is no lock. @past has the waker's sleeps, unless it is an @interrupt.
 */
static __always_inline void wake_quickly(struct task_struct *woken, struct kp_task *task, u64 now,
					 const struct kp_node *waker_node, const char *waker_name,
					 bool interrupt, const struct kp_sleeper *past)
{
	struct kp_sleeper *sleeper = READ_ONCE(task->sleeper);
	struct kp_wait *wait = NULL;
	u64 began;

	if (likely(READ_ONCE(sleeper->asleep) > kp_engine.only_since && !sleeper->lock && !task->paused))
		wait = kp_waits_find(kp_engine.only_waits,
				     kp_path_at(READ_ONCE(task->top), kp_engine.only_watcher), woken->comm,
				     waker_node, waker_name, interrupt ? interrupt_handler() : &past->handler);
	if (unlikely(!wait)) {
		wake_in_full(woken, task, now);
		return;
	}
	began = sleeper->asleep;
	WRITE_ONCE(task->woken, now);
	end_sleep(sleeper, began, now, interrupt ? 0 : current->pid)->waits[kp_engine.only_watcher] = wait->id;
	kp_wait_count(wait, now - began);
	if (!interrupt && past->awake > began &&
	    unlikely(!kp_wake_blame_quickly(kp_engine.only_watcher, wait, past, began)))
		blame(kp_engine.only_waits, kp_engine.only_watcher, wait, past, began);
}

static noinline void wake_from_anywhere(struct task_struct *woken, struct kp_task *task, u64 now)
{
	const struct kp_task *state = own_state();
	struct kp_actor waker;
	bool interrupt = kp_current_actor(state, &waker) != KP_LEVEL_TASK;

	wake_quickly(woken, task, now, waker.top ? kp_path_at(waker.top, kp_engine.only_watcher) : NULL,
		     waker.name, interrupt, state ? state->sleeper : &kp_unwatched);
}

/* The monotonic clock's own functions may be hooked, so it is read with the gate taken. */
static noinline void wake_without_tsc(struct task_struct *woken, struct kp_task *task)
{
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	wake_from_anywhere(woken, task, event.now);
	kp_event_end(&event, event.cpu->core->costs.event);
}

void kp_wakeups_wake(struct task_struct *woken)
{
	struct kp_task *task = kp_tasks_find(&kp_engine.core->tasks, woken);
	const struct kp_cpu *cpu = raw_cpu_read(kp_gate.cpu);

	if (unlikely(!task))
		invite_woken(woken);
	else if (unlikely(!kp_clock.tsc))
		wake_without_tsc(woken, task);
	else if (likely(!kp_context() && cpu->owner == current && cpu->task && !cpu->task->top->context))
		/* The waker is a task that has a state, and is in no interrupt. */
		wake_quickly(woken, task, kp_clock_tsc(), kp_path_at(cpu->task->top, kp_engine.only_watcher),
			     current->comm, false, cpu->task->sleeper);
	else
		wake_from_anywhere(woken, task, kp_clock_tsc());
}

static noinline void watch_and_handle(unsigned long handler)
{
	struct kp_sleeper *sleeper = NULL;
	struct kp_event event;

	if (!kp_events_begin(&event))
		return;
	/* The last profile may have stopped tracking wake-ups since the probe began. */
	if (event.cpu->core->watching)
		sleeper = kp_wakeups_watch(&event);
	if (sleeper)
		sleeper->handler = handler;
	kp_event_end(&event, event.cpu->core->costs.event);
}

static void handle_in_task(unsigned long handler)
{
	const struct kp_task *task;

	preempt_disable_notrace();
	task = kp_engine.running ? own_state() : NULL;
	if (task && task->sleeper != &kp_unwatched)
		task->sleeper->handler = handler;
	else if (handler)
		watch_and_handle(handler);
	preempt_enable_notrace();
}

void kp_wakeups_handle(unsigned long handler)
{
	if (in_hardirq())
		raw_cpu_write(kp_handlers.hardirq, handler);
	else if (in_serving_softirq())
		raw_cpu_write(kp_handlers.softirq, handler ?: raw_cpu_read(kp_handlers.vector));
	else
		handle_in_task(handler);
}

void kp_wakeups_softirq(unsigned int vector)
{
	raw_cpu_write(kp_handlers.vector, vector + 1);
	raw_cpu_write(kp_handlers.softirq, vector + 1);
}

void kp_wakeups_forget_handlers(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		*per_cpu_ptr(&kp_handlers, cpu) = (struct kp_handlers){};
}

void kp_wakeups_choose(struct kp_profile *profile, bool wakeups, bool locks)
{
	struct kp_core *core = profile->core;
	u8 bit = kp_profile_bit(profile);
	u64 now = kp_clock_now();

	if (wakeups && !(core->watching & bit))
		profile->waits->since = now;
	core->watching = wakeups ? core->watching | bit : core->watching & ~bit;
	core->locking = locks ? core->locking | bit : core->locking & ~bit;
	kp_sleepers_adjust(core, now);
}
