/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A ticket says which path deferred an item that has yet to run.
 *
 * The kernel does not tell when an item is cancelled or freed, so a ticket can outlive its
 * item. It never reaches another: whoever defers anything at that address next replaces the
 * ticket or takes it away. To make room, &kp_tickets.is_due finds the ones that are left over.
 *
 * All functions that do not sleep need interrupts off, and must not run in an NMI.
 */
#ifndef KP_PROFILE_TICKET_H
#define KP_PROFILE_TICKET_H

#include <linux/hash.h>

#include "lib/lock.h"
#include "means.h"
#include "tree.h"

#define KP_TICKET_BITS	13
#define KP_TICKET_WAYS	8

/**
 * struct kp_ticket - A ticket.
 * @object: See &struct kp_item.
 * @callback: Likewise.
 * @origin: The path that deferred it. A root of the tree stands for a task that is in
 *	scope but in no recorded call, or for a call that got no node.
 * @deferred: When that was, on the real clock.
 * @pid: The task that did so.
 * @means: Its &enum kp_means.
 * @forwarded: The item's delay has ended, and the timer is about to queue it. That must
 *	leave the ticket as it is.
 */
struct kp_ticket {
	unsigned long object;
	unsigned long callback;
	struct kp_node *origin;
	u64 deferred;
	pid_t pid;
	u8 means;
	bool forwarded;
};

/**
 * struct kp_ticket_set - The tickets whose objects have one hash.
 * @lock: Guards the rest. @count may be read without it, because the kernel's own locks
 *	order the deferring of an item before its run.
 * @count: Tickets in @at.
 * @at: The tickets.
 */
struct kp_ticket_set {
	struct kp_lock lock;
	u32 count;
	struct kp_ticket at[KP_TICKET_WAYS];
};

/**
 * struct kp_tickets - All of one profile's tickets.
 * @is_due: Whether the item of a ticket may still be waiting to run.
 * @sets: By the hash of the object.
 */
struct kp_tickets {
	bool (*is_due)(const struct kp_ticket *ticket);
	struct kp_ticket_set sets[BIT(KP_TICKET_BITS)];
};

static __always_inline struct kp_ticket_set *kp_ticket_set(struct kp_tickets *tickets,
							   unsigned long object)
{
	struct kp_ticket_set *set = &tickets->sets[hash_32(object, KP_TICKET_BITS)];

	/* Or the compiler works out each member's address from the hash anew. */
	OPTIMIZER_HIDE_VAR(set);
	return set;
}

/* With @set->lock held. */
static __always_inline struct kp_ticket *kp_ticket_find(struct kp_ticket_set *set,
							const struct kp_item *item)
{
	struct kp_ticket *ticket;

	for (ticket = set->at; ticket < set->at + set->count; ticket++)
		if (ticket->object == item->object && ticket->means == item->means)
			return ticket;
	return NULL;
}

/* With @set->lock held. */
static __always_inline void kp_ticket_remove(struct kp_ticket_set *set, struct kp_ticket *ticket)
{
	u32 last = set->count - 1;

	if (unlikely(ticket != &set->at[last]))
		*ticket = set->at[last];
	WRITE_ONCE(set->count, last);
}

/* Copies the ticket of @item to @copy, and removes it unless @keep. False if there is none. */
static __always_inline bool kp_tickets_take(struct kp_tickets *tickets, const struct kp_item *item,
					    bool keep, struct kp_ticket *copy)
{
	struct kp_ticket_set *set = kp_ticket_set(tickets, item->object);
	struct kp_ticket *ticket;
	bool found = false;

	if (!READ_ONCE(set->count))
		return false;
	kp_lock(&set->lock);
	ticket = kp_ticket_find(set, item);
	if (ticket) {
		*copy = *ticket;
		found = ticket->callback == item->callback;
		if (!keep)
			kp_ticket_remove(set, ticket);
	}
	kp_unlock(&set->lock);
	return found;
}

bool kp_tickets_put(struct kp_tickets *tickets, const struct kp_item *item, struct kp_node *origin,
		    pid_t pid, u64 now, bool forwarded);

/* With &kp_core.grow_lock held. Takes NULL. */
u32 kp_tickets_count_due(const struct kp_tickets *tickets);

/* Only while frozen, before kp_tree_prune(). */
void kp_tickets_keep_origins(struct kp_tickets *tickets);

#endif
