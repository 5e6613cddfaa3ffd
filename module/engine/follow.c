// SPDX-License-Identifier: GPL-2.0
#include "profile/deferred.h"
#include "profile/deferred_end.h"
#include "profile/profile.h"
#include "profile/ticket.h"
#include "call.h"
#include "events.h"
#include "follow.h"

/*
 * Takes the gate, but begins no event yet. Returns the profiles that follow; if there are none,
 * the gate is not held. An NMI could not wait for the tables' locks.
 */
static __always_inline u8 take_gate(struct kp_event *event)
{
	u8 following;

	if (!kp_gate_take(event))
		return 0;
	following = event->cpu->core->following;
	if (likely(following && !event->cpu->in_nmi))
		return following;
	kp_gate_release(event);
	return 0;
}

/* The path that @profile is to charge with what the running code defers, or NULL for none. */
static struct kp_node *origin_in(const struct kp_event *event, struct kp_profile *profile)
{
	const struct kp_core *core = profile->core;
	struct kp_frame *call = NULL, *top = NULL;
	u8 bit = kp_profile_bit(profile);

	if (!kp_context() && kp_is_working())
		return NULL;
	if (event->cpu->task)
		top = kp_running_top(event->cpu->task);
	if (top && (kp_scope_at(core, top, event->covered) & bit))
		call = kp_frame_of(top, profile->index);
	if (call)
		return call->flags & KP_FRAME_OUTSIDE ? NULL : kp_node_plain(call->node);
	/* A chosen task's work is wanted even if no hooked function was on the way to it. */
	if ((event->covered & core->filtered & ~core->under & bit) && !kp_context() &&
	    (!top || kp_frame_level(top) == KP_LEVEL_TASK))
		return &profile->tree.roots[KP_LEVEL_TASK];
	return NULL;
}

/* True only if origin_in() would give NULL for all of the profiles in @following. */
static bool surely_unwanted(const struct kp_event *event, u8 following)
{
	const struct kp_gate *gate = event->gate;
	const struct kp_cpu *cpu = event->cpu;

	if (cpu->owner != current || (cpu->task && kp_task_in_call(cpu->task)))
		return false;
	following &= cpu->core->filtered & ~cpu->core->under;
	return !following || kp_context() ||
	       (gate->cached_for == current && gate->epoch == atomic_read(&kp_gate_epoch) &&
		!(gate->covered & following));
}

void kp_follow_defer(const struct kp_item *item)
{
	struct kp_profile *profile;
	struct kp_event event;
	unsigned int index;
	u8 following = take_gate(&event);

	if (!following)
		return;
	if (surely_unwanted(&event, following)) {
		kp_for_each_index(index, following)
			kp_tickets_put(event.cpu->core->profiles[index]->tickets, item, NULL, 0, 0, false);
		kp_gate_release(&event);
		return;
	}
	kp_event_begin(&event, kp_clock_now());
	kp_for_each_index(index, following) {
		profile = event.cpu->core->profiles[index];
		if (!kp_tickets_put(profile->tickets, item, origin_in(&event, profile), current->pid,
				    event.now, false))
			kp_lose(&event.cpu->shares[index], KP_LOST_DEFERRED);
	}
	event.blamed = kp_scope(event.cpu, event.covered) & following;
	kp_event_end(&event, event.cpu->core->costs.event);
}

void kp_follow_forward(const struct kp_item *timer, const struct kp_item *item)
{
	struct kp_tickets *tickets;
	struct kp_ticket ticket;
	struct kp_event event;
	unsigned int index;
	u8 following = take_gate(&event);

	kp_for_each_index(index, following) {
		tickets = event.cpu->core->profiles[index]->tickets;
		if (kp_tickets_take(tickets, timer, false, &ticket) &&
		    !kp_tickets_put(tickets, item, ticket.origin, ticket.pid, ticket.deferred, true))
			kp_lose(&event.cpu->shares[index], KP_LOST_DEFERRED);
	}
	if (following)
		kp_gate_release(&event);
}

void kp_follow_forget(const struct kp_item *item)
{
	struct kp_ticket ticket;
	struct kp_event event;
	unsigned int index;
	u8 following = take_gate(&event);

	kp_for_each_index(index, following)
		kp_tickets_take(event.cpu->core->profiles[index]->tickets, item, false, &ticket);
	if (following)
		kp_gate_release(&event);
}

void kp_follow_lose(u32 items)
{
	struct kp_event event;
	unsigned int index;
	u8 following = take_gate(&event);

	kp_for_each_index(index, following)
		event.cpu->shares[index].counts.lost[KP_LOST_DEFERRED] += items;
	if (following)
		kp_gate_release(&event);
}

/* Pushes the frame of @item for @profile, which is a twin if @begun. Returns whether it could. */
static bool push(struct kp_event *event, struct kp_profile *profile, const struct kp_item *item,
		 const struct kp_ticket *ticket, bool begun)
{
	struct kp_call call = {
		.slot = kp_deferred_slot(item->means, ticket->pid),
		.ret = ticket->deferred,
		.context = kp_context(),
		.exit = KP_EXIT_REGION,
	};
	struct kp_cpu *cpu = event->cpu;
	struct kp_node *node = NULL;

	/* As in kp_call_enter(), a freeze would not hold a CPU that is offline. */
	if (cpu_online(cpu->id) && (cpu->task || kp_call_make_state(event))) {
		cpu->offline = false;
		node = kp_handoffs_get(profile->handoffs, &profile->tree, ticket->origin, item,
				       kp_stack_level(cpu, profile->handoffs->funcs[item->means], &call));
	}
	if (node && kp_stack_enter_node(cpu, &call, node, begun, event->now))
		return true;
	kp_lose(&cpu->shares[profile->index], KP_LOST_DEFERRED);
	return false;
}

bool kp_follow_begin(const struct kp_item *item, bool again)
{
	u8 following, wanted = 0, begun = 0;
	struct kp_profile *profile;
	struct kp_ticket ticket;
	struct kp_event event;
	unsigned int index;

	following = take_gate(&event);
	kp_for_each_index(index, following) {
		profile = event.cpu->core->profiles[index];
		if (!kp_tickets_take(profile->tickets, item, again, &ticket))
			continue;
		if (!wanted)
			kp_event_begin(&event, kp_clock_now());
		wanted |= BIT(index);
		begun |= push(&event, profile, item, &ticket, begun) << index;
	}
	if (begun)
		kp_keys_attach(event.cpu);
	if (wanted) {
		event.blamed = wanted;
		kp_event_steer(&event);
		kp_event_end(&event, begun ? 0 : event.cpu->core->costs.event);
	} else if (following) {
		kp_gate_release(&event);
	}
	return begun;
}

void kp_follow_end(enum kp_means means)
{
	struct kp_frame *last = NULL;
	struct kp_event event;
	u8 following = take_gate(&event);

	if (!following)
		return;
	if (event.cpu->owner == current &&
	    !(event.cpu->task && kp_deferred_find(event.cpu->task, means, kp_context()))) {
		kp_gate_release(&event);
		return;
	}
	kp_event_begin(&event, kp_clock_now());
	event.blamed = following;
	event.cpu->offline = !cpu_online(event.cpu->id);
	if (event.cpu->task)
		last = kp_deferred_find(event.cpu->task, means, kp_context());
	if (last)
		kp_deferred_end(event.cpu, last, event.now);
	kp_event_steer(&event);
	kp_event_end(&event, 0);
}
