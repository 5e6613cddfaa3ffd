// SPDX-License-Identifier: GPL-2.0
#include <linux/kernel.h>

#include "ticket.h"

/* Removes the tickets whose items have been cancelled, or have run unseen. */
static void sweep(const struct kp_tickets *tickets, struct kp_ticket_set *set)
{
	u32 i = set->count;

	while (i--)
		if (!tickets->is_due(&set->at[i]))
			kp_ticket_remove(set, &set->at[i]);
}

/*
 * Notes that @item has been deferred from @origin, or with NULL, by code that is out of scope.
 * Returns false if it needed a ticket and got none.
 */
bool kp_tickets_put(struct kp_tickets *tickets, const struct kp_item *item, struct kp_node *origin,
		    pid_t pid, u64 now, bool forwarded)
{
	struct kp_ticket_set *set = kp_ticket_set(tickets, item->object);
	struct kp_ticket *ticket;

	if (!origin && !READ_ONCE(set->count))
		return true;
	kp_lock(&set->lock);
	ticket = kp_ticket_find(set, item);
	if (ticket && ticket->forwarded && !forwarded) {
		ticket->forwarded = false;
	} else if (origin) {
		if (!ticket && unlikely(set->count == KP_TICKET_WAYS))
			sweep(tickets, set);
		if (!ticket && likely(set->count < KP_TICKET_WAYS)) {
			ticket = &set->at[set->count];
			WRITE_ONCE(set->count, set->count + 1);
		}
		if (likely(ticket))
			*ticket = (struct kp_ticket){
				item->object, item->callback, origin, now, pid, item->means, forwarded
			};
	} else if (ticket) {
		kp_ticket_remove(set, ticket);
	}
	kp_unlock(&set->lock);
	return ticket || !origin;
}

/*
 * Counts the items that are waiting for their turn or their time. It takes no lock, so a ticket
 * may change as it is read, which &kp_tickets.is_due survives.
 */
u32 kp_tickets_count_due(const struct kp_tickets *tickets)
{
	const struct kp_ticket_set *set;
	u32 index, i, due = 0;

	for (index = 0; tickets && index < ARRAY_SIZE(tickets->sets); index++) {
		set = &tickets->sets[index];
		for (i = 0; i < READ_ONCE(set->count); i++)
			due += set->at[i].means <= KP_MEANS_RCU && tickets->is_due(&set->at[i]);
	}
	return due;
}

/* Work that was deferred before a reset still hangs under its path afterwards. */
void kp_tickets_keep_origins(struct kp_tickets *tickets)
{
	struct kp_ticket_set *set;
	u32 i;

	for (set = tickets->sets; set < tickets->sets + ARRAY_SIZE(tickets->sets); set++) {
		sweep(tickets, set);
		for (i = 0; i < set->count; i++)
			kp_tree_keep(set->at[i].origin);
	}
}
